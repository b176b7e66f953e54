//! Goals.

use axum::extract::{Path, Query, State};
use axum::{Extension, Json};
use hexis_policy::flow::Marks;

use super::guard::Bearer;
use super::{Answer, Shared, page};
use crate::model::{Goal, GoalQuery, GoalUpdate, NewGoal, Page};

pub(super) async fn list(State(api): Shared, Query(asked): Query<GoalQuery>) -> Answer<Page<Goal>> {
    let (limit, skip) = (page::limit(asked.limit), asked.cursor.unwrap_or(0));
    let found = api.mesh.store().goals(asked.priority.as_slice(), skip, limit + 1).await?;
    Ok(Json(page::cut(found, limit, |_| skip.saturating_add(limit))))
}

pub(super) async fn show(State(api): Shared, Path(id): Path<String>) -> Answer<Goal> {
    Ok(Json(api.mesh.store().find_goal(&id).await?))
}

pub(super) async fn create(
    State(api): Shared,
    Extension(bearer): Extension<Bearer>,
    Json(new): Json<NewGoal>,
) -> Answer<Goal> {
    Ok(Json(api.brain.create_goal(new, &bearer.name, Marks::NONE).await?))
}

pub(super) async fn change(
    State(api): Shared,
    Extension(bearer): Extension<Bearer>,
    Path(id): Path<String>,
    Json(GoalUpdate { priority, reason }): Json<GoalUpdate>,
) -> Answer<Goal> {
    Ok(Json(api.brain.change_goal(&id, priority, reason, &bearer.name, Marks::NONE).await?))
}
