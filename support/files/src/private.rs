//! Files that only their owner can read, and that a crash or a full disk never leaves half written.

use std::fs::{self, DirBuilder};
use std::io::{self, Write};
use std::os::unix::fs::{DirBuilderExt, PermissionsExt};
use std::path::Path;

use tempfile::NamedTempFile;

use crate::entries::if_present;
use crate::{FileError, stage, sync_folder_of};

/// Creates a folder and its missing parents with mode 0700.
pub fn create_dir(path: &Path) -> Result<(), FileError> {
    DirBuilder::new()
        .recursive(true)
        .mode(0o700)
        .create(path)
        .map_err(FileError::of("create", path))
}

/// The text of a file, or `None` if there is no such file.
pub fn read(path: &Path) -> Result<Option<String>, FileError> {
    let text = if_present(fs::read_to_string(path)).map_err(FileError::of("read", path))?;
    // What an editor adds. TOML would keep a CRLF inside a string of several lines.
    Ok(text.map(|text| text.trim_start_matches('\u{feff}').replace("\r\n", "\n")))
}

/// Like [`read`], but refuses a file that is open to other users.
pub fn read_secret(path: &Path) -> Result<Option<String>, FileError> {
    match if_present(fs::metadata(path)).map_err(FileError::of("read", path))? {
        Some(metadata) if metadata.permissions().mode() & 0o077 != 0 => {
            Err(FileError::Exposed { path: path.to_owned() })
        }
        _ => read(path),
    }
}

/// Durably writes a new 0600 file. Fails with [`io::ErrorKind::AlreadyExists`] rather than replace one.
pub fn create(path: &Path, contents: &[u8]) -> Result<(), FileError> {
    let write = || {
        synced(path, contents)?.persist_noclobber(path)?;
        sync_folder_of(path)
    };
    write().map_err(FileError::of("write", path))
}

/// Durably replaces a file with a 0600 one. A link stays a link, and its target is replaced.
pub fn replace(path: &Path, contents: &[u8]) -> Result<(), FileError> {
    let write = || {
        let target = if_present(fs::canonicalize(path))?.unwrap_or_else(|| path.to_owned());
        synced(&target, contents)?.persist(&target)?;
        sync_folder_of(&target)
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
