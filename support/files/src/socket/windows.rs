//! A named pipe by which commands reach a running process. All accounts share the names of pipes, so
//! each gets a new one, which is kept in a file in a private folder.

use std::io::ErrorKind;
use std::path::Path;

pub use hexis_system::pipe::{Listener, Stream};
use uuid::Uuid;

use crate::FileError;

/// The caller holds its process's lock, so a file that is there is a dead one's.
pub fn listen(path: &Path) -> Result<Listener, FileError> {
    let id = Uuid::new_v4();
    let listener = Listener::bind(&name(id)).map_err(FileError::of("use", path))?;
    crate::replace(path, id.to_string().as_bytes()).map(|()| listener)
}

/// `None` if nothing listens.
pub fn connect(path: &Path) -> Result<Option<Stream>, FileError> {
    let Some(id) = crate::read(path)?.and_then(|id| id.parse().ok()) else { return Ok(None) };
    match Stream::connect(&name(id)) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        stream => stream.map(Some).map_err(FileError::of("use", path)),
    }
}

fn name(id: Uuid) -> String {
    format!("hexis-{id}")
}
