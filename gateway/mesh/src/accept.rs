//! Takes connections, and bounds what strangers can cost before their key is known.

use std::sync::Arc;
use std::time::Duration;

use hexis_protocol::frame::{self, FrameError};
use hexis_protocol::limits::{MAX_CAPABILITIES, MAX_UNPAIRED_FRAME};
use hexis_protocol::message::{Hello, NodeEvent};
use hexis_protocol::quic::{self, Close};
use hexis_protocol::text;
use hexis_store::{Applicant, Contact};
use quinn::{Connection, Incoming, RecvStream, SendStream};
use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tokio::time::timeout;

use crate::Mesh;
use crate::link::{End, Visit};

/// Connections that have not yet said hello. Further ones are refused, and dial again.
const MAX_GREETINGS: usize = 1024;
/// With more than this many, a peer must first show that its address is its own.
const CALM_GREETINGS: usize = 32;
const GREETING_PATIENCE: Duration = Duration::from_secs(10);
/// The most that is kept of what a peer says of its system and version.
const MAX_DESCRIPTION: usize = 64;

impl Mesh {
    pub(crate) async fn accept(self: Arc<Self>) {
        let greetings = Arc::new(Semaphore::new(MAX_GREETINGS));
        for serial in 0.. {
            let Some(incoming) = self.endpoint.accept().await else { return };
            let crowded = MAX_GREETINGS - greetings.available_permits() >= CALM_GREETINGS;
            if crowded && !incoming.remote_address_validated() {
                let _ = incoming.retry();
            } else if let Ok(permit) = Arc::clone(&greetings).try_acquire_owned() {
                self.links.spawn(Arc::clone(&self).receive(incoming, serial, permit));
            } else {
                incoming.refuse();
            }
        }
    }

    async fn receive(
        self: Arc<Self>,
        incoming: Incoming,
        serial: u64,
        permit: OwnedSemaphorePermit,
    ) {
        let Ok(Ok(connection)) = timeout(GREETING_PATIENCE, incoming.into_future()).await else {
            return;
        };
        let greeted = timeout(GREETING_PATIENCE, greet(&connection)).await;
        drop(permit);
        let end = match greeted.unwrap_or_else(|_| Err(End::violation("no hello came"))) {
            Ok((hello, send, receive)) => match applicant(&connection, &hello) {
                Ok(applicant) => {
                    Visit::run(
                        &self,
                        &connection,
                        serial,
                        hello.journal,
                        applicant,
                        (send, receive),
                    )
                    .await
                }
                Err(end) => end,
            },
            Err(end) => end,
        };
        if connection.close_reason().is_none() {
            tracing::warn!("Turned {} away: {}", connection.remote_address(), end.reason);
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
    let mut address = connection.remote_address();
    address.set_ip(address.ip().to_canonical());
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
