use axum::Json;
use axum::extract::State;
use hexis_protocol::VERSION;
use jiff::Timestamp;

use super::{Answer, Shared};
use crate::Running;
use crate::model::{ItemKind, Status};

pub(super) async fn show(State(api): Shared) -> Answer<Status> {
    let Running { pid, started_at, listen, api: address, url, database, fingerprint, .. } =
        api.running.clone();
    let store = api.mesh.store();
    let nodes = store.nodes().await?;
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
        nodes: nodes.len(),
        nodes_online: nodes.iter().filter(|node| api.mesh.is_online(node.id)).count(),
        pending_pairings: store.pairings(Timestamp::now()).await?.len(),
        running_jobs,
        pending_approvals: store.waiting_calls(Timestamp::now()).await?.len(),
        messages: store.count_open_items(ItemKind::Message).await?,
        questions: store.count_open_items(ItemKind::Question).await?,
        heartbeat: api.brain.heartbeat().await.ok(),
        queued_jobs,
        gateways: api.mesh.gateways(),
    }))
}
