//! What the gateway says of itself.

use hexis_contract::api::{ReadLog, ShowStatus};
use hexis_contract::{ItemKind, LogLines, Status};
use hexis_instance::Running;
use hexis_protocol::VERSION;
use jiff::Timestamp;

use crate::{Access, Result};

pub async fn show(gateway: Access, ShowStatus(): ShowStatus) -> Result<Status> {
    let Running {
        pid, started_at, listen, no_tcp, api: address, url, database, fingerprint, ..
    } = gateway.running.clone();
    let store = &gateway.store;
    let (queued_jobs, running_jobs) = store.count_open_jobs().await?;
    Ok(Status {
        version: VERSION.to_owned(),
        pid,
        started_at,
        fingerprint,
        url,
        listen,
        no_tcp,
        api: address,
        database,
        nodes: store.count_nodes().await?,
        nodes_online: gateway.mesh.count_online(),
        pending_pairings: store.pairings(Timestamp::now()).await?.len(),
        running_jobs,
        pending_approvals: store.waiting_calls(Timestamp::now()).await?.len(),
        messages: store.count_open_items(ItemKind::Message).await?,
        questions: store.count_open_items(ItemKind::Question).await?,
        pending_questions: gateway.brain.services.questions.all().len(),
        heartbeat: gateway.brain.heartbeat().await.ok(),
        queued_jobs,
        gateways: gateway.mesh.gateways(),
    })
}

pub async fn log(gateway: Access, ReadLog(asked): ReadLog) -> Result<LogLines> {
    let (log, most) = (gateway.setup.instance.log_path(), asked.lines.unwrap_or(usize::MAX));
    let (lines, end) = hexis_files::read_log(&log, asked.from, most)?;
    Ok(LogLines { lines, end })
}
