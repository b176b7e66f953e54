//! Nodes, pairing requests and invites.

use axum::Json;
use axum::extract::{Path, Query, State};
use hexis_protocol::{Capability, JoinUrl};
use hexis_store as store;
use hexis_text as text;
use jiff::Timestamp;

use super::{Answer, Api, ApiError, Shared, invite_expiry, page};
use crate::backup::revoked;
use crate::model::{
    Approval, Denial, Invite, NewInvite, Node, NodeQuery, Page, Paging, Pairing, Rename, Retag,
    Revoke,
};

pub(super) async fn list(State(api): Shared, Query(asked): Query<NodeQuery>) -> Answer<Page<Node>> {
    let limit = page::limit(asked.limit);
    let (search, after) = (asked.search.unwrap_or_default(), asked.cursor.unwrap_or_default());
    let found = api.mesh.store().page_of_nodes(&search, &after, limit + 1).await?;
    Ok(Json(page::cut(found.into_iter().map(|node| api.node(node)).collect(), limit, |last| {
        last.name.folded()
    })))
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
    let node = api.mesh.revoke(&node, why.reason.as_ref()).await?;
    revoked::note(api.mesh.store(), &api.instance).await;
    Ok(Json(api.node(node)))
}

pub(super) async fn pairings(
    State(api): Shared,
    Query(asked): Query<Paging<u32>>,
) -> Answer<Page<Pairing>> {
    let waiting = api.mesh.store().pairings(Timestamp::now()).await?;
    Ok(page::slice(waiting.into_iter().map(|pairing| api.pairing(pairing)), asked))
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
    let expires_at = invite_expiry(asked.expires_seconds)?;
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
    let invite = api.mesh.store().create_invite(capabilities, expires_at, Timestamp::now()).await?;
    let url = JoinUrl { invite: Some(invite.secret), ..api.url.clone() }.to_string();
    Ok(Json(Invite { url, capabilities: invite.capabilities, expires_at: invite.expires_at }))
}

impl Api {
    fn node(&self, node: store::Node) -> Node {
        let online = self.mesh.is_online(node.id);
        let round_trip = self.mesh.round_trip(node.id).filter(|_| online);
        Node::new(node, online, round_trip)
    }

    fn pairing(&self, pairing: store::Pairing) -> Pairing {
        let connected = self.mesh.is_connected(pairing.node_id);
        Pairing::new(pairing, connected)
    }
}
