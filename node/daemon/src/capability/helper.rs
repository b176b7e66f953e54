//! Hexis's helper programs, which keep native display and audio code out of the daemon.

use std::path::PathBuf;
use std::sync::LazyLock;

use hexis_protocol::{JobState, Outcome};

/// Asked once: after an upgrade, the system names the running executable as deleted.
static OWN_FOLDER: LazyLock<Option<PathBuf>> =
    LazyLock::new(|| Some(std::env::current_exe().ok()?.parent()?.to_owned()));

/// The helper beside the daemon's own executable, or else on PATH.
pub fn find(name: &str) -> Result<String, String> {
    let beside = OWN_FOLDER.as_ref().and_then(|folder| which::which(folder.join(name)).ok());
    let found = beside.or_else(|| which::which(name).ok().filter(|path| path.is_absolute()));
    found.and_then(|path| path.into_os_string().into_string().ok()).ok_or_else(|| {
        format!("{name} is not installed on the node. Install the package hexis-desktop, or put it beside hexis.")
    })
}

/// A helper is part of Hexis, so its exit status is not the caller's to see.
pub(super) fn explain(name: &str, outcome: Outcome, stderr: &[u8]) -> Outcome {
    let (JobState::Failed, Some(code)) = (outcome.state(), outcome.exit_code()) else {
        return outcome;
    };
    let said = String::from_utf8_lossy(stderr).split_whitespace().collect::<Vec<_>>().join(" ");
    match said.trim_start_matches("error: ") {
        "" => Outcome::new(JobState::Failed, format!("{name} ended with status {code}")),
        said => Outcome::new(JobState::Failed, said),
    }
}
