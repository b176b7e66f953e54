//! Why a command failed, worded for a person on another machine.

use std::fmt::Display;
use std::io;

/// A display library's error, or a clause of our own. It is only ever shown.
pub type Cause = Box<dyn std::error::Error + Send + Sync>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("the command or its arguments are not understood. See `hexis-screen --help`.")]
    Usage,

    #[error("{0}.")]
    Argument(String),

    #[error(
        "there is no key {0:?}. Use a single character or a name such as enter, esc, tab, left, \
         pagedown or f5, after any of ctrl+, shift+, alt+ and super+."
    )]
    UnknownKey(String),

    #[error(
        "the text holds the control character {0:?}, which cannot be typed. Press it as a key."
    )]
    Untypable(char),

    #[error(
        "the point ({}, {}) is outside the {}x{} capture of monitor {monitor}, whose top left is (0, 0).",
        point.0, point.1, size.0, size.1
    )]
    Outside { point: (i64, i64), monitor: String, size: (u32, u32) },

    #[error(
        "a picture of {}x{} does not have the shape of monitor {monitor}, which is now {}x{}. \
         Capture it again.",
        seen.0, seen.1, real.0, real.1
    )]
    OtherShape { monitor: String, seen: (u32, u32), real: (u32, u32) },

    #[error("the input failed: {0}.")]
    Input(Cause),

    #[error("the clipboard was not read: {0}.")]
    ClipboardRead(Cause),

    #[error("the clipboard was not written: {0}.")]
    ClipboardWrite(Cause),

    #[error("the desktop does not show that input is enabled: {0}.")]
    Indicator(Cause),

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
