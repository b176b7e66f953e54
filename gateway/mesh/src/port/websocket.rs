//! A TCP connection to the nodes' port. It serves the carrier and nothing else, and lasts only
//! while a link that has had its verdict uses it.

use std::convert::Infallible;
use std::net::{IpAddr, SocketAddr};
use std::sync::Arc;

use hexis_link::messages::{self, PROTOCOL};
use quinn::Connection;
use tokio::io::AsyncWriteExt;
use tokio::net::TcpStream;
use tokio::time::{Instant, sleep, timeout, timeout_at};
use tokio_tungstenite::accept_hdr_async_with_config;
use tokio_tungstenite::tungstenite::Error;
use tokio_tungstenite::tungstenite::handshake::server::{ErrorResponse, Request, Response};
use tokio_tungstenite::tungstenite::http::header::{ORIGIN, SEC_WEBSOCKET_PROTOCOL};
use tokio_tungstenite::tungstenite::http::{HeaderValue, StatusCode};

use super::Port;
use crate::Mesh;
use crate::accept::GREETING_PATIENCE;
use crate::lobby::Ticket;

const NOT_A_LINK: &[u8] =
    b"HTTP/1.1 426 Upgrade Required\r\nUpgrade: websocket\r\nConnection: close\r\n\
    Content-Type: text/plain\r\n\r\nThis is where Hexis's nodes connect, by WebSocket. \
    A proxy must pass on the Upgrade and Connection headers.\n";

impl Mesh {
    pub fn take_connection(self: &Arc<Self>, stream: TcpStream) {
        let Ok(from) = stream.peer_addr() else { return };
        let Some(ticket) = self.port.lobby.enter(from.ip()) else { return };
        let mesh = Arc::clone(self);
        tokio::spawn(async move { mesh.port.serve(stream, from, ticket).await });
    }
}

impl Port {
    async fn serve(
        &self,
        mut stream: TcpStream,
        mut from: SocketAddr,
        mut ticket: Ticket,
    ) -> Option<()> {
        let (deadline, mut forwarded) = (Instant::now() + GREETING_PATIENCE, None);
        stream.set_nodelay(true).ok()?;
        let check = |request: &Request, response| {
            forwarded = forwarded_for(request);
            accept(request, response)
        };
        let upgrade = accept_hdr_async_with_config(&mut stream, check, Some(messages::config()));
        let upgraded =
            ticket.displaced.run_until_cancelled(timeout_at(deadline, Box::pin(upgrade)));
        let socket = match upgraded.await?.ok()? {
            Ok(socket) => socket,
            Err(Error::Protocol(_)) => {
                return timeout_at(deadline, stream.write_all(NOT_A_LINK)).await.ok()?.ok();
            }
            Err(_) => return None,
        };
        // Anybody can write that header, so only the operator's own proxy is believed.
        let is_own_proxy = !self.advertised.is_direct() && from.ip().to_canonical().is_loopback();
        if let Some(ip) = forwarded.filter(|_| is_own_proxy) {
            drop(ticket);
            from.set_ip(ip);
            ticket = self.lobby.enter(ip)?;
        }
        let (peer, outbox) = self.socket.add(from);
        let is_used = async {
            let vouched = timeout_at(deadline, peer.vouched.notified());
            ticket.displaced.run_until_cancelled(vouched).await?.ok()?;
            drop(ticket);
            while timeout(GREETING_PATIENCE, peer.vouched.notified()).await.is_ok() {}
            None
        };
        tokio::select! {
            () = messages::carry(socket, peer.address, &self.socket.arrive, outbox) => None,
            unused = is_used => unused,
        }
    }

    /// Keeps whichever WebSocket carries `connection` open.
    pub(crate) async fn vouch_for(&self, connection: &Connection) -> Infallible {
        loop {
            self.socket.vouch(connection.remote_address());
            sleep(GREETING_PATIENCE / 3).await;
        }
    }
}

/// A request with an origin comes from a web page, which has no business here.
fn accept(request: &Request, mut response: Response) -> Result<Response, ErrorResponse> {
    let (headers, protocol) = (request.headers(), HeaderValue::from_static(PROTOCOL));
    if headers.contains_key(ORIGIN) || headers.get(SEC_WEBSOCKET_PROTOCOL) != Some(&protocol) {
        let mut refusal = ErrorResponse::default();
        *refusal.status_mut() = StatusCode::FORBIDDEN;
        return Err(refusal);
    }
    response.headers_mut().insert(SEC_WEBSOCKET_PROTOCOL, protocol);
    Ok(response)
}

/// The address that the last proxy saw.
fn forwarded_for(request: &Request) -> Option<IpAddr> {
    let said = request.headers().get_all("x-forwarded-for").iter().next_back()?.to_str().ok()?;
    said.rsplit(',').next()?.trim().parse().ok()
}
