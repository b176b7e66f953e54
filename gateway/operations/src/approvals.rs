//! Approvals and standing grants.

use hexis_brain::Reach;
use hexis_contract::api::{
    ApproveCall, CreateGrant, DenyCall, ListApprovals, ListGrants, RevokeGrant,
};
use hexis_contract::{CallApproval, CallDenial, Grant, NewGrant, Page, ToolCall};
use hexis_policy::flow::Destination;
use hexis_policy::gate::{Context, DEFAULT_GRANT_LIFETIME};
use hexis_protocol::capability::Rule;
use hexis_store::StoredGrant;
use jiff::Timestamp;

use crate::time::seconds;
use crate::{Access, Gateway, OperationError, Result, page};

pub async fn list(gateway: Access, ListApprovals(asked): ListApprovals) -> Result<Page<ToolCall>> {
    Ok(page::slice(gateway.store.waiting_calls(Timestamp::now()).await?, asked))
}

pub async fn approve(
    gateway: Access,
    ApproveCall(id, CallApproval { always }): ApproveCall,
) -> Result<ToolCall> {
    Ok(match always {
        true => gateway.brain.approve_always(&id, &gateway.caller.name).await?,
        false => gateway.brain.approve(&id, &gateway.caller.name).await?,
    })
}

pub async fn deny(
    gateway: Access,
    DenyCall(id, CallDenial { note }): DenyCall,
) -> Result<ToolCall> {
    Ok(gateway.brain.deny(&id, &gateway.caller.name, note.as_ref()).await?)
}

pub async fn grants(gateway: Access, ListGrants(asked): ListGrants) -> Result<Page<Grant>> {
    let (store, now) = (&gateway.store, Timestamp::now());
    let mut grants = Vec::new();
    for stored in store.grants(now).await? {
        let (redefined, grant) =
            (gateway.brain.is_redefined(&stored.grant).await, describe(&gateway, stored).await?);
        grants.push(Grant { outdated: grant.outdated || redefined, ..grant });
    }
    Ok(page::slice(grants, asked))
}

pub async fn grant(gateway: Access, CreateGrant(asked): CreateGrant) -> Result<Grant> {
    let NewGrant { tool, node, action, alias, host, mut contexts, expires_seconds } = asked;
    if node.is_none() && (action.is_some() || alias.is_some()) {
        return Err(OperationError::invalid("a grant for an alias or an action needs a node"));
    }
    let reach = node.map(|node| Reach { node, action, alias });
    if contexts.is_empty() {
        contexts.insert(Context::Chat);
    }
    let lifetime = seconds(expires_seconds, DEFAULT_GRANT_LIFETIME)?;
    let destination =
        host.as_deref().map(Destination::host).transpose().map_err(OperationError::invalid)?;
    let new = hexis_brain::NewGrant { tool, reach, destination, contexts, lifetime };
    let stored = gateway.brain.grant(new, &gateway.caller.name).await?;
    describe(&gateway, stored).await
}

pub async fn revoke(gateway: Access, RevokeGrant(id): RevokeGrant) -> Result {
    gateway.store.revoke_grant(&id, Timestamp::now()).await?;
    gateway.note_revoked().await;
    Ok(())
}

async fn describe(
    gateway: &Gateway,
    StoredGrant { id, grant, created_by, created_at }: StoredGrant,
) -> Result<Grant> {
    let target = grant.target.as_ref();
    let node = match target {
        Some(target) => Some(gateway.store.lookup_node(&target.node_id.to_string()).await?),
        None => None,
    };
    let node = node.as_ref().filter(|node| node.revocation.is_none());
    let rule = target.zip(node).and_then(|(target, node)| {
        let mut rules = node.offer.aliases.iter();
        rules
            .find(|rule| rule.name.as_str() == target.command && rule.rule_hash == target.rule_hash)
    });
    let has_rule = target.is_some_and(|target| target.capability.rule() == Some(Rule::Aliases));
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
