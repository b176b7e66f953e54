//! Takes connections, and bounds what strangers can cost before their key is known.

use std::sync::Arc;
use std::time::Duration;

use hexis_protocol::Carrier;
use hexis_protocol::frame::{self, FrameError};
use hexis_protocol::limits::{MAX_CAPABILITIES, MAX_UNPAIRED_FRAME};
use hexis_protocol::message::{Hello, NodeEvent};
use hexis_protocol::quic::{self, Close};
use hexis_store::{Applicant, Contact};
use hexis_text as text;
use quinn::{Connecting, Connection, RecvStream, SendStream};
use tokio::time::timeout;

use crate::link::{End, Visit};
use crate::lobby::{Lobby, Ticket};
use crate::{Mesh, port};

/// With this many in the lobby, a peer must first show that its address is its own.
const CALM_LOBBY: usize = 32;
pub(crate) const GREETING_PATIENCE: Duration = Duration::from_secs(10);
/// The most that is kept of what a peer says of its system and version.
const MAX_DESCRIPTION: usize = 64;

impl Mesh {
    pub(crate) async fn accept(self: Arc<Self>) {
        let lobby = Arc::new(Lobby::default());
        while let Some(incoming) = self.port.endpoint.accept().await {
            let from = incoming.remote_address();
            let is_proven =
                incoming.remote_address_validated() || port::carrier(from) == Carrier::Tcp;
            if lobby.guests() >= CALM_LOBBY && !is_proven {
                let _ = incoming.retry();
            } else if let Some(ticket) = lobby.enter(from.ip()) {
                if let Ok(connecting) = incoming.accept() {
                    self.links.spawn(Arc::clone(&self).receive(connecting, ticket));
                }
            } else {
                incoming.refuse();
            }
        }
    }

    async fn receive(self: Arc<Self>, connecting: Connecting, ticket: Ticket) {
        let (displaced, decided) = (ticket.displaced.clone(), ticket.left.clone());
        let handshake = displaced.run_until_cancelled(timeout(GREETING_PATIENCE, connecting));
        let Some(Ok(Ok(connection))) = handshake.await else { return };
        // It outlasts the visit. Dropped, it would end ahead of the close, which has the reason.
        let mut control = None;
        let visit = async {
            let greeted = timeout(GREETING_PATIENCE, greet(&connection));
            let greeted = displaced.run_until_cancelled(greeted).await.ok_or_else(End::crowded)?;
            let (hello, send, receive) = greeted.map_err(|_| End::violation("no hello came"))??;
            let (send, receive) = control.insert((send, receive));
            if hello.role == Hello::ROLE_OPERATOR {
                return Box::pin(self.serve_operator(&connection, ticket, hello, send)).await;
            }
            if hello.role == Hello::ROLE_GATEWAY
                && quic::peer_key(&connection) == Some(self.key.public())
            {
                return Box::pin(self.serve_gateway(&connection, ticket, hello, send)).await;
            }
            let (applicant, streams) = (applicant(&connection, &hello)?, (send, receive));
            Ok(Visit::run(&self, &connection, ticket, hello.journal, applicant, streams).await)
        };
        let vouch = async {
            decided.cancelled_owned().await;
            self.port.vouch_for(&connection).await
        };
        let (Ok(end) | Err(end)) = tokio::select! {
            biased;
            ended = visit => ended,
            never = vouch => match never {},
        };
        if connection.close_reason().is_none() {
            let from = port::origin(connection.remote_address());
            tracing::warn!("Turned {from} away: {}", end.reason);
            end.code.send(&connection, end.reason);
        }
    }
}

async fn greet(connection: &Connection) -> Result<(Hello, SendStream, RecvStream), End> {
    let streams = connection.accept_bi().await.map_err(|error| FrameError::Broken(error.into()));
    let (send, mut receive) = streams?;
    match frame::read(&mut receive, MAX_UNPAIRED_FRAME).await? {
        Some(NodeEvent::Hello(hello)) => Ok((hello, send, receive)),
        _ => Err(End::violation("the first frame was not a hello")),
    }
}

fn applicant(connection: &Connection, hello: &Hello) -> Result<Applicant, End> {
    let describe =
        |said: &str| text::escape(&said.chars().take(MAX_DESCRIPTION).collect::<String>());
    if hello.role != Hello::ROLE_NODE {
        let reason =
            format!("the role {} is unsupported. Upgrade the gateway.", describe(&hello.role));
        return Err(End { code: Close::Rejected, reason });
    }
    if hello.capabilities.len() > MAX_CAPABILITIES {
        return Err(End::too_many_capabilities());
    }
    let address = port::origin(connection.remote_address());
    Ok(Applicant {
        key: quic::peer_key(connection).ok_or_else(|| End::violation("no key was presented"))?,
        name: hello.name.clone(),
        capabilities: hello.capabilities.clone(),
        contact: Contact {
            address,
            system: describe(&hello.system),
            version: describe(&hello.version),
        },
        invite: hello.invite.clone(),
    })
}
