use std::net::SocketAddr;
use std::path::PathBuf;

use hexis_files::FileError;
use hexis_protocol::{Invalid, KeyError};

#[derive(Debug, thiserror::Error)]
pub enum InstanceError {
    #[error(transparent)]
    File(#[from] FileError),
    #[error(transparent)]
    Invalid(#[from] Invalid),
    /// `holder` is the other one's process id and address.
    #[error("another gateway already has {}: {}. To stop it, run: hexis down", folder.display(), describe(holder))]
    AlreadyRunning { folder: PathBuf, holder: Option<(u32, SocketAddr)> },
    #[error(
        "the gateway's key {} is damaged: {source}. Restore it from a backup.",
        path.display()
    )]
    DamagedKey { path: PathBuf, source: KeyError },
    #[error(
        "the gateway's key {} is gone. Put it back, or restore a backup. To go on with a new key, \
         for which every node must leave and join again, delete {}.",
        key.display(), anchor.display()
    )]
    LostKey { key: PathBuf, anchor: PathBuf },
    #[error(
        "the API binds to loopback only, and {0} is not that. Try 127.0.0.1, with an ssh tunnel if you need it elsewhere."
    )]
    ExposedApi(SocketAddr),
    #[error(
        "the API is on {0}, where the reverse proxy for nodes would reach it too. Give it another \
         port with --api."
    )]
    ProxiedApi(SocketAddr),
}

fn describe(holder: &Option<(u32, SocketAddr)>) -> String {
    match holder {
        Some((pid, listen)) => format!("pid {pid}, listening on {listen}"),
        None => "it is still starting".to_owned(),
    }
}
