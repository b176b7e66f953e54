//! The gateway's MCP servers.

use axum::Json;
use axum::extract::{Path, Query, State};
use axum::http::StatusCode;
use hexis_brain::tool::ToolInfo;
use hexis_protocol::ServerName;

use super::{Answer, ApiError, Shared, page};
use crate::model::{NewServer, Page, Paging, Server};

pub(super) async fn list(
    State(api): Shared,
    Query(asked): Query<Paging<u32>>,
) -> Answer<Page<Server>> {
    Ok(page::slice(Server::all(api.brain.files().load()?), asked))
}

pub(super) async fn tools(
    State(api): Shared,
    Path(server): Path<String>,
    Query(asked): Query<Paging<u32>>,
) -> Answer<Page<ToolInfo>> {
    Ok(page::slice(api.brain.tools_of(&api.brain.files().load()?, &server).await?, asked))
}

pub(super) async fn add(
    State(api): Shared,
    Json(new): Json<NewServer>,
) -> Result<StatusCode, ApiError> {
    api.brain.files().add_server(&new.name, new.server, new.replace)?;
    api.brain.tend_servers();
    Ok(StatusCode::NO_CONTENT)
}

pub(super) async fn remove(
    State(api): Shared,
    Path(name): Path<ServerName>,
) -> Result<StatusCode, ApiError> {
    api.brain.files().remove_server(&name)?;
    api.brain.tend_servers();
    Ok(StatusCode::NO_CONTENT)
}

pub(super) async fn reload(State(api): Shared) -> StatusCode {
    api.brain.tend_servers();
    StatusCode::NO_CONTENT
}
