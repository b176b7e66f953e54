//! Approvals and standing grants.

use axum::extract::{Path, Query, State};
use axum::http::StatusCode;
use axum::{Extension, Json};
use hexis_brain::Reach;
use hexis_policy::flow::Destination;
use hexis_policy::gate::{Context, DEFAULT_GRANT_LIFETIME};
use hexis_protocol::Capability;
use hexis_store::{StoredGrant, ToolCall};
use jiff::Timestamp;

use super::guard::Bearer;
use super::{Answer, Api, ApiError, Shared, page, seconds};
use crate::backup::revoked;
use crate::model::{CallApproval, CallDenial, Grant, NewGrant, Page, Paging};

pub(super) async fn list(
    State(api): Shared,
    Query(asked): Query<Paging<u32>>,
) -> Answer<Page<ToolCall>> {
    Ok(page::slice(api.mesh.store().waiting_calls(Timestamp::now()).await?, asked))
}

pub(super) async fn approve(
    State(api): Shared,
    Extension(bearer): Extension<Bearer>,
    Path(id): Path<String>,
    Json(CallApproval { always }): Json<CallApproval>,
) -> Answer<ToolCall> {
    Ok(Json(match always {
        true => api.brain.approve_always(&id, &bearer.name).await?,
        false => api.brain.approve(&id, &bearer.name).await?,
    }))
}

pub(super) async fn deny(
    State(api): Shared,
    Extension(bearer): Extension<Bearer>,
    Path(id): Path<String>,
    Json(CallDenial { note }): Json<CallDenial>,
) -> Answer<ToolCall> {
    Ok(Json(api.brain.deny(&id, &bearer.name, note.as_ref()).await?))
}

pub(super) async fn grants(
    State(api): Shared,
    Query(asked): Query<Paging<u32>>,
) -> Answer<Page<Grant>> {
    let (store, now) = (api.mesh.store(), Timestamp::now());
    let mut grants = Vec::new();
    for stored in store.grants(now).await? {
        let (redefined, grant) =
            (api.brain.is_redefined(&stored.grant).await, describe(&api, stored).await?);
        grants.push(Grant { outdated: grant.outdated || redefined, ..grant });
    }
    Ok(page::slice(grants, asked))
}

pub(super) async fn grant(
    State(api): Shared,
    Extension(bearer): Extension<Bearer>,
    Json(asked): Json<NewGrant>,
) -> Answer<Grant> {
    let NewGrant { tool, node, action, alias, host, mut contexts, expires_seconds } = asked;
    if node.is_none() && (action.is_some() || alias.is_some()) {
        return Err(ApiError::invalid("a grant for an alias or an action takes --node NODE"));
    }
    let reach = node.map(|node| Reach { node, action, alias });
    if contexts.is_empty() {
        contexts.insert(Context::Chat);
    }
    let lifetime = seconds(expires_seconds, DEFAULT_GRANT_LIFETIME)?;
    let destination =
        host.as_deref().map(Destination::host).transpose().map_err(ApiError::invalid)?;
    let new = hexis_brain::NewGrant { tool, reach, destination, contexts, lifetime };
    let stored = api.brain.grant(new, &bearer.name).await?;
    Ok(Json(describe(&api, stored).await?))
}

pub(super) async fn revoke(
    State(api): Shared,
    Path(id): Path<String>,
) -> Result<StatusCode, ApiError> {
    api.mesh.store().revoke_grant(&id, Timestamp::now()).await?;
    revoked::note(api.mesh.store(), &api.instance).await;
    Ok(StatusCode::NO_CONTENT)
}

async fn describe(
    api: &Api,
    StoredGrant { id, grant, created_by, created_at }: StoredGrant,
) -> Result<Grant, ApiError> {
    let target = grant.target.as_ref();
    let node = match target {
        Some(target) => Some(api.mesh.store().lookup_node(&target.node_id.to_string()).await?),
        None => None,
    };
    let node = node.as_ref().filter(|node| node.revocation.is_none());
    let rule = target.zip(node).and_then(|(target, node)| {
        let mut rules = node.offer.aliases.iter();
        rules
            .find(|rule| rule.name.as_str() == target.command && rule.rule_hash == target.rule_hash)
    });
    let has_rule =
        target.is_some_and(|target| target.capability.as_str() == Capability::SYSTEM_RUN);
    Ok(Grant {
        id,
        node_id: target.map(|target| target.node_id),
        node: node.map(|node| node.name.clone()),
        action: target.map(|target| target.capability.clone()),
        command: target.map(|target| target.command.clone()),
        argv: rule.map(|rule| rule.argv.clone()),
        outdated: (target.is_some() && node.is_none()) || (has_rule && rule.is_none()),
        tool: grant.tool,
        destination: grant.destination,
        contexts: grant.contexts,
        created_by,
        created_at,
        expires_at: grant.expires_at,
    })
}
