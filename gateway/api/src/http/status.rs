//! What the gateway says of itself.

use axum::Json;
use axum::extract::{Query, State};
use hexis_protocol::VERSION;
use jiff::Timestamp;

use super::{Answer, Shared};
use crate::Running;
use crate::model::{ItemKind, LogLines, LogQuery, Status};

pub(super) async fn show(State(api): Shared) -> Answer<Status> {
    let Running { pid, started_at, listen, api: address, url, database, fingerprint, .. } =
        api.running.clone();
    let store = api.mesh.store();
    let (queued_jobs, running_jobs) = store.count_open_jobs().await?;
    Ok(Json(Status {
        version: VERSION.to_owned(),
        pid,
        started_at,
        fingerprint,
        url,
        listen,
        api: address,
        database,
        nodes: store.count_nodes().await?,
        nodes_online: api.mesh.count_online(),
        pending_pairings: store.pairings(Timestamp::now()).await?.len(),
        running_jobs,
        pending_approvals: store.waiting_calls(Timestamp::now()).await?.len(),
        messages: store.count_open_items(ItemKind::Message).await?,
        questions: store.count_open_items(ItemKind::Question).await?,
        pending_questions: api.brain.questions().len(),
        heartbeat: api.brain.heartbeat().await.ok(),
        queued_jobs,
        gateways: api.mesh.gateways(),
    }))
}

pub(super) async fn log(State(api): Shared, Query(asked): Query<LogQuery>) -> Answer<LogLines> {
    Ok(Json(hexis_files::read_log(
        &api.instance.log_path(),
        asked.from,
        asked.lines.unwrap_or(usize::MAX),
    )?))
}

pub(super) async fn openapi() -> Json<serde_json::Value> {
    Json(super::document())
}
