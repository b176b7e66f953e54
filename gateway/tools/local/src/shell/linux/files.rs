//! The Landlock rules: what a command may read, and where it may write.

use std::fs;
use std::io;
use std::os::fd::OwnedFd;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use landlock::{
    ABI, Access, AccessFs, CompatLevel, Compatible, Ruleset, RulesetAttr, RulesetCreatedAttr,
    RulesetError, Scope, path_beneath_rules,
};

/// An older kernel enforces the part of it that it knows.
const VERSION: ABI = ABI::V6;

/// No process's folder in /proc is among these: a command line, which anyone may read there, can
/// hold a key or a database password.
const SYSTEM: &[&str] = &[
    "/bin",
    "/dev/random",
    "/dev/urandom",
    "/dev/zero",
    "/etc/resolv.conf", // Often a link into /run.
    "/gnu/store",
    "/lib",
    "/lib32",
    "/lib64",
    "/nix/store",
    "/opt",
    "/proc/cpuinfo",
    "/proc/filesystems",
    "/proc/loadavg",
    "/proc/meminfo",
    "/proc/stat",
    "/proc/uptime",
    "/proc/version",
    "/sbin",
    "/sys/devices/system/cpu",
    "/usr",
];
/// Only what everyone may read of it is granted, since root owns the password hashes and host keys.
const SETTINGS: &str = "/etc";

pub(super) fn supported(version: ABI) -> bool {
    let ruleset = Ruleset::default().set_compatibility(CompatLevel::HardRequirement);
    ruleset.handle_access(AccessFs::from_all(version)).is_ok()
}

pub(super) fn ruleset(writable: [&Path; 2], state: &[PathBuf]) -> io::Result<OwnedFd> {
    // A service account's home can be a system folder itself, such as / or /usr/sbin.
    let home = std::env::home_dir().and_then(|home| home.canonicalize().ok());
    let system: Vec<_> = SYSTEM.iter().filter_map(|path| fs::canonicalize(path).ok()).collect();
    let home = home.filter(|home| !system.iter().any(|folder| folder.starts_with(home)));
    let secrets: Vec<_> = state.iter().cloned().chain(home).collect();

    let mut readable = Vec::new();
    for path in system {
        grant(path, &secrets, false, &mut readable);
    }
    grant(SETTINGS.into(), &secrets, true, &mut readable);
    let ruleset = build(&readable, writable).map_err(io::Error::other)?;
    ruleset.ok_or_else(|| io::Error::other("Landlock made no ruleset"))
}

fn build(readable: &[PathBuf], writable: [&Path; 2]) -> Result<Option<OwnedFd>, RulesetError> {
    let all = AccessFs::from_all(VERSION);
    let devices = AccessFs::MakeBlock | AccessFs::MakeChar | AccessFs::IoctlDev;
    let ruleset = Ruleset::default()
        .handle_access(all)?
        .scope(Scope::from_all(VERSION))?
        .create()?
        .add_rules(path_beneath_rules(readable, AccessFs::from_read(VERSION)))?
        .add_rules(path_beneath_rules(["/dev/null"], AccessFs::from_file(VERSION)))?
        .add_rules(path_beneath_rules(writable, all & !devices))?;
    Ok(ruleset.into())
}

/// Adds the fewest paths that cover `path` but no secret, and says whether that is `path` itself.
fn grant(
    path: PathBuf,
    secrets: &[PathBuf],
    public_only: bool,
    granted: &mut Vec<PathBuf>,
) -> bool {
    let Ok(metadata) = path.symlink_metadata() else { return true };
    // A link is judged by where it leads, when it is followed.
    if metadata.is_symlink() {
        return true;
    }
    let public = if metadata.is_dir() { 0o005 } else { 0o004 };
    if secrets.iter().any(|secret| path.starts_with(secret))
        || public_only && metadata.mode() & public != public
    {
        return false;
    }
    let holds_secret = secrets.iter().any(|secret| secret.starts_with(&path));
    if metadata.is_dir() && (public_only || holds_secret) {
        let Ok(entries) = fs::read_dir(&path) else { return false };
        let (mark, mut whole) = (granted.len(), !holds_secret);
        for entry in entries {
            whole &= entry.is_ok_and(|entry| grant(entry.path(), secrets, public_only, granted));
        }
        if !whole {
            return false;
        }
        granted.truncate(mark);
    }
    granted.push(path);
    true
}

#[cfg(test)]
mod tests {
    use std::os::unix::fs::{PermissionsExt, symlink};

    use super::*;

    #[test]
    fn a_system_folder_is_granted_around_the_secrets_in_it() {
        let top = tempfile::tempdir().unwrap();
        let at = |path: &str| top.path().join(path);
        for folder in ["bin", "var/hexis", "var/other"] {
            fs::create_dir_all(at(folder)).unwrap();
        }
        symlink(at("var/hexis"), at("link")).unwrap();
        fs::set_permissions(at("bin"), fs::Permissions::from_mode(0o700)).unwrap();

        let mut granted = Vec::new();
        grant(top.path().into(), &[at("var/hexis")], false, &mut granted);
        granted.sort();
        assert_eq!(granted, [at("bin"), at("var/other")]);

        let mut granted = Vec::new();
        grant(at("bin"), &[], true, &mut granted);
        assert!(granted.is_empty());
    }
}
