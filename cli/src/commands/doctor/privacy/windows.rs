//! Who can read and change Hexis's files, by their ACLs.

use std::path::Path;

use hexis_system::private::{how_to_close, is_exposed};

use super::findings::Findings;
use crate::home::Home;

/// The folder and its secrets and settings are private. Says whether they can be used.
pub fn files(found: &mut Findings, name: &str, _: &Home, folder: &Path) -> bool {
    let entries =
        std::fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path());
    let is_vital = |path: &std::path::PathBuf| {
        path.extension() == Some("toml".as_ref())
            || super::host::SECRETS.iter().any(|it| path.ends_with(it))
    };
    let (before, mut is_usable) = (found.all.len(), true);
    for path in [folder.to_owned()].into_iter().chain(entries.filter(is_vital)) {
        let (shown, fix) = (path.display(), how_to_close(&path));
        match is_exposed(&path) {
            Ok(false) => {}
            Ok(true) => found.fail(name, format!("{shown} is open to other users"), &fix),
            Err(error) if error.kind() == std::io::ErrorKind::NotFound => {}
            Err(error) => {
                found.fail(name, format!("cannot look at {shown}: {error}"), &fix);
                is_usable = false;
            }
        }
    }
    if found.all.len() == before {
        found.ok(name, format!("{} is private", folder.display()));
    }
    is_usable
}
