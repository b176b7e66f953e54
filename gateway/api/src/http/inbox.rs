//! Messages and questions that wait for the user.

use axum::Json;
use axum::extract::{Path, Query, State};

use super::{Answer, Shared, page};
use crate::model::{InboxItem, InboxQuery, ItemAnswer, Page};

pub(super) async fn list(
    State(api): Shared,
    Query(asked): Query<InboxQuery>,
) -> Answer<Page<InboxItem>> {
    let limit = page::limit(asked.limit);
    let found = api.mesh.store().inbox(asked.all, asked.cursor, limit + 1).await?;
    Ok(Json(page::cut(found, limit, |last| last.id)))
}

pub(super) async fn answer(
    State(api): Shared,
    Path(id): Path<String>,
    Json(said): Json<ItemAnswer>,
) -> Answer<InboxItem> {
    Ok(Json(api.brain.close_item(&id, Some(&said.answer)).await?))
}

pub(super) async fn dismiss(State(api): Shared, Path(id): Path<String>) -> Answer<InboxItem> {
    Ok(Json(api.brain.close_item(&id, None).await?))
}
