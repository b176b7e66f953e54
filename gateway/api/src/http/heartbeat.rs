//! The heartbeat, and its log.

use axum::Json;
use axum::extract::{Query, State};
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};

use super::{Answer, ApiError, Shared, chat, page};
use crate::model::{Beat, BeatQuery, HeartbeatStatus, NewBeat, Page};

pub(super) async fn show(State(api): Shared) -> Answer<HeartbeatStatus> {
    Ok(Json(api.brain.heartbeat().await?))
}

pub(super) async fn list(State(api): Shared, Query(asked): Query<BeatQuery>) -> Answer<Page<Beat>> {
    let limit = page::limit(asked.limit);
    let found = api.mesh.store().beats(asked.ending, asked.cursor, limit + 1).await?;
    Ok(Json(page::cut(found, limit, |last| last.id)))
}

pub(super) async fn beat(
    State(api): Shared,
    Json(asked): Json<NewBeat>,
) -> Result<Response, ApiError> {
    Ok(api
        .brain
        .beat(asked.only_if_due)
        .await?
        .map_or(StatusCode::NO_CONTENT.into_response(), chat::lines))
}
