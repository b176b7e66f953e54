//! The two ends of a link: a gateway that listens, and a node that only dials.

use quinn::congestion::CubicConfig;
use std::io;
use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use aws_lc_rs::hmac;
use quinn::crypto::rustls::{QuicClientConfig, QuicServerConfig};
use quinn::{
    AsyncUdpSocket, Connection, ConnectionError, Endpoint, EndpointConfig, TransportConfig, VarInt,
};
use rustls::pki_types::CertificateDer;

use crate::connection_ids::ConnectionIds;
use crate::limits::{
    IDLE_TIMEOUT, KEEP_ALIVE, MAX_HELD_JOBS, MAX_UNPAIRED_FRAME, OPERATOR_WINDOW, STREAM_WINDOW,
};
use crate::{Fingerprint, Keypair, PublicKey, tls, udp};
use hexis_text as text;

/// Below the standard's 333 ms, so that a lost first packet is sent again sooner.
const INITIAL_RTT: Duration = Duration::from_millis(100);
/// Streams for every held job, and as many for checks.
const GATEWAY_STREAMS: u32 = 2 * MAX_HELD_JOBS as u32;
/// Streams that any key may open: the control stream, and one for an operator's first request, which
/// would otherwise wait a round trip. That one is not read until the key is admitted.
const FIRST_STREAMS: u32 = 2;
/// Streams that a paired node may have open.
const NODE_STREAMS: u32 = 4;
/// Close codes from here up count milliseconds.
const FIRST_SPREAD_CODE: u32 = 256;
const MAX_SPREAD: Duration = Duration::from_secs(30);
/// One for each job of a run on many nodes, and as many to cancel them.
const OPERATOR_STREAMS: u32 = 1024;
/// What a node buffers of a gateway's requests, which are small.
const NODE_WINDOW: u32 = 4 << 20;

/// The largest packet that either end tries, which jumbo frames and loopback carry. quinn hands the
/// kernel ten at once, and those must fit in 64 KiB.
const LARGEST_PACKET: u16 = 6500;
/// quinn sends nothing, not even a close, unless a whole packet fits beside what is in flight.
/// Its own first window is too small for that while a probe of the largest size is under way.
const FIRST_WINDOW: u64 = 4 * LARGEST_PACKET as u64;

/// Each node that a crashed gateway left needs one reset. quinn would send 50 a second.
const RESET_INTERVAL: Duration = Duration::from_micros(20);
/// Checks and jobs that one gateway may have under way through another. Further ones wait.
const PEER_STREAMS: u32 = 8192;
/// Small, so that what a node keeps for a resume also covers this hop.
const PEER_WINDOW: u32 = 512 << 10;

/// A gateway's endpoint on UDP alone.
pub fn listen(key: &Keypair, address: SocketAddr) -> io::Result<Endpoint> {
    listen_on(key, udp::bind(address)?)
}

pub fn listen_on(key: &Keypair, socket: Arc<dyn AsyncUdpSocket>) -> io::Result<Endpoint> {
    let tls = tls::server(key).map_err(io::Error::other)?;
    let tls = QuicServerConfig::try_from(tls).map_err(io::Error::other)?;
    let mut transport = transport(FIRST_STREAMS)?;
    transport.receive_window(VarInt::from(2 * MAX_UNPAIRED_FRAME as u32));
    transport.congestion_controller_factory(congestion()).mtu_discovery_config(probing());
    let mut server = quinn::ServerConfig::with_crypto(Arc::new(tls));
    server.transport_config(Arc::new(transport));

    // With the same secrets after a crash, the gateway resets its predecessor's connections at
    // their next packet, and nodes need not wait for a timeout.
    let reset = hmac::Key::new(hmac::HMAC_SHA256, &key.derive("hexis stateless reset"));
    let ids = key.derive("hexis connection ids");
    let mut config = EndpointConfig::new(Arc::new(reset));
    config.cid_generator(move || Box::new(ConnectionIds(ids)));
    config.min_reset_interval(RESET_INTERVAL);
    config.max_udp_payload_size(LARGEST_PACKET).map_err(io::Error::other)?;
    let runtime = Arc::new(quinn::TokioRuntime);
    Endpoint::new_with_abstract_socket(config, Some(server), socket, runtime)
}

/// An endpoint for gateways that share `key`, over a `socket` that carries `datagram` bytes at a
/// time. Each end must check the other's [`peer_key`].
pub fn among_gateways(
    key: &Keypair,
    socket: Arc<dyn AsyncUdpSocket>,
    datagram: u16,
) -> io::Result<Endpoint> {
    let mut transport = transport(PEER_STREAMS)?;
    transport
        .keep_alive_interval(Some(KEEP_ALIVE))
        .stream_receive_window(PEER_WINDOW.into())
        .initial_mtu(datagram)
        .min_mtu(datagram)
        .mtu_discovery_config(None);
    let transport = Arc::new(transport);
    let tls = QuicServerConfig::try_from(tls::server(key).map_err(io::Error::other)?);
    let mut server = quinn::ServerConfig::with_crypto(Arc::new(tls.map_err(io::Error::other)?));
    server.transport_config(Arc::clone(&transport));
    let mut config = EndpointConfig::default();
    config.max_udp_payload_size(datagram).map_err(io::Error::other)?;
    let runtime = Arc::new(quinn::TokioRuntime);
    let mut endpoint = Endpoint::new_with_abstract_socket(config, Some(server), socket, runtime)?;
    endpoint.set_default_client_config(client(key, transport)?);
    Ok(endpoint)
}

/// Lifts the limits that hold a peer while it is unpaired.
pub fn widen(connection: &Connection) {
    connection.set_receive_window(VarInt::MAX);
    connection.set_max_concurrent_bi_streams(NODE_STREAMS.into());
}

/// Like [`widen`], for an operator.
pub fn widen_for_operator(connection: &Connection) {
    connection.set_receive_window(VarInt::MAX);
    connection.set_max_concurrent_bi_streams(OPERATOR_STREAMS.into());
}

/// Like [`widen`], for another gateway.
pub fn widen_for_gateway(connection: &Connection) {
    connection.set_receive_window(VarInt::MAX);
    connection.set_max_concurrent_bi_streams(PEER_STREAMS.into());
}

/// The key that the other end proved.
pub fn peer_key(connection: &Connection) -> Option<PublicKey> {
    let presented = connection.peer_identity()?.downcast::<Vec<CertificateDer<'static>>>().ok()?;
    PublicKey::from_der(presented.first()?)
}

/// A connection to a gateway whose key has matched the pin.
pub struct Dialled {
    /// Has a socket of its own and no server configuration, so it accepts nothing.
    pub endpoint: Endpoint,
    pub connection: Connection,
}

#[derive(Debug, thiserror::Error)]
pub enum DialError {
    #[error("it has the key {0}")]
    WrongKey(Fingerprint),
    #[error("{0}")]
    Socket(#[from] io::Error),
    #[error("{}", text::escape(&.0.to_string()))]
    Handshake(#[from] ConnectionError),
}

impl DialError {
    /// Whether a gateway is there, and has too many others connecting.
    pub fn is_crowding(&self) -> bool {
        let refused = quinn::TransportErrorCode::CONNECTION_REFUSED;
        matches!(self, Self::Handshake(ConnectionError::ConnectionClosed(close)) if close.error_code == refused)
    }
}

/// Who dials.
#[derive(Debug, Clone, Copy)]
pub enum Role {
    Node,
    Operator,
    Gateway,
}

/// Connects to the gateway at `address` by UDP alone, and to no other key than `pin`.
pub async fn dial(
    role: Role,
    key: &Keypair,
    address: SocketAddr,
    pin: Fingerprint,
) -> Result<Dialled, DialError> {
    let (dialled, found) = handshake(role, key, udp::toward(address)?, address).await?;
    if found == pin { Ok(dialled) } else { Err(DialError::WrongKey(found)) }
}

/// Connects to whatever gateway answers at `address` on `socket`. The caller must check its key.
pub async fn handshake(
    role: Role,
    key: &Keypair,
    socket: Arc<dyn AsyncUdpSocket>,
    address: SocketAddr,
) -> Result<(Dialled, Fingerprint), DialError> {
    let mut transport = transport(GATEWAY_STREAMS)?;
    transport.keep_alive_interval(Some(KEEP_ALIVE)).congestion_controller_factory(congestion());
    match role {
        Role::Node => transport.receive_window(NODE_WINDOW.into()),
        // With no limit over all streams, one that is not read holds up no other.
        Role::Operator => transport.stream_receive_window((OPERATOR_WINDOW as u32).into()),
        Role::Gateway => transport.stream_receive_window(PEER_WINDOW.into()),
    };
    transport.mtu_discovery_config(probing());
    let mut limits = EndpointConfig::default();
    limits.max_udp_payload_size(LARGEST_PACKET).map_err(io::Error::other)?;
    let config = client(key, Arc::new(transport))?;

    let runtime = Arc::new(quinn::TokioRuntime);
    let endpoint = Endpoint::new_with_abstract_socket(limits, None, socket, runtime)?;
    let connection =
        endpoint.connect_with(config, address, "hexis").map_err(io::Error::other)?.await?;
    let found = peer_key(&connection).ok_or_else(|| io::Error::other("it presented no key"))?;
    Ok((Dialled { endpoint, connection }, found.fingerprint()))
}

fn probing() -> Option<quinn::MtuDiscoveryConfig> {
    let mut probing = quinn::MtuDiscoveryConfig::default();
    probing.upper_bound(LARGEST_PACKET);
    Some(probing)
}

fn congestion() -> Arc<CubicConfig> {
    let mut congestion = CubicConfig::default();
    congestion.initial_window(FIRST_WINDOW);
    Arc::new(congestion)
}

fn client(key: &Keypair, transport: Arc<TransportConfig>) -> io::Result<quinn::ClientConfig> {
    let tls = QuicClientConfig::try_from(tls::client(key).map_err(io::Error::other)?);
    let mut config = quinn::ClientConfig::new(Arc::new(tls.map_err(io::Error::other)?));
    config.transport_config(transport);
    Ok(config)
}

fn transport(peer_streams: u32) -> io::Result<TransportConfig> {
    let mut transport = TransportConfig::default();
    transport
        .max_idle_timeout(Some(IDLE_TIMEOUT.try_into().map_err(io::Error::other)?))
        .initial_rtt(INITIAL_RTT)
        .max_concurrent_bidi_streams(peer_streams.into())
        .max_concurrent_uni_streams(0u32.into())
        .stream_receive_window((STREAM_WINDOW as u32).into())
        .datagram_receive_buffer_size(None);
    Ok(transport)
}

/// Why one end closed the link: QUIC's application error code, sent with a sentence for people.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Close {
    /// The other end may come back. A code from a later version reads as this one.
    Leaving = 0,
    /// A frame was too large, malformed or out of place.
    Violation = 1,
    /// Try again later.
    Busy = 2,
    /// A newer connection has the same key.
    Replaced = 3,
    /// Trying again cannot help: a denial, a bad invite or an unknown role.
    Rejected = 4,
    Revoked = 5,
}

impl Close {
    pub fn send(self, connection: &Connection, reason: impl ToString) {
        connection.close((self as u32).into(), reason.to_string().as_bytes());
    }

    /// The peer's code and its escaped reason, if it was the peer that closed the link.
    pub fn received(error: &ConnectionError) -> Option<(Self, String)> {
        let ConnectionError::ApplicationClosed(close) = error else { return None };
        let code = [Self::Violation, Self::Busy, Self::Replaced, Self::Rejected, Self::Revoked]
            .into_iter()
            .find(|code| *code as u64 == close.error_code.into_inner());
        let reason = text::escape(&String::from_utf8_lossy(&close.reason));
        Some((code.unwrap_or(Self::Leaving), reason))
    }

    /// [`Self::Leaving`], with the time over which the nodes are to spread their return.
    pub fn leaving_with(spread: Duration) -> VarInt {
        (FIRST_SPREAD_CODE + spread.min(MAX_SPREAD).as_millis() as u32).into()
    }

    /// The spread that the gateway asked for, if it closed the link with one.
    pub fn spread(connection: &Connection) -> Duration {
        let Some(ConnectionError::ApplicationClosed(close)) = connection.close_reason() else {
            return Duration::ZERO;
        };
        let millis = close.error_code.into_inner().saturating_sub(FIRST_SPREAD_CODE.into());
        Duration::from_millis(millis).min(MAX_SPREAD)
    }
}
