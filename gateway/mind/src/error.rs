use hexis_hmx::HmxError;
use hexis_store::StoreError;

#[derive(Debug, thiserror::Error)]
pub enum MindError {
    #[error("{0}")]
    Invalid(String),
    /// It is well formed, and not allowed as things stand.
    #[error("{0}")]
    Refused(String),
    #[error("{0}. It is a link to a record that the file does not have")]
    Dangling(String),
    #[error("{0}")]
    Decided(String),
    #[error("{0}")]
    Model(String),
    #[error(transparent)]
    Store(#[from] StoreError),
    #[error("the gateway cannot read or keep the file: {0}")]
    Io(#[from] std::io::Error),
}

impl From<HmxError> for MindError {
    fn from(error: HmxError) -> Self {
        match error {
            HmxError::Io(error) => Self::Io(error),
            other => Self::Invalid(other.to_string()),
        }
    }
}
