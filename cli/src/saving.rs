//! Saving what the gateway sends as a new file, whole or not at all.

use std::io::{self, Read};
use std::path::Path;

use hexis_files::{self as files, FileError};
use tempfile::NamedTempFile;

use crate::Result;

/// The bytes in a file that is not yet at `path`.
pub fn save(mut bytes: impl Read, path: &Path) -> Result<NamedTempFile> {
    if path.symlink_metadata().is_ok() {
        return Err(format!("{} exists already. Name a new file.", path.display()).into());
    }
    let saved = files::stage(path).and_then(|mut staged| {
        io::copy(&mut bytes, &mut staged)?;
        staged.as_file().sync_all().map(|()| staged)
    });
    Ok(saved.map_err(FileError::of("write", path))?)
}

pub fn keep(saved: NamedTempFile, path: &Path) -> Result {
    let kept = saved.persist_noclobber(path).map_err(io::Error::from);
    kept.and_then(|_| files::sync_folder_of(path)).map_err(FileError::of("write", path))?;
    say!("{}", path.display());
    Ok(())
}
