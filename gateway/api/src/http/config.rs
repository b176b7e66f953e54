//! The agent's settings and keys.

use axum::extract::{Path, Query, State};
use axum::http::StatusCode;
use axum::{Extension, Json};
use hexis_brain::config::nodes_named;
use hexis_brain::provider;
use hexis_policy::scope::Scope;
use serde_json::Value;

use super::guard::Bearer;
use super::{Answer, ApiError, Shared, page};
use crate::model::{ConfigChange, ConfigChanged, ConfigQuery, Page, Paging};

pub(super) async fn show(
    State(api): Shared,
    Extension(bearer): Extension<Bearer>,
    Query(ConfigQuery { reveal }): Query<ConfigQuery>,
) -> Answer<Value> {
    if reveal {
        bearer.require(Scope::Admin)?;
    }
    Ok(Json(api.brain.files().load()?.show(!reveal)))
}

pub(super) async fn get(State(api): Shared, Path(key): Path<String>) -> Answer<Value> {
    Ok(Json(api.brain.files().load()?.get(&key)?))
}

pub(super) async fn change(
    State(api): Shared,
    Extension(bearer): Extension<Bearer>,
    Json(ConfigChange { changes }): Json<ConfigChange>,
) -> Answer<ConfigChanged> {
    let borrowed: Vec<_> =
        changes.iter().map(|(key, value)| (key.as_str(), value.as_deref())).collect();
    for node in borrowed.iter().flat_map(nodes_named) {
        api.mesh.store().find_node(node).await?;
    }
    let removed = api.brain.files().apply(&borrowed)?;
    if changes.keys().any(|key| "heartbeat.enabled".starts_with(key.as_str())) {
        api.brain.end_beat_if_off().await?;
    }
    let keys = hexis_text::join(changes.keys());
    tracing::info!("{} changed: {}", bearer.name, hexis_text::escape(&keys));
    Ok(Json(ConfigChanged { removed }))
}

/// The gateway's own view, since `env:NAME` is looked up in its environment.
pub(super) async fn problems(
    State(api): Shared,
    Query(asked): Query<Paging<u32>>,
) -> Json<Page<String>> {
    page::slice(
        api.brain.files().problems().into_iter().chain(api.brain.notify_problems().await),
        asked,
    )
}

pub(super) async fn probe(State(api): Shared) -> Result<StatusCode, ApiError> {
    let config = api.brain.files().load()?;
    config.settings.llm.provider.ok_or(hexis_brain::config::ConfigError::NoProvider)?;
    provider::probe(&config).await.map_err(ApiError::upstream)?;
    Ok(StatusCode::NO_CONTENT)
}
