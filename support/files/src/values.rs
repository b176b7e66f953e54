//! Values of settings that are checked as they are read.

use std::fmt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::{Deserialize, Serialize};

/// A whole number from `LOW` to `HIGH`.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
#[serde(try_from = "i64")]
pub struct Within<const LOW: u32, const HIGH: u32>(pub u32);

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
    pub fn in_home(rest: impl AsRef<Path>) -> Self {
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
