//! The database as a whole.

use axum::Extension;
use axum::body::Body;
use axum::extract::{Query, State};
use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};
use futures_util::{StreamExt, stream};

use super::guard::Bearer;
use super::{ApiError, Shared};
use crate::backup::{self, Encryption};
use crate::model::BackupQuery;

pub(super) async fn download(
    State(api): Shared,
    Extension(bearer): Extension<Bearer>,
    Query(BackupQuery { plain }): Query<BackupQuery>,
) -> Result<Response, ApiError> {
    let recipient = if plain { None } else { api.brain.files().load()?.settings.backup.recipient };
    // A full disk is no reason to refuse a backup.
    let _ = api.mesh.note_presence().await;
    let mut pieces = backup::stream(api.instance.clone(), api.settings.clone());
    // Once the answer has begun, a failure can only cut it short.
    let first = pieces.recv().await.transpose().map_err(ApiError::unavailable)?;
    tracing::info!("{} takes a backup", bearer.name);
    let kind = if recipient.is_some() { "application/octet-stream" } else { "application/gzip" };
    let (first, mut pieces) = match recipient {
        Some(recipient) => (None, Encryption::Recipient(recipient).stream(first, pieces)),
        None => (first, pieces),
    };
    let rest = stream::poll_fn(move |context| pieces.poll_recv(context));
    let all = stream::iter(first.map(Ok)).chain(rest).inspect(|piece| {
        if let Err(error) = piece {
            tracing::error!("The backup failed: {error}");
        }
    });
    Ok(([(header::CONTENT_TYPE, kind)], Body::from_stream(all)).into_response())
}

pub(super) async fn check_database(State(api): Shared) -> Result<StatusCode, ApiError> {
    api.instance.database(&api.settings).map_err(ApiError::unavailable)?.check().await?;
    Ok(StatusCode::NO_CONTENT)
}
