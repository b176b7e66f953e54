//! The tools, calling one by hand, and the record of calls.

use axum::extract::{Path, Query, State};
use axum::response::Response;
use axum::{Extension, Json};
use hexis_brain::ByHand;
use hexis_brain::tool::ToolInfo;
use hexis_policy::gate::Context;
use hexis_policy::scope::Scope;
use hexis_store::ToolCall;
use uuid::Uuid;

use super::guard::Bearer;
use super::{Answer, ApiError, Shared, chat, page};
use crate::model::{NewCall, Page, Paging};

pub(super) async fn list(
    State(api): Shared,
    Query(asked): Query<Paging<u32>>,
) -> Answer<Page<ToolInfo>> {
    let config = api.brain.files().load()?;
    Ok(page::slice(api.brain.catalogue(&config).await, asked))
}

pub(super) async fn show(State(api): Shared, Path(tool): Path<String>) -> Answer<ToolInfo> {
    let config = api.brain.files().load()?;
    Ok(Json(api.brain.describe_tool(&config, &tool).await?))
}

pub(super) async fn call(
    State(api): Shared,
    Extension(bearer): Extension<Bearer>,
    Path(tool): Path<String>,
    Json(NewCall { arguments, context, approved }): Json<NewCall>,
) -> Result<Response, ApiError> {
    if approved {
        bearer.require(Scope::Admin)?;
    }
    let (context, caller) = (context.unwrap_or(Context::Chat), bearer.name);
    Ok(chat::lines(api.brain.call_by_hand(ByHand { tool, arguments, context, caller, approved })))
}

pub(super) async fn calls(
    State(api): Shared,
    Query(asked): Query<Paging<Uuid>>,
) -> Answer<Page<ToolCall>> {
    let limit = page::limit(asked.limit);
    let found = api.mesh.store().calls(asked.cursor, limit + 1).await?;
    Ok(Json(page::cut(found, limit, |last| last.id)))
}
