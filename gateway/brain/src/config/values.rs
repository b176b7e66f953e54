//! Values of settings that are checked as they are read.

use std::fmt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use hexis_contract::ToolInfo;
use serde::{Deserialize, Serialize};

use crate::tool;

/// A whole number from `LOW` to `HIGH`.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
#[serde(try_from = "i64")]
pub struct Within<const LOW: u32, const HIGH: u32>(pub(super) u32);

/// At most a day.
pub type Seconds = Within<1, 86_400>;

impl<const LOW: u32, const HIGH: u32> Within<LOW, HIGH> {
    pub fn get(self) -> u32 {
        self.0
    }
}

impl Seconds {
    pub fn duration(self) -> Duration {
        Duration::from_secs(self.0.into())
    }
}

impl<const LOW: u32, const HIGH: u32> TryFrom<i64> for Within<LOW, HIGH> {
    type Error = String;

    fn try_from(number: i64) -> Result<Self, String> {
        let fitting = u32::try_from(number).ok().filter(|number| (LOW..=HIGH).contains(number));
        fitting.map(Self).ok_or_else(|| format!("it takes a whole number from {LOW} to {HIGH}"))
    }
}

impl<const LOW: u32, const HIGH: u32> fmt::Display for Within<LOW, HIGH> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(formatter)
    }
}

/// A full path. `~` stands for the home folder.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(try_from = "PathBuf")]
pub struct Folder(pub PathBuf);

impl Folder {
    pub(super) fn in_home(rest: impl AsRef<Path>) -> Self {
        Self(std::env::home_dir().unwrap_or_else(|| "/".into()).join(rest))
    }
}

impl TryFrom<PathBuf> for Folder {
    type Error = &'static str;

    fn try_from(path: PathBuf) -> Result<Self, Self::Error> {
        match path.strip_prefix("~") {
            Ok(rest) => Ok(Self::in_home(rest)),
            Err(_) if path.is_absolute() => Ok(Self(path)),
            Err(_) => Err("it takes a full path, such as ~/projects"),
        }
    }
}

/// A built-in tool, an MCP server's, or `plugin:TOOL`. The prefix lets a misspelt name be refused
/// while no plugin is loaded.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(try_from = "String")]
pub struct ToolName(String);

impl TryFrom<String> for ToolName {
    type Error = String;

    fn try_from(name: String) -> Result<Self, String> {
        if tool::is_foreign(&name) {
            return Ok(Self(name));
        }
        let found = tool::built_in(&name).map(|_| Self(name));
        found.map_err(|why| format!("{why} A plugin's is written {}TOOL.", ToolInfo::PLUGIN))
    }
}

impl std::borrow::Borrow<str> for ToolName {
    fn borrow(&self) -> &str {
        &self.0
    }
}

/// A host, an address or a network that `web_fetch` may reach though it is private.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(try_from = "String")]
pub struct PrivateHost(pub String);

impl TryFrom<String> for PrivateHost {
    type Error = String;

    fn try_from(entry: String) -> Result<Self, String> {
        hexis_local::web::check_allowed(&entry).map_err(|error| error.to_string())?;
        Ok(Self(entry))
    }
}
