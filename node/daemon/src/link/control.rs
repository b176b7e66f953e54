//! The control stream: the hello, the gateway's verdict, and what the node offers.

use std::convert::Infallible;
use std::io;
use std::time::Duration;

use hexis_protocol::frame::{self, FrameError};
use hexis_protocol::limits::MAX_FRAME;
use hexis_protocol::message::{GatewayEvent, Hello, NodeEvent, Offer};
use hexis_protocol::{Secret, VERSION};
use quinn::{Connection, RecvStream, SendStream};
use tokio::sync::watch;

use super::Node;
use crate::LinkState;

/// How often results that wait are named again, in case the word to forget one went astray.
const REMIND: Duration = Duration::from_secs(5);

/// Runs the control stream until it fails.
pub(super) async fn converse(
    node: &Node,
    connection: &Connection,
    invite: Option<Secret>,
) -> FrameError {
    let (send, receive) = match connection.open_bi().await {
        Ok(streams) => streams,
        Err(error) => return io::Error::from(error).into(),
    };
    let Err(fault) = tokio::try_join!(tell(node, send, invite), listen(node, receive));
    fault
}

async fn tell(
    node: &Node,
    mut send: SendStream,
    invite: Option<Secret>,
) -> Result<Infallible, FrameError> {
    let _ = send.set_priority(1);
    let mut offers = node.policy.subscribe();
    let hello = Hello {
        role: Hello::ROLE_NODE.to_owned(),
        name: node.identity.name.clone(),
        version: VERSION.to_owned(),
        system: format!("{} {}", std::env::consts::OS, std::env::consts::ARCH),
        capabilities: offers.borrow().capabilities.clone(),
        journal: node.runner.journal.id(),
        invite,
    };
    frame::write(&mut send, &NodeEvent::Hello(hello)).await?;

    let _ = node.state.subscribe().wait_for(|state| matches!(state, LinkState::Online(_))).await;
    if let Some(checkpoint) = node.runner.journal.ledger.checkpoint() {
        frame::write(&mut send, &NodeEvent::Checkpoint(checkpoint)).await?;
    }
    offer(&mut send, &mut offers).await?;
    frame::write(&mut send, &NodeEvent::Holding(node.runner.held())).await?;
    loop {
        tokio::select! {
            _ = offers.changed() => offer(&mut send, &mut offers).await?,
            () = tokio::time::sleep(REMIND) => match node.runner.uncommitted() {
                none if none.is_empty() => {}
                jobs => frame::write(&mut send, &NodeEvent::Holding(jobs)).await?,
            },
            () = node.stopping.cancelled() => break,
        }
    }
    frame::write(&mut send, &NodeEvent::Stopping(())).await?;
    std::future::pending().await
}

async fn offer(
    send: &mut SendStream,
    offers: &mut watch::Receiver<Offer>,
) -> Result<(), FrameError> {
    let offer = offers.borrow_and_update().clone();
    for event in offer.events() {
        frame::write(send, &event).await?;
    }
    Ok(())
}

async fn listen(node: &Node, mut receive: RecvStream) -> Result<Infallible, FrameError> {
    while let Some(event) = frame::read(&mut receive, MAX_FRAME).await? {
        match event {
            GatewayEvent::Pending(pending) => {
                drop(node.state.send_replace(LinkState::Pending(pending)))
            }
            GatewayEvent::Welcome(welcome) => {
                drop(node.state.send_replace(LinkState::Online(welcome)))
            }
            GatewayEvent::Forget(job) => node.runner.forget(job),
            GatewayEvent::Checkpoint(checkpoint) => {
                node.runner.journal.ledger.keep_checkpoint(&checkpoint)
            }
            GatewayEvent::Version(version) => {
                drop(node.gateway_version.send_replace(Some(version.chars().take(64).collect())))
            }
        }
    }
    Err(io::Error::from(io::ErrorKind::UnexpectedEof).into())
}
