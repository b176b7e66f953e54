//! A Unix socket in a private folder, by which commands reach a running process.

use std::fs::{self, File, Permissions};
use std::io::{self, ErrorKind};
use std::os::fd::AsRawFd;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::net::{UnixListener, UnixStream};
use std::path::{Path, PathBuf};

use crate::FileError;
use crate::entries::folder_of;

pub type Stream = UnixStream;

/// The shortest limit that a system puts on a socket's path.
const LONGEST_PATH: usize = 103;

/// The caller holds its process's lock, so a socket that is there is a dead one's.
pub fn listen(path: &Path) -> Result<UnixListener, FileError> {
    crate::remove(path)?;
    shortened(path, |path| {
        let listener = UnixListener::bind(path)?;
        fs::set_permissions(path, Permissions::from_mode(0o600)).map(|()| listener)
    })
}

/// `None` if nothing listens.
pub fn connect(path: &Path) -> Result<Option<UnixStream>, FileError> {
    match shortened(path, |path| UnixStream::connect(path)) {
        Err(error) if error.is(ErrorKind::NotFound) || error.is(ErrorKind::ConnectionRefused) => {
            Ok(None)
        }
        stream => stream.map(Some),
    }
}

/// Calls `act` with a path to the socket that is short enough, however deep its folder lies.
fn shortened<T>(path: &Path, act: impl FnOnce(&Path) -> io::Result<T>) -> Result<T, FileError> {
    let done = if path.as_os_str().len() <= LONGEST_PATH {
        act(path)
    } else {
        File::open(folder_of(path)).and_then(|folder| {
            let folder = (PathBuf::from(format!("/proc/self/fd/{}", folder.as_raw_fd())), folder);
            act(&folder.0.join(path.file_name().unwrap_or_default()))
        })
    };
    done.map_err(FileError::of("use", path))
}
