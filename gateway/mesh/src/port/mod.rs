//! Where nodes reach the gateway: one QUIC endpoint, whose datagrams come over UDP and in WebSockets.

mod socket;
mod websocket;

use std::io;
use std::net::SocketAddr;
use std::sync::Arc;

use hexis_protocol::{Address, Keypair, quic, udp};
use quinn::Endpoint;

use self::socket::Socket;
pub(crate) use self::socket::{carrier, origin};
use crate::lobby::Lobby;

pub struct Port {
    pub(crate) endpoint: Endpoint,
    socket: Arc<Socket>,
    /// The TCP connections that carry no known key's link yet.
    lobby: Arc<Lobby>,
    pub bound: SocketAddr,
    /// What the join URL names.
    pub advertised: Address,
}

impl Port {
    /// Binds UDP. TCP connections are given to [`crate::Mesh::take_connection`].
    pub fn bind(key: &Keypair, address: SocketAddr) -> io::Result<Self> {
        let socket = Arc::new(Socket::new(udp::bind(address)?));
        let endpoint = quic::listen_on(key, Arc::clone(&socket) as _)?;
        let bound = endpoint.local_addr()?;
        Ok(Self { endpoint, socket, lobby: Arc::default(), bound, advertised: bound.into() })
    }
}
