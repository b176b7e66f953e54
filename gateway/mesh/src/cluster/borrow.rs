//! Keeps track of another gateway's links, so that jobs here can use them.

use std::collections::HashMap;
use std::io;
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use hexis_protocol::NodeId;
use hexis_protocol::cluster::{LinkNews, OnlineLink, PeerRequest};
use hexis_protocol::frame::{self, FrameError};
use hexis_protocol::limits::MAX_FRAME;
use hexis_protocol::quic::{self, Close};
use hexis_store::GatewayId;
use quinn::Connection;
use tokio::sync::SetOnce;
use tokio_util::sync::CancellationToken;

use super::{Cluster, socket};
use crate::Mesh;
use crate::route::{Link, Route};

const REDIAL: Duration = Duration::from_millis(250);

/// The links that one connection gives. They end with this.
struct Borrowed<'a> {
    mesh: &'a Mesh,
    connection: Connection,
    shortcut: Arc<OnceLock<Connection>>,
    links: HashMap<NodeId, Arc<Link>>,
}

impl Cluster {
    pub(super) async fn borrow(self: Arc<Self>, peer: GatewayId, introduced: CancellationToken) {
        loop {
            let _ = self.follow(peer, &introduced).await;
            tokio::time::sleep(REDIAL).await;
        }
    }

    async fn follow(
        &self,
        peer: GatewayId,
        introduced: &CancellationToken,
    ) -> Result<(), FrameError> {
        let dial =
            self.endpoint.connect(socket::address(peer), "hexis").map_err(io::Error::other)?;
        let connection = dial.await.map_err(io::Error::from)?;
        if quic::peer_key(&connection) != Some(self.key) {
            return Ok(());
        }
        let (mut send, mut news) = connection.open_bi().await.map_err(io::Error::from)?;
        let (mesh, shortcut, addresses) = (&self.mesh, Arc::default(), SetOnce::new());
        let mut borrowed =
            Borrowed { mesh, connection, shortcut: Arc::clone(&shortcut), links: HashMap::new() };
        frame::write(&mut send, &PeerRequest::Links(())).await?;
        let listen = async {
            while let Some(news) = frame::read(&mut news, MAX_FRAME).await? {
                match news {
                    LinkNews::Online(held) => borrowed.add(held),
                    LinkNews::Left(node) => {
                        borrowed.links.remove(&node).map_or((), |it| borrowed.end(&it))
                    }
                    LinkNews::Complete(()) => introduced.cancel(),
                    LinkNews::Addresses(told) => drop(addresses.set(told)),
                }
            }
            Ok(())
        };
        // The links end with either way, since a job that was sent on one may be lost with it.
        tokio::select! {
            ended = listen => ended,
            () = async { self.go_direct(peer, addresses.wait().await, &shortcut).await } => Ok(()),
        }
    }
}

impl Borrowed<'_> {
    fn add(&mut self, OnlineLink { link: name, journal, serving, age_ms }: OnlineLink) {
        let known = self.links.get(&name.node).filter(|link| link.name == name).cloned();
        let link = known.unwrap_or_else(|| {
            let now = Instant::now();
            let opened = now.checked_sub(Duration::from_millis(age_ms)).unwrap_or(now);
            let route = Route::Tunnelled {
                left: CancellationToken::new(),
                shortcut: Arc::clone(&self.shortcut),
            };
            Arc::new(Link { name, journal, opened, connection: self.connection.clone(), route })
        });
        self.mesh.presence.set_online(&link, serving);
        if let Some(earlier) = self.links.insert(name.node, link).filter(|it| it.name != name) {
            self.end(&earlier);
        }
    }

    fn end(&self, link: &Arc<Link>) {
        if let Route::Tunnelled { left, .. } = &link.route {
            left.cancel();
        }
        self.mesh.presence.depart(link);
    }
}

impl Drop for Borrowed<'_> {
    fn drop(&mut self) {
        self.links.values().for_each(|link| self.end(link));
        Close::Leaving.send(&self.connection, "");
    }
}
