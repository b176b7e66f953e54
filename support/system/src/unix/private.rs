//! Files and folders that only this account can open.

use std::fs::{DirBuilder, File, OpenOptions};
use std::io;
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt, PermissionsExt};
use std::path::Path;

/// What to do when a file cannot be opened.
pub const HOW_TO_INSPECT: &str = ". Check its owner and mode with `ls -ld`.";

/// Also its missing parents.
pub fn create_dir(path: &Path) -> io::Result<()> {
    DirBuilder::new().recursive(true).mode(0o700).create(path)
}

/// A new file in any folder, open to read and write.
pub fn create_file(path: &Path) -> io::Result<File> {
    options().read(true).write(true).create_new(true).open(path)
}

/// For a file in a folder from [`create_dir`].
pub fn options() -> OpenOptions {
    let mut options = File::options();
    options.mode(0o600);
    options
}

/// Whether other users have any right to it.
pub fn is_exposed(path: &Path) -> io::Result<bool> {
    Ok(path.metadata()?.permissions().mode() & 0o077 != 0)
}

/// The command that makes a file private.
pub fn how_to_close(path: &Path) -> String {
    format!("chmod 600 {}", path.display())
}
