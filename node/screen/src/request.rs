//! The command line.

use std::env::{self, VarError};
use std::ffi::OsString;

use crate::clipboard::MAX_WRITTEN_KIB;
use crate::error::Error;
use crate::input::Input;

/// Holds text to type or to copy, which `ps` would show to every user if it were an argument.
pub const TEXT_VARIABLE: &str = "HEXIS_TEXT";

pub const HELP: &str = "\
Sees and works this desktop for a Hexis node.

Usage:
  hexis-screen monitors           Print the monitors as JSON
  hexis-screen capture [MONITOR]  Write a PNG of one monitor to stdout
  hexis-screen notify TITLE TEXT  Show a notification
  hexis-screen ask TITLE TEXT     Show one with buttons, and print `approve` or `deny`
  hexis-screen indicate TEXT      Keep TEXT on the desktop, and print `shown`
  hexis-screen clipboard read     Print the clipboard's text
  hexis-screen clipboard write    Put $HEXIS_TEXT on the clipboard
  hexis-screen input click POINT [--button left|middle|right] [--count 1..3]
  hexis-screen input move POINT
  hexis-screen input drag POINT --to-x X --to-y Y
  hexis-screen input scroll POINT --direction up|down|left|right [--amount 1..100]
  hexis-screen input type         Type $HEXIS_TEXT
  hexis-screen input key --keys 'ctrl+shift+t enter'
  hexis-screen --version
  hexis-screen --help

MONITOR is a name or a number from `monitors`. The default is the primary monitor.
POINT is --x X --y Y [--monitor MONITOR] [--within WxH]: a pixel of that monitor's capture, or of
a copy of it that was scaled to WxH.
`ask` and `indicate` last until stdin closes.
";

pub enum Request {
    Monitors,
    Capture {
        monitor: Option<String>,
    },
    Notify {
        title: String,
        text: String,
    },
    Ask {
        title: String,
        text: String,
    },
    Indicate {
        text: String,
    },
    Input(Input),
    ReadClipboard,
    WriteClipboard {
        text: String,
    },
    /// The process that `WriteClipboard` leaves behind.
    #[cfg(target_os = "linux")]
    ServeClipboard,
    Help,
    Version,
}

impl Request {
    /// Goes by position alone: the monitor comes from a remote caller, so it must stay data even
    /// when it looks like an option.
    pub fn parse(arguments: impl Iterator<Item = OsString>) -> Result<Self, Error> {
        let arguments: Vec<String> = arguments.map(|word| word.to_string_lossy().into()).collect();
        match arguments.iter().map(String::as_str).collect::<Vec<_>>()[..] {
            ["monitors"] => Ok(Self::Monitors),
            ["capture"] => Ok(Self::Capture { monitor: None }),
            ["capture", monitor] => Ok(Self::Capture { monitor: Some(monitor.to_owned()) }),
            ["notify", title, text] => Ok(Self::Notify { title: title.into(), text: text.into() }),
            ["ask", title, text] => Ok(Self::Ask { title: title.into(), text: text.into() }),
            ["indicate", text] => Ok(Self::Indicate { text: text.into() }),
            ["input", action, ref flags @ ..] => Input::parse(action, flags).map(Self::Input),
            ["clipboard", "read"] => Ok(Self::ReadClipboard),
            ["clipboard", "write"] => Ok(Self::WriteClipboard { text: text(MAX_WRITTEN_KIB)? }),
            #[cfg(target_os = "linux")]
            ["clipboard", "serve"] => Ok(Self::ServeClipboard),
            ["--help" | "-h"] => Ok(Self::Help),
            ["--version" | "-V"] => Ok(Self::Version),
            _ => Err(Error::Usage),
        }
    }
}

/// The text in [`TEXT_VARIABLE`].
pub fn text(max_kib: usize) -> Result<String, Error> {
    Err(Error::Argument(match env::var(TEXT_VARIABLE) {
        Ok(text) if text.len() <= max_kib * 1024 => return Ok(text),
        Ok(text) => format!("the text has {} bytes, and the limit is {max_kib} KiB", text.len()),
        Err(VarError::NotPresent) => format!("there is no text, since {TEXT_VARIABLE} is not set"),
        Err(VarError::NotUnicode(_)) => "the text is not UTF-8".to_owned(),
    }))
}
