use std::io;

/// Why a file cannot be read.
#[derive(Debug, thiserror::Error)]
pub enum HmxError {
    #[error("{0}")]
    Invalid(String),
    #[error("the file is cut short: {0}")]
    Truncated(String),
    #[error(transparent)]
    Io(#[from] io::Error),
}
