use hexis_archive::ArchiveError;
use hexis_files::FileError;
use hexis_instance::InstanceError;
use hexis_protocol::InstanceName;
use hexis_store::StoreError;

#[derive(Debug, thiserror::Error)]
pub enum BackupError {
    #[error(transparent)]
    File(#[from] FileError),
    #[error(transparent)]
    Instance(#[from] InstanceError),
    #[error(transparent)]
    Archive(#[from] ArchiveError),
    #[error(transparent)]
    Store(#[from] StoreError),
    #[error(transparent)]
    Config(#[from] hexis_brain::config::ConfigError),
    #[error("interrupted, so nothing was changed")]
    Interrupted,
    #[error("no gateway has run in this instance, so there is nothing to copy")]
    NothingToBackUp,
    #[error(
        "the database {database} was in use here, and is now missing or empty. Put it back, \
         restore a backup, or start afresh with `hexis -i {instance} reset`."
    )]
    LostDatabase { database: String, instance: InstanceName },
}
