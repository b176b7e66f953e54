use hexis_memory::MemoryError;
use hexis_store::StoreError;

#[derive(Debug, thiserror::Error)]
pub enum DocumentError {
    #[error(transparent)]
    Store(#[from] StoreError),
    #[error("{0}")]
    Invalid(String),
    /// The model failed, or none is set up.
    #[error("{0}")]
    Model(String),
}

impl From<MemoryError> for DocumentError {
    fn from(error: MemoryError) -> Self {
        match error {
            MemoryError::Store(error) => Self::Store(error),
            other => Self::Invalid(other.to_string()),
        }
    }
}

/// Why a file gave no text.
#[derive(Debug, thiserror::Error)]
pub enum Unread {
    /// It is no document at all, so it is not kept.
    #[error("{0}")]
    Unsupported(String),
    #[error("{0}")]
    Failed(String),
}

impl From<hexis_reader::ReadError> for Unread {
    fn from(error: hexis_reader::ReadError) -> Self {
        match error {
            hexis_reader::ReadError::Unsupported(why) => Self::Unsupported(why),
            other => Self::Failed(other.to_string()),
        }
    }
}
