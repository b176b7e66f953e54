use serde::{Deserialize, Serialize};

/// Why a file gave no passages. Its text follows the file's name.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, thiserror::Error)]
pub enum ReadError {
    /// It is no document at all, so it is not worth keeping.
    #[error("{0}")]
    Unsupported(String),
    #[error("it is locked with a password. Save a copy without one")]
    Locked,
    #[error("it is damaged ({0})")]
    Damaged(String),
    #[error("it unpacks to more than {0} MiB")]
    UnpacksTooFar(u64),
    #[error("it has more than {0} MiB of text. Split it up")]
    TooMuchText(usize),
    #[error("this system cannot confine the program that reads documents ({0})")]
    Unconfined(String),
}

impl ReadError {
    pub(crate) fn damaged(why: impl ToString) -> Self {
        Self::Damaged(why.to_string().chars().take(200).collect())
    }
}
