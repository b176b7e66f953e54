//! The command line.

use std::ffi::OsString;

use crate::error::Error;

pub const HELP: &str = "\
Lists and captures this desktop's monitors for a Hexis node.

Usage:
  hexis-screen monitors           Print the monitors as JSON
  hexis-screen capture [MONITOR]  Write a PNG of one monitor to stdout
  hexis-screen notify TITLE TEXT  Show a notification
  hexis-screen --version
  hexis-screen --help

MONITOR is a name or a number from `monitors`. The default is the primary monitor.
";

pub enum Request {
    Monitors,
    Capture { monitor: Option<String> },
    Notify { title: String, text: String },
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
            ["--help" | "-h"] => Ok(Self::Help),
            ["--version" | "-V"] => Ok(Self::Version),
            _ => Err(Error::Usage),
        }
    }
}
