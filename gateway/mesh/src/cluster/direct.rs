//! A link straight from one gateway to another's port, which spares the database their jobs' bytes.

use std::net::SocketAddr;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use futures_util::future::select_ok;
use hexis_link::{Link, Start};
use hexis_protocol::cluster::LinkNews;
use hexis_protocol::limits::MAX_UNPAIRED_FRAME;
use hexis_protocol::message::{Hello, NodeEvent};
use hexis_protocol::quic::{self, Close, Role};
use hexis_protocol::{Address, frame};
use hexis_store::GatewayId;
use quinn::{Connection, SendStream};
use tokio::time::{sleep, timeout};

use super::Cluster;
use crate::Mesh;
use crate::accept::GREETING_PATIENCE;
use crate::link::End;
use crate::lobby::Ticket;

/// The waits between two tries double, from the first to the second.
const FIRST_WAIT: Duration = Duration::from_secs(1);
const LONGEST_WAIT: Duration = Duration::from_secs(300);

/// Closed when it is dropped, although jobs still hold its connection.
struct Direct(Link);

impl Cluster {
    /// Puts a connection to `peer` into `found` as soon as there is one, and lasts as long as that.
    pub(super) async fn go_direct(
        &self,
        peer: GatewayId,
        addresses: &[Address],
        found: &OnceLock<Connection>,
    ) {
        let mut wait = FIRST_WAIT;
        let (Direct(link), address) = &loop {
            let calls = addresses.iter().map(|address| Box::pin(self.call(peer, address)));
            if !addresses.is_empty()
                && let Ok((answered, _)) = select_ok(calls).await
            {
                break answered;
            }
            if wait == FIRST_WAIT {
                tracing::info!(
                    "Gateway {peer} is reached through the database, since its port is not"
                );
            }
            sleep(wait).await;
            wait = LONGEST_WAIT.min(2 * wait);
        };
        let _ = found.set(link.connection.clone());
        tracing::info!("Gateway {peer} is reached directly, at {address}");
        tokio::select! {
            never = link.steer() => match never {},
            _ = link.connection.closed() => {}
        }
    }

    /// The address may lead to any gateway with this key, also to this one, so the hello names `peer`.
    async fn call<'a>(
        &self,
        peer: GatewayId,
        address: &'a Address,
    ) -> Result<(Direct, &'a Address), ()> {
        let (key, addresses) = (&self.mesh.key, std::slice::from_ref(address));
        let pin = key.public().fingerprint();
        let link = hexis_link::connect(Role::Gateway, key, addresses, pin, Start::UdpFirst);
        let direct = Direct(link.await.map_err(drop)?);
        let hello = Hello {
            journal: peer.0.cast_unsigned(),
            ..Hello::of(Hello::ROLE_GATEWAY).map_err(drop)?
        };
        let (mut send, mut answers) = direct.0.connection.open_bi().await.map_err(drop)?;
        frame::write(&mut send, &NodeEvent::Hello(hello)).await.map_err(drop)?;
        match timeout(GREETING_PATIENCE, frame::read(&mut answers, MAX_UNPAIRED_FRAME)).await {
            Ok(Ok(Some(LinkNews::Complete(())))) => Ok((direct, address)),
            _ => Err(()),
        }
    }
}

impl Drop for Direct {
    fn drop(&mut self) {
        Close::Leaving.send(&self.0.connection, "");
    }
}

impl Mesh {
    /// Where another gateway may find this one's port.
    pub(super) async fn own_addresses(&self) -> Vec<Address> {
        let mut own = Some(self.port.bound);
        if self.port.bound.ip().is_unspecified() {
            let seen = self.store.own_address().await.ok().flatten();
            own = seen.map(|ip| SocketAddr::new(ip, self.port.bound.port()));
        }
        let mut addresses = Vec::from_iter(own.map(Address::from));
        addresses.push(self.port.advertised.clone());
        addresses.dedup();
        addresses
    }

    /// For a connection that has proved this gateway's own key.
    pub(crate) async fn serve_gateway(
        self: &Arc<Self>,
        connection: &Connection,
        ticket: Ticket,
        hello: Hello,
        control: &mut SendStream,
    ) -> Result<End, End> {
        if hello.journal == self.store.gateway().0.cast_unsigned() {
            drop(ticket);
            quic::widen_for_gateway(connection);
            frame::write(control, &LinkNews::Complete(())).await?;
            self.answer_gateway(connection).await;
        }
        // Closed here, since it is nothing to warn of.
        Close::Leaving.send(connection, "it is another gateway");
        Ok(End::violation(""))
    }
}
