//! What a gateway and a node have alike: files, a service, a clock and a version.

use std::path::Path;

use hexis_files::RetentionClock;
use hexis_protocol::VERSION;

use super::findings::{Findings, edit};
pub use super::privacy::files;
use crate::home::Home;
use crate::service::{self, Service};

pub(super) const SECRETS: [&str; 8] = [
    "gateway.key",
    "node.key",
    "operator.key",
    "cli.token",
    "secrets.toml",
    "mcp.toml",
    "gateway.toml",
    "hexis.db",
];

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
