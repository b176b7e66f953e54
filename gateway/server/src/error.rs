use std::io;
use std::net::SocketAddr;

use hexis_backup::BackupError;
use hexis_files::FileError;
use hexis_instance::InstanceError;
use hexis_instance::task::{Cause, TaskError};
use hexis_mesh::StartError;
use hexis_protocol::Invalid;
use hexis_store::{OpenFault, StoreError};

/// Why the gateway cannot start, or do a task.
#[derive(Debug, thiserror::Error)]
pub(crate) enum ServerError {
    #[error(transparent)]
    Io(#[from] io::Error),
    #[error(transparent)]
    File(#[from] FileError),
    #[error(transparent)]
    Invalid(#[from] Invalid),
    #[error(transparent)]
    Instance(#[from] InstanceError),
    #[error("{0}{advice}", advice = advice_on(.0))]
    Store(#[from] StoreError),
    #[error(transparent)]
    Backup(BackupError),
    #[error(transparent)]
    Mesh(#[from] StartError),
    #[error("{0}")]
    Model(String),
    #[error(
        "cannot listen on {address} ({protocol}): {}. Pick another address with {flag}.",
        cause_of(source)
    )]
    Bind { address: SocketAddr, protocol: &'static str, flag: &'static str, source: io::Error },
}

impl From<BackupError> for ServerError {
    fn from(error: BackupError) -> Self {
        match error {
            BackupError::Store(error) => Self::Store(error),
            other => Self::Backup(other),
        }
    }
}

impl From<ServerError> for TaskError {
    fn from(error: ServerError) -> Self {
        let cause = match &error {
            ServerError::Backup(BackupError::LostDatabase { .. }) => Cause::DatabaseLost,
            ServerError::Store(StoreError::CannotOpen { cause: OpenFault::Misnamed, .. }) => {
                Cause::DatabaseMisnamed
            }
            _ => Cause::Other,
        };
        Self { cause, message: error.to_string() }
    }
}

fn advice_on(error: &StoreError) -> &'static str {
    match error {
        StoreError::CannotOpen { .. } => ". Check it, or name another with --database.",
        _ => "",
    }
}

pub(crate) fn cause_of(error: &io::Error) -> String {
    match error.kind() {
        io::ErrorKind::AddrInUse => "the port is in use by another program".to_owned(),
        io::ErrorKind::AddrNotAvailable => "this machine has no such address".to_owned(),
        _ => error.to_string(),
    }
}
