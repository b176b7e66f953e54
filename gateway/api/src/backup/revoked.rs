//! What this instance has revoked, noted outside its database, since a restore often follows the
//! loss of that.

use std::convert::Infallible;
use std::path::PathBuf;
use std::sync::{Mutex, PoisonError};

use hexis_files::{self as files, FileError};
use hexis_mesh::Mesh;
use hexis_store::{Revoked, Store};

use crate::{GatewayError, Instance};

/// Two revocations at once must both be noted.
static ADDING: Mutex<()> = Mutex::new(());

/// A failure, as on a full disk, stops no revocation. The gateway tries again each minute.
pub(crate) async fn note(store: &Store, instance: &Instance) {
    let noted = async { Ok::<_, GatewayError>(add(instance, store.revoked().await?)?) };
    if let Err(error) = noted.await {
        tracing::warn!("Cannot note what is revoked: {error}");
    }
}

/// The note is still whole if only the database has gone back in time.
pub(crate) async fn uphold(mesh: &Mesh, instance: &Instance) -> Infallible {
    loop {
        mesh.rolled_back().await;
        let upheld = async {
            Ok::<_, GatewayError>(mesh.revoke_again(&add(instance, Revoked::new())?).await?)
        };
        if let Err(error) = upheld.await {
            tracing::warn!("Cannot revoke again what was revoked: {error}");
        }
    }
}

/// Returns all that is noted.
pub(super) fn add(instance: &Instance, more: Revoked) -> Result<Revoked, FileError> {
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
