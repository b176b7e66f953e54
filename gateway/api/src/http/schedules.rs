//! Scheduled tasks.

use axum::extract::{Path, Query, State};
use axum::http::StatusCode;
use axum::{Extension, Json};
use hexis_policy::flow::Marks;

use super::guard::Bearer;
use super::{Answer, ApiError, Shared, page};
use crate::model::{Erasure, NewSchedule, Page, Schedule, ScheduleQuery};

pub(super) async fn list(
    State(api): Shared,
    Query(asked): Query<ScheduleQuery>,
) -> Answer<Page<Schedule>> {
    let limit = page::limit(asked.limit);
    let found = api.mesh.store().schedules(asked.status, asked.cursor, limit + 1).await?;
    Ok(Json(page::cut(found.into_iter().map(Schedule::from).collect(), limit, |last| last.task.id)))
}

pub(super) async fn create(
    State(api): Shared,
    Extension(bearer): Extension<Bearer>,
    Json(new): Json<NewSchedule>,
) -> Answer<Schedule> {
    Ok(Json(api.brain.create_schedule(new, Some(&bearer.name), Marks::NONE).await?.into()))
}

pub(super) async fn delete(
    State(api): Shared,
    Path(id): Path<String>,
    Query(asked): Query<Erasure>,
) -> Result<StatusCode, ApiError> {
    let store = api.mesh.store();
    store.end_schedule(store.find_schedule(&id).await?.id, asked.force).await?;
    Ok(StatusCode::NO_CONTENT)
}
