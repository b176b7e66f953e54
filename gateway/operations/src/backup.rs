//! The database as a whole.

use futures_util::{StreamExt, stream};
use hexis_archive::Encryption;
use hexis_contract::BackupQuery;
use hexis_contract::api::{CheckDatabase, TakeBackup};
use hexis_contract::endpoint::{Bytes, Media as _};
use hexis_store::inspect;

use crate::{Access, Download, OperationError, Result, Setup};

pub async fn download(
    setup: Access<Setup>,
    TakeBackup(BackupQuery { plain }): TakeBackup,
) -> Result<Download> {
    let recipient = if plain { None } else { setup.files.load()?.settings.backup.recipient };
    // A full disk is no reason to refuse a backup.
    if let Some(mesh) = setup.mesh() {
        let _ = mesh.note_presence().await;
    }
    let mut pieces = hexis_backup::stream(setup.instance.clone(), setup.settings()?);
    // Once the answer has begun, a failure can only cut it short.
    let first = pieces.recv().await.transpose().map_err(OperationError::unavailable)?;
    tracing::info!("{} takes a backup", setup.caller.name);
    let media_type = recipient.is_some().then_some(Bytes::TYPE);
    let (first, mut pieces) = match recipient {
        Some(recipient) => {
            (None, hexis_backup::encrypt(Encryption::Recipient(recipient), first, pieces))
        }
        None => (first, pieces),
    };
    let rest = stream::poll_fn(move |context| pieces.poll_recv(context));
    let all = stream::iter(first.map(Ok)).chain(rest).inspect(|piece| {
        if let Err(error) = piece {
            tracing::error!("The backup failed: {error}");
        }
    });
    Ok(Download { media_type, ..Download::of(all) })
}

pub async fn check_database(setup: Access<Setup>, CheckDatabase(): CheckDatabase) -> Result {
    Ok(inspect::check(&setup.database()?).await?)
}
