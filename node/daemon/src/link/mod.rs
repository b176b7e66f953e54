//! The node's link to its gateway, which it keeps up by itself.

mod control;
mod input;
mod request;
mod stdin;

use std::convert::Infallible;
use std::sync::Arc;
use std::time::{Duration, Instant};

use hexis_link::{Failure, Link as Dialled, Start};
use hexis_policy::backoff::Backoff;
use hexis_protocol::quic::{Close, Role};
use hexis_protocol::{Carrier, Secret};
use hexis_text as text;
use quinn::{Connection, ConnectionError};
use tokio::sync::watch;
use tokio_util::sync::CancellationToken;

use crate::runner::Runner;
use crate::{Gateway, Identity, LinkState, LivePolicy, NodeError, NodeHome};

/// How long a goodbye may take to leave.
const FAREWELL: Duration = Duration::from_millis(300);

/// What the link serves, and what it reports.
pub(crate) struct Node {
    pub identity: Identity,
    /// Where to dial. A change that is announced ends the present link.
    pub gateway: watch::Sender<Gateway>,
    pub policy: Arc<LivePolicy>,
    pub runner: Arc<Runner>,
    pub state: watch::Sender<LinkState>,
    /// While it has a link.
    pub carrier: watch::Sender<Option<Carrier>>,
    pub gateway_version: watch::Sender<Option<String>>,
    /// The latest connection, which may have closed.
    pub connection: watch::Sender<Option<Connection>>,
    pub stopping: CancellationToken,
}

impl Node {
    async fn report_carrier(&self, dialled: &Dialled) -> Infallible {
        let mut carriers = dialled.carriers();
        loop {
            let carrier = *carriers.borrow_and_update();
            if self.carrier.send_replace(Some(carrier)).is_some() || carrier == Carrier::Tcp {
                tracing::info!("The link is on {carrier}");
            }
            let _ = carriers.changed().await;
        }
    }
}

pub(crate) struct Link<'a> {
    node: &'a Node,
    home: &'a NodeHome,
    invite: Option<Secret>,
    /// The latest connection. `None` until the gateway has been reached once.
    dialled: Option<Dialled>,
}

impl<'a> Link<'a> {
    pub fn new(node: &'a Node, home: &'a NodeHome, invite: Option<Secret>) -> Self {
        Self { node, home, invite, dialled: None }
    }

    /// Connects and reconnects until that cannot help. With `once`, until the first link ends.
    pub async fn maintain(&mut self, once: bool) -> Result<(), NodeError> {
        let mut moves = self.node.gateway.subscribe();
        loop {
            tokio::select! {
                ended = self.stay_connected(once) => return ended,
                _ = moves.changed() => {}
            }
            tracing::info!("Moving to {}", text::join(&moves.borrow_and_update().addresses));
            self.dialled
                .iter()
                .for_each(|it| Close::Leaving.send(&it.connection, "it dials another address"));
            self.node.carrier.send_replace(None);
            self.node.state.send_replace(LinkState::Connecting(None));
        }
    }

    async fn stay_connected(&mut self, once: bool) -> Result<(), NodeError> {
        let mut backoff = Backoff::default();
        loop {
            let (jitter, gateway) = (rand::random(), self.node.gateway.borrow().clone());
            let (trouble, wait) = match hexis_link::connect(
                Role::Node,
                &self.node.identity.key,
                &gateway.addresses,
                gateway.fingerprint,
                Start::UdpFirst,
            )
            .await
            {
                Ok(dialled) => {
                    let (began, connection) = (Instant::now(), dialled.connection.clone());
                    let trouble = self.serve(dialled).await?;
                    let spread = Close::spread(&connection).mul_f64(jitter);
                    (trouble, backoff.after(began.elapsed(), jitter) + spread)
                }
                // At the start, the owner is there to read of a wrong key. Later, whatever answers
                // at an address must not be able to stop the daemon.
                Err(failure) if once || (failure.is_wrong_key() && self.dialled.is_none()) => {
                    return Err(self.explain(failure));
                }
                Err(Failure::Crowded) => {
                    (NodeError::Crowded.to_string(), backoff.after_crowding(jitter))
                }
                Err(failure) => {
                    (self.explain(failure).to_string(), backoff.after(Duration::ZERO, jitter))
                }
            };
            if once {
                tracing::info!("The link ended: {trouble}");
                return Ok(());
            }
            self.node.state.send_replace(LinkState::Connecting(Some(trouble)));
            tokio::time::sleep(wait).await;
        }
    }

    /// Tells the gateway that the node is going, so that it shows as offline at once.
    pub async fn close(self) {
        if let Some(Dialled { endpoint, connection, .. }) = self.dialled {
            Close::Leaving.send(&connection, "the node's daemon stopped");
            let _ = tokio::time::timeout(FAREWELL, endpoint.wait_idle()).await;
        }
    }

    /// Serves one connection, and says why it ended.
    async fn serve(&mut self, dialled: Dialled) -> Result<String, NodeError> {
        if self.dialled.is_none() {
            self.home.remember(&self.node.gateway.borrow())?;
        }
        let dialled = &*self.dialled.insert(dialled);
        let connection = &dialled.connection;
        self.node.connection.send_replace(Some(connection.clone()));
        let fault = tokio::select! {
            never = dialled.steer() => match never {},
            never = self.node.report_carrier(dialled) => match never {},
            fault = control::converse(self.node, connection, self.invite.clone()) => fault,
            fault = request::serve_all(self.node, connection) => fault,
        };
        self.node.carrier.send_replace(None);
        // It is spent. A gateway that has since been reset would turn the node away for it.
        if matches!(*self.node.state.borrow(), LinkState::Online(_)) {
            self.invite = None;
        }
        let Some(error) = connection.close_reason() else {
            Close::Violation.send(connection, &fault);
            return Ok(format!("dropped the link, since {fault}. Upgrade Hexis on both ends."));
        };
        match (Close::received(&error), error) {
            (Some((Close::Rejected, reason)), _) => Err(NodeError::Rejected(reason)),
            (Some((Close::Revoked, reason)), _) => Err(NodeError::Revoked(reason)),
            (Some((_, reason)), _) => Ok(format!("the gateway closed the link: {reason}")),
            (None, ConnectionError::TimedOut) => Ok("the gateway stopped answering".to_owned()),
            (None, ConnectionError::Reset) => Ok("the gateway was restarted".to_owned()),
            (None, error) => Ok(format!("the link broke: {}", text::escape(&error.to_string()))),
        }
    }

    fn explain(&self, failure: Failure) -> NodeError {
        let expected = self.node.gateway.borrow().fingerprint;
        let pinned = matches!(self.home.gateway(), Ok(Some(_)));
        match failure {
            Failure::Crowded => NodeError::Crowded,
            silence @ Failure::Unreachable(_) => NodeError::Unreachable(silence),
            Failure::WrongKey(address, found) if pinned => {
                NodeError::ChangedKey { address, expected, found }
            }
            Failure::WrongKey(address, found) => {
                NodeError::WrongFingerprint { address, expected, found }
            }
        }
    }
}
