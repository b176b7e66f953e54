//! Listing, searching, adding and forgetting memories.

use axum::Json;
use axum::extract::{Path, Query, State};
use axum::http::StatusCode;
use hexis_memory::{self as memory, Kind, Memory, MemoryError, Origin, Recall};
use hexis_policy::flow::Marks;

use super::{Answer, ApiError, Shared, page};
use crate::model::{MemoryQuery, NewMemory, Page, RecallQuery, Recalled};

const DEFAULT_FOUND: usize = 10;
const DEFAULT_IMPORTANCE: f64 = 0.5;

pub(super) async fn list(
    State(api): Shared,
    Query(query): Query<MemoryQuery>,
) -> Answer<Page<Memory>> {
    let limit = page::limit(query.limit);
    let items = api.mesh.store().memories(query.kind, query.cursor, limit + 1).await?;
    Ok(Json(page::cut(items, limit, |memory| memory.seq)))
}

/// A POST, since a query may be longer than a URL.
pub(super) async fn recall(State(api): Shared, Json(asked): Json<RecallQuery>) -> Answer<Recalled> {
    let limit = asked.limit.unwrap_or(DEFAULT_FOUND);
    let Recall { found, notice } = api.memories.recall(&asked.query, asked.kind, limit).await?;
    Ok(Json(Recalled { items: found, notice }))
}

pub(super) async fn add(State(api): Shared, Json(asked): Json<NewMemory>) -> Answer<Memory> {
    let new = memory::NewMemory {
        content: asked.content,
        kind: asked.kind.unwrap_or(Kind::Semantic),
        importance: asked.importance.unwrap_or(DEFAULT_IMPORTANCE),
        source: asked.source.unwrap_or_else(|| "api".to_owned()),
        marks: Marks { private: asked.private, foreign: false },
    };
    Ok(Json(api.memories.remember(new).await?))
}

pub(super) async fn forget(State(api): Shared, Path(id): Path<String>) -> Answer<Memory> {
    Ok(Json(api.brain.forget(&id).await?))
}

pub(super) async fn pull(State(api): Shared) -> Result<StatusCode, ApiError> {
    let pull = move || {
        let model = api.memories.model();
        if model.is_intact() { Ok(()) } else { model.pull(&Origin::hub(), &|_| ()) }
    };
    tokio::task::spawn_blocking(pull)
        .await
        .map_err(ApiError::unavailable)?
        .map_err(ApiError::upstream)?;
    Ok(StatusCode::NO_CONTENT)
}

impl From<MemoryError> for ApiError {
    fn from(error: MemoryError) -> Self {
        use MemoryError::*;
        match error {
            Store(error) => error.into(),
            Empty | TooLong(_) | Importance(_) => Self::invalid(error),
        }
    }
}
