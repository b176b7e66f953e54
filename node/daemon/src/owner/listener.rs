//! The listening end of a Unix socket, in the shape that a named pipe has on Windows.

use std::io;
use std::path::Path;

use hexis_files::{FileError, socket};
use tokio::net::{UnixListener, UnixStream};

pub(crate) struct Listener(UnixListener);

pub(super) fn listen(path: &Path) -> Result<Listener, FileError> {
    let listener = socket::listen(path)?;
    let listener = listener.set_nonblocking(true).and_then(|()| UnixListener::from_std(listener));
    listener.map(Listener).map_err(FileError::of("use", path))
}

impl Listener {
    /// Cancel-safe.
    pub async fn accept(&mut self) -> io::Result<UnixStream> {
        Ok(self.0.accept().await?.0)
    }
}
