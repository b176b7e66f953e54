use std::io;

use hexis_protocol::frame::FrameError;

/// Why a copy stopped as a whole. Trouble with one file is a [`crate::Report`], and stops nothing.
#[derive(Debug, thiserror::Error)]
pub enum TransferError {
    #[error("{0} leads out of its folder. Write a path with no `..` in it")]
    Outside(String),
    #[error("{path}: {why}")]
    At { path: String, why: String },
    #[error("the copy broke off before its end")]
    BrokenOff,
    #[error("the other end of the copy sent {0}")]
    Violation(&'static str),
}

impl TransferError {
    pub(crate) fn at(path: impl ToString, why: impl ToString) -> Self {
        Self::At { path: path.to_string(), why: why.to_string() }
    }
}

impl From<FrameError> for TransferError {
    fn from(error: FrameError) -> Self {
        match error {
            FrameError::Broken(_) => Self::BrokenOff,
            _ => Self::Violation("a frame that cannot be read"),
        }
    }
}

/// The system's words for `error`, without its number.
pub(crate) fn cause(error: &io::Error) -> String {
    let said = error.to_string();
    said.split(" (os error").next().unwrap_or_default().to_owned()
}
