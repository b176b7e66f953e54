//! Who can read and change Hexis's files, by their owners and modes.

use std::os::unix::fs::MetadataExt;
use std::path::Path;

use super::findings::{Findings, word};
use super::host::SECRETS;
use crate::home::Home;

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
