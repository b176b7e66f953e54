use std::io;
use std::path::{Path, PathBuf};

use hexis_files::FileError;

#[derive(Debug, thiserror::Error)]
pub enum ArchiveError {
    #[error(transparent)]
    File(#[from] FileError),
    #[error("{} is no sound backup ({why}), so nothing was changed. Use another copy.", path.display())]
    Damaged { path: PathBuf, why: String },
    #[error("that backup was made by a newer Hexis ({0}), so nothing was changed. Upgrade Hexis.")]
    Newer(String),
    #[error("that passphrase or key does not open this backup, so nothing was changed")]
    WrongKey,
}

pub fn unwritten(error: io::Error) -> FileError {
    FileError::of("write", Path::new("the backup"))(error)
}
