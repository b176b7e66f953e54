//! A child's environment: a fixed list of the daemon's variables, and the rule's own. Nothing in
//! it comes from the gateway but the job's id.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::os::unix::fs::FileTypeExt;
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::time::Duration;

use hexis_policy::Permit;
use tokio::process::Command;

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
const DESKTOP: &[&str] = &[
    "DBUS_SESSION_BUS_ADDRESS",
    "DISPLAY",
    "PULSE_SERVER",
    "WAYLAND_DISPLAY",
    "XAUTHORITY",
    "XDG_CURRENT_DESKTOP",
    "XDG_SESSION_TYPE",
];
const DEFAULT_PATH: &str = "/usr/local/bin:/usr/bin:/bin";
const SYSTEMD_PATIENCE: Duration = Duration::from_secs(2);

pub(super) async fn build(permit: &Permit) -> Environment {
    let mut environment = complete(inherited()).await;
    environment.extend(permit.env().iter().map(|(name, value)| (name.into(), value.into())));
    environment
}

/// The variables of this process that a job would get.
pub fn inherited() -> Environment {
    let inherit = |name: &&str| Some((OsString::from(name), std::env::var_os(name)?));
    ACCOUNT.iter().chain(DESKTOP).filter_map(inherit).collect()
}

/// A job's environment under a daemon that has `inherited`.
pub async fn complete(mut inherited: Environment) -> Environment {
    inherited.entry("PATH".into()).or_insert(DEFAULT_PATH.into());
    let has_display =
        ["DISPLAY", "WAYLAND_DISPLAY"].iter().any(|name| inherited.contains_key(OsStr::new(name)));
    if let Some(runtime) = inherited.get(OsStr::new("XDG_RUNTIME_DIR")).filter(|_| !has_display) {
        inherited.extend(later_desktop(runtime.into()).await);
    }
    inherited
}

/// The variables of a desktop that this account started after the daemon, as happens to a service.
/// Desktops announce themselves to systemd; a Wayland socket is enough for those that do not.
async fn later_desktop(runtime: PathBuf) -> Environment {
    let mut found = Environment::new();
    let wayland = sockets(&runtime).filter(|name| name.starts_with("wayland-")).min();
    // Asking costs a process, which a headless machine should not pay for every job.
    let any_display = wayland.is_some() || sockets(Path::new("/tmp/.X11-unix")).next().is_some();
    found.extend(wayland.map(|name| ("WAYLAND_DISPLAY".into(), name.into())));
    if any_display && runtime.join("systemd").exists() {
        let announced = systemd_environment().await.unwrap_or_default();
        let variables = announced.lines().filter_map(|line| line.split_once('='));
        let desktop = variables.filter(|(name, _)| DESKTOP.contains(name));
        found.extend(desktop.map(|(name, value)| (name.into(), value.into())));
    }
    found
}

fn sockets(folder: &Path) -> impl Iterator<Item = String> + use<> {
    let entries = std::fs::read_dir(folder).into_iter().flatten().flatten();
    let sockets = entries.filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_socket()));
    sockets.filter_map(|entry| entry.file_name().into_string().ok())
}

async fn systemd_environment() -> Option<String> {
    let mut command = Command::new("systemctl");
    command.args(["--user", "show-environment"]).stdin(Stdio::null()).kill_on_drop(true);
    let output = tokio::time::timeout(SYSTEMD_PATIENCE, command.output()).await.ok()?.ok()?;
    String::from_utf8(output.stdout).ok()
}
