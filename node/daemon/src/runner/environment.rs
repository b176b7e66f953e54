//! A child's environment: a fixed list of the daemon's variables, and the rule's own. Nothing in
//! it comes from the gateway but the job's id.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};

use hexis_policy::Permit;

use super::desktop;

pub type Environment = BTreeMap<OsString, OsString>;

pub(super) const JOB_ID: &str = "HEXIS_JOB_ID";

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

pub(super) async fn build(permit: &Permit) -> Environment {
    let mut environment = complete(inherited()).await;
    environment.extend(permit.env().iter().map(|(name, value)| (name.into(), value.into())));
    environment
}

/// The variables of this process that a job would get.
pub fn inherited() -> Environment {
    let inherit = |name: &&str| Some((OsString::from(name), std::env::var_os(name)?));
    ACCOUNT.iter().chain(desktop::VARIABLES).filter_map(inherit).collect()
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
