//! What a gateway and a node have alike: files, a service, a clock and a version.

use std::os::unix::fs::MetadataExt;
use std::path::Path;

use hexis_files::RetentionClock;
use hexis_protocol::VERSION;

use super::findings::{Findings, edit, word};
use crate::home::Home;
use crate::service::{self, Service};

const SECRETS: [&str; 8] = [
    "gateway.key",
    "node.key",
    "operator.key",
    "cli.token",
    "secrets.toml",
    "mcp.toml",
    "gateway.toml",
    "hexis.db",
];

/// Less than this is too little for a database's next commit.
const LEAST_SPACE: u64 = 64 << 10;

/// The folder and its secrets are private, and nobody else can change the rest. Says whether they
/// can be used. If not, each further check would fail for that reason, and take it for damage.
pub fn files(found: &mut Findings, name: &str, home: &Home, folder: &Path) -> bool {
    let entries =
        std::fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path());
    let (before, mut is_usable) = (found.all.len(), true);
    if rustix::fs::statvfs(folder)
        .is_ok_and(|disk| disk.f_blocks > 0 && disk.f_bavail * disk.f_frsize < LEAST_SPACE)
    {
        let fix = format!("df -h {}    # and free some space", word(folder));
        found.fail(name, "the disk is full", &fix);
        is_usable = false;
    }
    for path in [home.folder.clone(), folder.to_owned()].into_iter().chain(entries) {
        let Ok(file) = path.metadata() else { continue };
        let (shown, is_secret) =
            (word(&path), path == folder || SECRETS.iter().any(|secret| path.ends_with(secret)));
        let is_vital =
            is_secret || path == home.folder || path.extension() == Some("toml".as_ref());
        let (mode, needed) = match file.is_dir() {
            true => (700, 0o700),
            false if path.ends_with("hexis.db") => (600, 0o600),
            false => (600, 0o400),
        };
        if file.uid() != rustix::process::geteuid().as_raw() && (is_secret || file.uid() != 0) {
            found.fail(
                name,
                format!("{shown} belongs to another user"),
                &format!("sudo chown \"$USER\" {shown}"),
            );
            is_usable &= !is_secret;
        } else if is_vital && file.mode() & needed != needed {
            found.fail(
                name,
                format!("{shown} is closed to its owner"),
                &format!("chmod {mode} {shown}"),
            );
            is_usable = false;
        } else if is_secret && file.mode() & 0o077 != 0 {
            found.fail(
                name,
                format!("{shown} is open to other users"),
                &format!("chmod {mode} {shown}"),
            );
        } else if file.mode() & 0o002 != 0 && (file.is_file() || file.is_dir()) {
            found.fail(
                name,
                format!("other users can change {shown}"),
                &format!("chmod o-w {shown}"),
            );
        }
    }
    if found.all.len() == before {
        found.ok(name, format!("{} is private", folder.display()));
    }
    is_usable
}

pub fn service(found: &mut Findings, home: &Home, service: &Service) -> Option<()> {
    let part = service.part.word();
    let (name, install) =
        (&format!("{part}.service"), &home.command(&format!("service install {part}")));
    service.is_installed().then_some(())?;
    let record = found.pass(name, service.record(), install)?;
    if let Some(file) = &record.env_file {
        found.pass(name, service::read_env_file(file), &edit(file))?;
    }
    let state = found.pass(name, service.state(), "sudo loginctl enable-linger \"$USER\"")?;
    if !record.program.is_file() {
        found.fail(name, format!("it runs {}, which is gone", record.program.display()), install);
    } else if !state.enabled {
        found.fail(name, format!("{} is disabled", service.name), install);
    } else if state.pid.is_none() {
        found.fail(
            name,
            format!("{} is not running", service.name),
            &home.command(&format!("service start {part}")),
        );
    } else if service::lingers() == Some(false) {
        found.warn(name, "it stops when you log out", &format!("{install} --enable-linger"));
    } else {
        found.ok(name, format!("{} is enabled and running", service.name));
    }
    Some(())
}

pub fn clock(found: &mut Findings, name: &str, folder: &Path) {
    if let Some(jump) = RetentionClock::recent_jump(folder) {
        let why =
            format!("the {jump}. Nothing is pruned by a new time until it has held for a day");
        found.warn(name, why, "date    # and if that is wrong: sudo timedatectl set-ntp true");
    }
}

/// A process goes on running its old program after an upgrade.
pub fn version(found: &mut Findings, name: &str, running: &str, restart: &str) {
    let stale = format!("Hexis {running} is running, and {VERSION} is installed");
    found.judge(name, if running == VERSION { Ok(running) } else { Err(stale) }, restart);
}

/// Versions work together, so a difference is no failure.
pub fn peer_version(found: &mut Findings, name: &str, peer: &str, theirs: &str, ours: &str) {
    if theirs == ours {
        found.ok(name, format!("{peer} has Hexis {theirs} too"));
    } else {
        let why = format!(
            "{peer} has Hexis {theirs}, and this end {ours}. Upgrade the older one, and then restart it"
        );
        found.warn(name, why, "hexis service restart");
    }
}
