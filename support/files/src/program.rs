//! Finding Hexis's other programs.

use std::path::PathBuf;
use std::sync::LazyLock;

/// Asked once: after an upgrade, the system names the running executable as deleted.
static OWN_FOLDER: LazyLock<Option<PathBuf>> =
    LazyLock::new(|| Some(std::env::current_exe().ok()?.parent()?.to_owned()));

/// The program beside this process's own executable, or else on PATH.
pub fn find_program(name: &str) -> Option<PathBuf> {
    let beside = OWN_FOLDER.as_ref().and_then(|folder| which::which(folder.join(name)).ok());
    beside.or_else(|| which::which(name).ok().filter(|path| path.is_absolute()))
}
