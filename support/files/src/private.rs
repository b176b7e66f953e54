//! Files that only their owner can read, and that a crash or a full disk never leaves half written.

use std::fs;
use std::io::{self, Write};
use std::path::Path;

use hexis_system::{file, private};
use tempfile::NamedTempFile;

use crate::entries::if_present;
use crate::staging::persist;
use crate::{FileError, stage, sync_name};

/// Creates a private folder, and its missing parents.
pub fn create_dir(path: &Path) -> Result<(), FileError> {
    private::create_dir(path).map_err(FileError::of("create", path))
}

/// The text of a file, or `None` if there is no such file.
pub fn read(path: &Path) -> Result<Option<String>, FileError> {
    let text = if_present(fs::read_to_string(path)).map_err(FileError::of("read", path))?;
    // What an editor adds. TOML would keep a CRLF inside a string of several lines.
    Ok(text.map(|text| text.trim_start_matches('\u{feff}').replace("\r\n", "\n")))
}

/// Like [`read`], but refuses a file that is open to other users.
pub fn read_secret(path: &Path) -> Result<Option<String>, FileError> {
    match if_present(private::is_exposed(path)).map_err(FileError::of("read", path))? {
        Some(true) => Err(FileError::Exposed { path: path.to_owned() }),
        _ => read(path),
    }
}

/// Durably writes a new private file. Fails with [`io::ErrorKind::AlreadyExists`] rather than replace one.
pub fn create(path: &Path, contents: &[u8]) -> Result<(), FileError> {
    let write = || sync_name(&synced(path, contents)?.persist_noclobber(path)?, path);
    write().map_err(FileError::of("write", path))
}

/// Durably replaces a file with a private one. A link stays a link, and its target is replaced.
pub fn replace(path: &Path, contents: &[u8]) -> Result<(), FileError> {
    let write = || {
        let target = if_present(file::real_path(path))?.unwrap_or_else(|| path.to_owned());
        sync_name(&persist(synced(&target, contents)?, &target)?, &target)
    };
    write().map_err(FileError::of("write", path))
}

fn synced(path: &Path, contents: &[u8]) -> io::Result<NamedTempFile> {
    let staged = stage(path)?;
    staged.as_file().write_all(contents)?;
    staged.as_file().sync_all()?;
    Ok(staged)
}

#[cfg(test)]
mod tests {
    use std::io::ErrorKind;

    use super::*;

    #[test]
    fn create_keeps_an_existing_file() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("key");
        create(&path, b"first").unwrap();
        assert!(create(&path, b"second").unwrap_err().is(ErrorKind::AlreadyExists));
        assert_eq!(read_secret(&path).unwrap().unwrap(), "first");
        assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
    }

    #[test]
    #[cfg(unix)]
    fn replace_writes_through_a_link() {
        let folder = tempfile::tempdir().unwrap();
        let (link, target) = (folder.path().join("link"), folder.path().join("target"));
        fs::write(&target, "old").unwrap();
        std::os::unix::fs::symlink(&target, &link).unwrap();
        replace(&link, b"new").unwrap();
        assert!(link.is_symlink());
        assert_eq!(fs::read_to_string(target).unwrap(), "new");
    }
}
