//! Removing names from a folder, and making new ones durable.

use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::path::Path;

use crate::FileError;

/// Removes a file, and says whether there was one.
pub fn remove(path: &Path) -> Result<bool, FileError> {
    Ok(if_present(fs::remove_file(path)).map_err(FileError::of("remove", path))?.is_some())
}

/// Removes a file, a link or a whole folder, if there is one. No link is followed.
pub fn remove_all(path: &Path) -> Result<(), FileError> {
    let is_folder = path.symlink_metadata().is_ok_and(|found| found.is_dir());
    let removed = if is_folder { fs::remove_dir_all(path) } else { fs::remove_file(path) };
    if_present(removed).map(drop).map_err(FileError::of("remove", path))
}

/// Makes a new name durable.
pub fn sync_folder_of(path: &Path) -> io::Result<()> {
    hexis_system::file::sync_folder(folder_of(path))
}

/// Like [`sync_folder_of`], for a file that is open for writing. Windows is sure to flush the disk only
/// for a file's sync, so there that follows.
pub fn sync_name(file: &File, path: &Path) -> io::Result<()> {
    sync_folder_of(path)?;
    if cfg!(windows) { file.sync_all() } else { Ok(()) }
}

pub(crate) fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

pub(crate) fn if_present<T>(result: io::Result<T>) -> io::Result<Option<T>> {
    match result {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        other => other.map(Some),
    }
}
