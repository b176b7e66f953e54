//! Whether a database is the one that an instance expects.

use hexis_instance::{Database, Instance};
use hexis_store::{OpenFault, StoreError, inspect};

use crate::{Anchor, BackupError};

/// Fails if the gateway has used `database`, which is now empty, as when a disk is not mounted.
pub async fn require_database(instance: &Instance, database: &Database) -> Result<(), BackupError> {
    if Anchor::noted(instance, database)?.is_some() && inspect::schema(database).await? == 0 {
        let (database, instance) = (database.to_string(), instance.name().clone());
        return Err(BackupError::LostDatabase { database, instance });
    }
    Ok(())
}

/// Fails unless `database` is Hexis's or empty. The instance's own may also be damaged.
pub async fn may_replace(instance: &Instance, database: &Database) -> Result<(), BackupError> {
    let is_own = instance.is_embedded(database)
        || Anchor::noted(instance, database).is_ok_and(|head| head.is_some());
    match inspect::schema(database).await {
        Err(error @ StoreError::CannotOpen { cause: OpenFault::Foreign, .. }) => Err(error.into()),
        Err(error) if !is_own => Err(error.into()),
        _ => Ok(()),
    }
}
