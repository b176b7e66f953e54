use std::io::{self, ErrorKind};
use std::net::SocketAddr;
use std::path::PathBuf;

use hexis_files::FileError;
use hexis_mesh::StartError;
use hexis_protocol::{InstanceName, Invalid, KeyError};
use hexis_store::StoreError;

use crate::Running;

/// Why the gateway cannot start, or be backed up or restored.
#[derive(Debug, thiserror::Error)]
pub enum GatewayError {
    #[error(transparent)]
    File(#[from] FileError),
    #[error(transparent)]
    Store(#[from] StoreError),
    #[error(transparent)]
    Config(#[from] hexis_brain::config::ConfigError),
    #[error(transparent)]
    Mesh(#[from] StartError),
    #[error(transparent)]
    Invalid(#[from] Invalid),
    #[error("{} is no sound backup ({why}), so nothing was changed. Use another copy.", path.display())]
    DamagedBackup { path: PathBuf, why: String },
    #[error("that backup was made by a newer Hexis ({0}), so nothing was changed. Upgrade Hexis.")]
    NewerBackup(String),
    #[error("that passphrase or key does not open this backup, so nothing was changed")]
    WrongKey,
    #[error("interrupted, so nothing was changed")]
    Interrupted,
    #[error("no gateway has run in this instance, so there is nothing to copy")]
    NothingToBackUp,
    #[error("another gateway already has {}: {}. To stop it, run: hexis down", folder.display(), holder_of(holder))]
    AlreadyRunning { folder: PathBuf, holder: Option<Box<Running>> },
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
        "the database {database} was in use here, and is now missing or empty. Put it back, \
         restore a backup, or start afresh with `hexis -i {instance} reset`."
    )]
    LostDatabase { database: String, instance: InstanceName },
    #[error(
        "the API binds to loopback only, and {0} is not that. Try 127.0.0.1, with an ssh tunnel if you need it elsewhere."
    )]
    ExposedApi(SocketAddr),
    #[error(
        "cannot listen on {address} ({protocol}): {}. Pick another address with {flag}.",
        cause_of(source)
    )]
    Bind { address: SocketAddr, protocol: &'static str, flag: &'static str, source: io::Error },
}

fn holder_of(holder: &Option<Box<Running>>) -> String {
    match holder {
        Some(running) => format!("pid {}, listening on {}", running.pid, running.listen),
        None => "it is still starting".to_owned(),
    }
}

fn cause_of(error: &io::Error) -> String {
    match error.kind() {
        ErrorKind::AddrInUse => "the port is in use by another program".to_owned(),
        ErrorKind::AddrNotAvailable => "this machine has no such address".to_owned(),
        _ => error.to_string(),
    }
}
