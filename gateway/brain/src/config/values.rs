//! Values of settings that are checked as they are read.

use std::fmt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use hexis_text as text;
use jiff::tz::TimeZone;
use serde::{Deserialize, Serialize};
use url::Url;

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

/// A server's address, which ends in a slash and holds no secret.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct BaseUrl(pub Url);

impl TryFrom<String> for BaseUrl {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        let url = Url::parse(&text).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
        let mut url = url.ok_or("it takes a URL such as http://127.0.0.1:8080/v1")?;
        if !url.username().is_empty() || url.password().is_some() || url.query().is_some() {
            return Err(
                "the URL cannot have a user, a password or a query. Give a key apart from it",
            );
        }
        url.set_fragment(None);
        url.set_path(&format!("{}/", url.path().trim_end_matches('/')));
        Ok(Self(url))
    }
}

impl From<BaseUrl> for String {
    fn from(url: BaseUrl) -> Self {
        url.0.into()
    }
}

/// A time zone by its IANA name.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Zone(pub TimeZone);

impl TryFrom<String> for Zone {
    type Error = String;

    fn try_from(name: String) -> Result<Self, String> {
        let zone = TimeZone::get(name.trim()).ok().filter(|zone| !zone.is_unknown());
        zone.map(Self).ok_or_else(|| {
            let name = text::quote(&name);
            format!("there is no time zone {name}. Use an IANA name, such as Europe/Berlin or UTC.")
        })
    }
}

impl From<Zone> for String {
    fn from(Zone(zone): Zone) -> Self {
        zone.iana_name().unwrap_or_default().to_owned()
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
        found.map_err(|why| format!("{why} A plugin's is written {}TOOL.", tool::PLUGIN))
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
