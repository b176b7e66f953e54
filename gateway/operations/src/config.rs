//! The agent's settings and keys.

use hexis_brain::config::nodes_named;
use hexis_brain::provider;
use hexis_contract::api::{ChangeConfig, ListProblems, ProbeModel, ShowConfig, ShowSetting};
use hexis_contract::{
    ConfigChange, ConfigChanged, ConfigQuery, ErrorCode, Page, Paging, ProblemQuery,
};
use hexis_policy::scope::Scope;
use serde_json::Value;

use crate::{Access, OperationError, Result, Setup, page};

pub async fn show(
    setup: Access<Setup>,
    ShowConfig(ConfigQuery { reveal }): ShowConfig,
) -> Result<Value> {
    if reveal {
        setup.caller.require(Scope::Admin)?;
    }
    Ok(setup.files.load()?.show(!reveal))
}

pub async fn get(setup: Access<Setup>, ShowSetting(key): ShowSetting) -> Result<Value> {
    Ok(setup.files.load()?.get(&key)?)
}

pub async fn change(
    setup: Access<Setup>,
    ChangeConfig(ConfigChange { changes, was }): ChangeConfig,
) -> Result<ConfigChanged> {
    let borrowed: Vec<_> =
        changes.iter().map(|(key, value)| (key.as_str(), value.as_deref())).collect();
    for node in borrowed.iter().flat_map(nodes_named) {
        setup.require_node(node).await?;
    }
    setup.share().await;
    let editing = setup.editing.lock().await;
    for (key, seen) in &was {
        if setup.files.load()?.get(key).is_ok_and(|now| now != *seen) {
            let why = format!("somebody has changed {key} meanwhile, so nothing was saved");
            return Err(OperationError::new(ErrorCode::Changed, why));
        }
    }
    let removed = setup.files.apply(&borrowed)?;
    drop(editing);
    setup.share().await;
    if let Some(brain) = setup.brain()
        && changes.keys().any(|key| "heartbeat.enabled".starts_with(key.as_str()))
    {
        brain.end_beat_if_off().await?;
    }
    if let Some(parts) = &setup.running
        && changes.keys().any(|key| "memory.model".starts_with(key.as_str()))
    {
        parts.memories.search.catch_up();
    }
    let keys = hexis_text::join(changes.keys());
    tracing::info!("{} changed: {}", setup.caller.name, hexis_text::escape(&keys));
    Ok(ConfigChanged { removed })
}

/// The gateway's own view, since `env:NAME` is looked up in its environment.
pub async fn problems(
    setup: Access<Setup>,
    ListProblems(asked): ListProblems,
) -> Result<Page<String>> {
    let ProblemQuery { skills, limit, cursor } = asked;
    let mut problems =
        if skills { setup.files.shelf().problems() } else { hexis_brain::problems(&setup.files) };
    if let Some(brain) = setup.brain().filter(|_| !skills) {
        problems.extend(brain.notify_problems().await);
    }
    Ok(page::slice(problems, Paging { limit, cursor }))
}

pub async fn probe(setup: Access<Setup>, ProbeModel(): ProbeModel) -> Result {
    let config = setup.files.load()?;
    config.settings.llm.provider.ok_or(hexis_brain::config::ConfigError::NoProvider)?;
    provider::probe(&config).await.map_err(OperationError::upstream)?;
    Ok(())
}
