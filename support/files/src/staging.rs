//! Files and folders that are made ready under another name. They may hold keys, so what a killed
//! process leaves behind is removed by a later one. A lock tells those from the ones still in use.

use std::fs::{self, File, Permissions};
use std::io::{self, ErrorKind};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use tempfile::{Builder, NamedTempFile, TempDir};

use crate::FileError;
use crate::entries::folder_of;

const PREFIX: &str = ".hexis-unfinished-";
/// In a folder. The folder itself is left for whoever works in it to lock.
const LOCK: &str = ".lock";

/// A 0700 folder that vanishes when this is dropped.
pub struct StagedFolder {
    folder: TempDir,
    _lock: File,
}

/// An empty 0600 file that can be renamed to `path`, and that vanishes if it never is.
pub fn stage(path: &Path) -> io::Result<NamedTempFile> {
    let staged = NamedTempFile::with_prefix_in(PREFIX, folder_of(path));
    let staged = staged.map_err(|error| match error.kind() {
        ErrorKind::NotFound => io::Error::new(ErrorKind::NotFound, "its folder does not exist"),
        kind => kind.into(),
    })?;
    // Where there are no locks, nothing is swept either.
    let _ = staged.as_file().lock();
    Ok(staged)
}

/// Removes what was staged beside `path` and abandoned.
pub fn sweep_beside(path: &Path) {
    for entry in fs::read_dir(folder_of(path)).into_iter().flatten().flatten() {
        if !entry.file_name().as_encoded_bytes().starts_with(PREFIX.as_bytes()) {
            continue;
        }
        // An empty one may be about to be locked, and holds nothing.
        let (has_contents, lock) = match entry.metadata() {
            Ok(found) if found.is_dir() => {
                let inside = fs::read_dir(entry.path()).into_iter().flatten();
                (inside.count() > 1, entry.path().join(LOCK))
            }
            found => (found.is_ok_and(|found| found.is_file() && found.len() > 0), entry.path()),
        };
        if has_contents && File::open(lock).is_ok_and(|file| file.try_lock().is_ok()) {
            let _ = crate::remove_all(&entry.path());
        }
    }
}

impl StagedFolder {
    pub fn new(parent: &Path) -> Result<Self, FileError> {
        let make = || {
            let private = Permissions::from_mode(0o700);
            let folder = Builder::new().prefix(PREFIX).permissions(private).tempdir_in(parent)?;
            let lock = File::create(folder.path().join(LOCK))?;
            let _ = lock.lock();
            sweep_beside(folder.path());
            Ok(Self { folder, _lock: lock })
        };
        make().map_err(FileError::of("write in", parent))
    }

    pub fn path(&self) -> &Path {
        self.folder.path()
    }
}

#[cfg(test)]
mod tests {
    use std::io::Write;

    use super::*;

    #[test]
    fn only_what_was_abandoned_is_swept() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("target");
        let (mut file, inner) = (stage(&path).unwrap(), StagedFolder::new(folder.path()).unwrap());
        file.write_all(b"key").unwrap();
        fs::create_dir(folder.path().join(format!("{PREFIX}left"))).unwrap();
        let left = ["file", "left/key", "left/.lock"].map(|name| format!("{PREFIX}{name}"));
        for name in left.iter().map(String::as_str).chain(["target"]) {
            fs::write(folder.path().join(name), "key").unwrap();
        }
        fs::write(inner.path().join("key"), "key").unwrap();
        sweep_beside(&path);
        assert!(file.path().exists() && inner.path().exists() && path.exists());
        assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 3);
    }
}
