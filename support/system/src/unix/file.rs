//! Files and folders.

use std::fs::{self, File, Metadata, Permissions};
use std::io;
use std::os::unix::fs::{FileExt, PermissionsExt};
use std::path::{Path, PathBuf};

/// The absolute path with every link resolved.
pub fn real_path(path: &Path) -> io::Result<PathBuf> {
    path.canonicalize()
}

/// Makes the names in a folder durable.
pub fn sync_folder(folder: &Path) -> io::Result<()> {
    File::open(folder)?.sync_all()
}

/// Makes [`File::try_lock`] fail for others until `file` is closed. They can still read it.
pub fn lock(file: &File) -> io::Result<()> {
    file.lock()
}

/// What to lock, to keep two processes apart in `folder`.
pub fn lock_file_of(folder: &Path) -> io::Result<File> {
    File::open(folder)
}

/// Whether a rename may have failed only since another process has the file open.
pub fn is_busy(_: &io::Error) -> bool {
    false
}

pub fn read_at(file: &File, buffer: &mut [u8], offset: u64) -> io::Result<usize> {
    file.read_at(buffer, offset)
}

pub fn is_executable(file: &Metadata) -> bool {
    file.permissions().mode() & 0o100 != 0
}

/// For a private file.
pub fn set_executable(path: &Path, executable: bool) -> io::Result<()> {
    fs::set_permissions(path, Permissions::from_mode(if executable { 0o700 } else { 0o600 }))
}
