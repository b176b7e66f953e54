//! Gateways that share a key and a PostgreSQL database. Each can reach every node, through the
//! gateway that has its link, and sees through the jobs that were submitted to it.

mod borrow;
mod direct;
mod lend;
mod socket;

use std::collections::HashMap;
use std::io;
use std::sync::Arc;
use std::time::Duration;

use hexis_protocol::{PublicKey, quic};
use hexis_store::{GatewayId, Listener, MAX_DATAGRAM, Signal, StoreError};
use jiff::Timestamp;
use quinn::Endpoint;
use tokio::sync::Notify;
use tokio::time::{interval, sleep, timeout};
use tokio_util::sync::{CancellationToken, DropGuard};

use self::socket::Socket;
use crate::presence::lock;
use crate::{Mesh, StartError};

const ROLL_CALL: Duration = Duration::from_secs(1);
const DATABASE_PATIENCE: Duration = Duration::from_secs(10);
/// How long a starting gateway waits to hear of the others' nodes.
const INTRODUCTIONS: Duration = Duration::from_secs(3);

struct Cluster {
    mesh: Arc<Mesh>,
    key: PublicKey,
    socket: Arc<Socket>,
    endpoint: Endpoint,
    /// Rung when a gateway has called, which may be one that is new.
    called: Notify,
}

/// The other gateways, each with what ends the use of its links.
type Peers = HashMap<GatewayId, DropGuard>;

impl Mesh {
    /// Joins the database's other gateways, if it can have any.
    pub(crate) async fn join_cluster(self: &Arc<Self>) -> Result<(), StartError> {
        let key = &self.key;
        let Some(mut listener) = self.store.listen().await? else { return Ok(()) };
        if listener.others().await?.iter().any(|member| !member.has_key) {
            return Err(StartError::OtherKey);
        }
        let (socket, send) = Socket::new(self.store.clone());
        let endpoint = quic::among_gateways(key, Arc::clone(&socket) as _, MAX_DATAGRAM)?;
        let (mesh, called) = (Arc::clone(self), Notify::new());
        let cluster = Arc::new(Cluster { mesh, key: key.public(), socket, endpoint, called });
        let mut peers = Peers::new();
        let introductions = cluster.call_roll(&mut listener, &mut peers).await?;
        self.spawn(send);
        self.spawn(Arc::clone(&cluster).lend());
        self.spawn(cluster.attend(listener, peers));
        let all = futures_util::future::join_all(introductions.iter().map(|it| it.cancelled()));
        let _ = timeout(INTRODUCTIONS, all).await;
        Ok(())
    }
}

impl Cluster {
    async fn attend(self: Arc<Self>, mut listener: Listener, mut peers: Peers) {
        loop {
            let error = self.heed(listener, &mut peers).await;
            tracing::warn!("Out of touch with any other gateways, since {error}");
            self.mesh.peers.send_replace(None);
            *lock(&self.mesh.presence.in_touch) = None;
            listener = loop {
                sleep(ROLL_CALL / 4).await;
                if let Ok(Ok(Some(listener))) =
                    timeout(DATABASE_PATIENCE, self.mesh.store.listen()).await
                {
                    break listener;
                }
            };
            tracing::info!("The database is back");
            *lock(&self.mesh.presence.in_touch) = Some(Timestamp::now());
            if let Err(error) = self.mesh.check_for_rollback().await {
                tracing::warn!("Cannot tell whether it has gone back in time: {error}");
            }
            // Decisions may have been missed.
            self.mesh.presence.ring_all();
        }
    }

    async fn heed(self: &Arc<Self>, mut listener: Listener, peers: &mut Peers) -> StoreError {
        let mut rolls = interval(ROLL_CALL);
        rolls.set_missed_tick_behavior(tokio::time::MissedTickBehavior::Delay);
        loop {
            let signal = tokio::select! {
                signal = listener.next() => Some(signal),
                _ = rolls.tick() => None,
                () = self.called.notified() => None,
            };
            match signal {
                Some(Ok(Signal::Datagram(from, bytes))) => self.socket.receive(from, bytes),
                Some(Ok(Signal::Decided(node))) => {
                    self.mesh.spawn(Arc::clone(&self.mesh).heed_decision(node))
                }
                Some(Err(error)) => return error,
                None => {
                    if let Err(error) = self.call_roll(&mut listener, peers).await {
                        return error;
                    }
                }
            }
        }
    }

    /// Takes up new gateways and drops those that have gone. For each new one, returns what tells
    /// that its nodes are known.
    async fn call_roll(
        self: &Arc<Self>,
        listener: &mut Listener,
        peers: &mut Peers,
    ) -> Result<Vec<CancellationToken>, StoreError> {
        let members =
            timeout(DATABASE_PATIENCE, listener.others()).await.map_err(io::Error::from)??;
        let present: Vec<_> = members.iter().map(|member| member.id).collect();
        peers.retain(|peer, _| {
            let stays = present.contains(peer);
            if !stays {
                tracing::info!("Gateway {peer} has gone");
            }
            stays
        });
        let mut introductions = Vec::new();
        for &peer in &present {
            peers.entry(peer).or_insert_with(|| {
                tracing::info!("Gateway {peer} shares this database");
                let (gone, introduced) = (CancellationToken::new(), CancellationToken::new());
                introductions.push(introduced.clone());
                let borrow = Arc::clone(self).borrow(peer, introduced);
                let until = gone.clone();
                self.mesh
                    .spawn(async move { until.run_until_cancelled(borrow).await.unwrap_or(()) });
                gone.drop_guard()
            });
        }
        self.mesh.peers.send_replace(Some(present));
        Ok(introductions)
    }
}
