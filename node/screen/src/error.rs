//! Why there is no capture, worded for a person on another machine.

use std::fmt::Display;
use std::io;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(
        "expected `monitors`, `capture [MONITOR]` or `notify TITLE TEXT`. See `hexis-screen --help`."
    )]
    Usage,

    #[error("there is no monitor {wanted:?}. Choose one by number or name: {available}.")]
    UnknownMonitor { wanted: String, available: String },

    #[error("the desktop has no monitor switched on. Connect or wake one, then try again.")]
    NoMonitors,

    #[cfg(target_os = "linux")]
    #[error(transparent)]
    Session(#[from] crate::linux::SessionError),

    #[error(
        "the screen could not be read: {0}. Try again. If it keeps failing, check that \
         `hexis-screen capture > test.png` works in a terminal on the node's desktop."
    )]
    Failed(String),

    #[error(
        "the notification was not shown: {0}. Check that somebody is logged in to the node's desktop."
    )]
    NotShown(String),

    #[error("the result could not be written: {0}. Check whatever reads standard output.")]
    Output(io::Error),
}

impl Error {
    /// For a failure in a display library, which leaves nothing to decide on.
    pub fn failed(cause: impl Display) -> Self {
        Self::Failed(cause.to_string())
    }
}
