//! The variables that a job gets from the daemon.

use std::ffi::OsStr;

use super::desktop;
use crate::runner::environment::Environment;

const ACCOUNT: &[&str] = &[
    "HOME",
    "LANG",
    "LANGUAGE",
    "LC_ALL",
    "LC_COLLATE",
    "LC_CTYPE",
    "LC_MESSAGES",
    "LC_NUMERIC",
    "LC_TIME",
    "LOGNAME",
    "PATH",
    "SHELL",
    "TMPDIR",
    "TZ",
    "USER",
    "XDG_CACHE_HOME",
    "XDG_CONFIG_DIRS",
    "XDG_CONFIG_HOME",
    "XDG_DATA_DIRS",
    "XDG_DATA_HOME",
    "XDG_RUNTIME_DIR",
    "XDG_STATE_HOME",
];
const DEFAULT_PATH: &str = "/usr/local/bin:/usr/bin:/bin";

pub fn passed_on() -> impl Iterator<Item = &'static str> {
    ACCOUNT.iter().chain(desktop::VARIABLES).copied()
}

/// A job's environment under a daemon that has `inherited`.
pub async fn complete(mut inherited: Environment) -> Environment {
    inherited.entry("PATH".into()).or_insert(DEFAULT_PATH.into());
    let has_display =
        ["DISPLAY", "WAYLAND_DISPLAY"].iter().any(|name| inherited.contains_key(OsStr::new(name)));
    if let Some(runtime) = inherited.get(OsStr::new("XDG_RUNTIME_DIR")).filter(|_| !has_display) {
        let found = desktop::variables(runtime.as_ref()).await;
        inherited.extend(found.into_iter().map(|(name, value)| (name.into(), value.into())));
    }
    inherited
}
