//! Nodes, pairing requests and invites.

use axum::Json;
use axum::extract::{Path, State};
use hexis_policy::pairing::{DEFAULT_INVITE_LIFETIME, MAX_INVITE_LIFETIME};
use hexis_protocol::{Capability, JoinUrl, text};
use hexis_store as store;
use jiff::Timestamp;

use super::{Answer, Api, ApiError, Shared, seconds};
use crate::model::{
    Approval, Denial, Invite, NewInvite, Node, Page, Pairing, Rename, Retag, Revoke,
};

pub(super) async fn list(State(api): Shared) -> Answer<Page<Node>> {
    Ok(Json(api.mesh.store().nodes().await?.into_iter().map(|node| api.node(node)).collect()))
}

pub(super) async fn show(State(api): Shared, Path(node): Path<String>) -> Answer<Node> {
    Ok(Json(api.node(api.mesh.store().find_node(&node).await?)))
}

pub(super) async fn rename(
    State(api): Shared,
    Path(node): Path<String>,
    Json(to): Json<Rename>,
) -> Answer<Node> {
    Ok(Json(api.node(api.mesh.rename(&node, &to.name).await?)))
}

pub(super) async fn tag(
    State(api): Shared,
    Path(node): Path<String>,
    Json(Retag { add, remove }): Json<Retag>,
) -> Answer<Node> {
    let store = api.mesh.store();
    let id = store.find_node(&node).await?.id;
    Ok(Json(api.node(store.tag_node(id, &add, &remove, Timestamp::now()).await?)))
}

pub(super) async fn revoke(
    State(api): Shared,
    Path(node): Path<String>,
    Json(why): Json<Revoke>,
) -> Answer<Node> {
    Ok(Json(api.node(api.mesh.revoke(&node, why.reason.as_ref()).await?)))
}

pub(super) async fn pairings(State(api): Shared) -> Answer<Page<Pairing>> {
    let waiting = api.mesh.store().pairings(Timestamp::now()).await?;
    Ok(Json(waiting.into_iter().map(|pairing| api.pairing(pairing)).collect()))
}

pub(super) async fn approve(
    State(api): Shared,
    Path(request): Path<String>,
    Json(Approval { name, note }): Json<Approval>,
) -> Answer<Pairing> {
    Ok(Json(api.pairing(api.mesh.approve(&request, name.as_ref(), note.as_ref()).await?)))
}

pub(super) async fn deny(
    State(api): Shared,
    Path(request): Path<String>,
    Json(Denial { note }): Json<Denial>,
) -> Answer<Pairing> {
    Ok(Json(api.pairing(api.mesh.deny(&request, note.as_ref()).await?)))
}

pub(super) async fn invite(State(api): Shared, Json(asked): Json<NewInvite>) -> Answer<Invite> {
    let lifetime = seconds(asked.expires_seconds, DEFAULT_INVITE_LIFETIME)?;
    if lifetime.is_zero() || lifetime > MAX_INVITE_LIFETIME {
        let days = MAX_INVITE_LIFETIME.as_secs() / 86400;
        return Err(ApiError::invalid(format!(
            "an invite lasts more than 0 and at most {days} days"
        )));
    }
    let mut capabilities = asked.capabilities;
    if let Some(odd) = capabilities
        .iter()
        .find(|name| !Capability::KNOWN.contains(&name.as_str()) && name.mcp_server().is_none())
    {
        let known = text::join(Capability::KNOWN);
        return Err(ApiError::invalid(format!(
            "there is no capability {odd}. There are: {known}, mcp.NAME."
        )));
    }
    if capabilities.is_empty() {
        capabilities.insert(Capability::system_run());
    }
    let now = Timestamp::now();
    let invite = api.mesh.store().create_invite(capabilities, now + lifetime, now).await?;
    let url = JoinUrl { invite: Some(invite.secret), ..api.url.clone() }.to_string();
    Ok(Json(Invite { url, capabilities: invite.capabilities, expires_at: invite.expires_at }))
}

impl Api {
    fn node(&self, node: store::Node) -> Node {
        let online = self.mesh.is_online(node.id);
        Node::new(node, online)
    }

    fn pairing(&self, pairing: store::Pairing) -> Pairing {
        let connected = self.mesh.is_connected(pairing.node_id);
        Pairing::new(pairing, connected)
    }
}
