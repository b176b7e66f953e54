//! What this instance has revoked, noted outside its database, since a restore often follows the
//! loss of that.

use std::path::PathBuf;
use std::sync::{Mutex, PoisonError};

use hexis_files::{self as files, FileError};
use hexis_instance::Instance;
use hexis_store::{Revoked, Store};

use crate::BackupError;

/// Two revocations at once must both be noted.
static ADDING: Mutex<()> = Mutex::new(());

/// A failure, as on a full disk, stops no revocation. The gateway tries again each minute.
pub async fn note(store: &Store, instance: &Instance) {
    let noted = async { Ok::<_, BackupError>(add(instance, store.revoked().await?)?) };
    if let Err(error) = noted.await {
        tracing::warn!("Cannot note what is revoked: {error}");
    }
}

/// Returns all that is noted.
pub fn add(instance: &Instance, more: Revoked) -> Result<Revoked, FileError> {
    let _alone = ADDING.lock().unwrap_or_else(PoisonError::into_inner);
    let noted = files::read(&path(instance))?.unwrap_or_default();
    let mut all: Revoked = noted.split_whitespace().map(str::to_owned).collect();
    if !more.is_subset(&all) {
        all.extend(more);
        let lines: String = all.iter().flat_map(|id| [id, "\n"]).collect();
        files::replace(&path(instance), lines.as_bytes())?;
    }
    Ok(all)
}

fn path(instance: &Instance) -> PathBuf {
    instance.folder().join("revoked")
}
