//! Real QUIC on loopback: who gets a connection, and what it may do.

use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use hexis_protocol::limits::MAX_FRAME;
use hexis_protocol::message::{JobControl, NodeEvent};
use hexis_protocol::quic::{self, Close, DialError, Dialled};
use hexis_protocol::{Fingerprint, Keypair, frame};
use quinn::{Connection, ConnectionError, Endpoint, TransportConfig};

use crate::foreign::{Foreign, LOOPBACK};

/// TLS alerts, as QUIC reports them.
const DECRYPT_ERROR: u64 = 0x100 + 51;
const NO_APPLICATION_PROTOCOL: u64 = 0x100 + 120;

struct Gateway {
    endpoint: Endpoint,
    address: SocketAddr,
    pin: Fingerprint,
}

impl Gateway {
    fn start() -> Self {
        let key = Keypair::generate();
        Self::at(quic::listen(&key, LOOPBACK).unwrap(), key.public().fingerprint())
    }

    fn foreign(foreign: &Foreign) -> Self {
        Self::at(foreign.listen(), foreign.fingerprint().parse().unwrap())
    }

    fn at(endpoint: Endpoint, pin: Fingerprint) -> Self {
        Self { address: endpoint.local_addr().unwrap(), endpoint, pin }
    }

    async fn accept(&self) -> Result<Connection, ConnectionError> {
        self.endpoint.accept().await.unwrap().await
    }

    /// What a node with `key` makes of this gateway, and the gateway's end of it.
    async fn dialled_by(
        &self,
        key: &Keypair,
    ) -> (Result<Dialled, DialError>, Result<Connection, ConnectionError>) {
        tokio::join!(quic::dial(quic::Role::Node, key, self.address, self.pin), self.accept())
    }

    async fn link(&self) -> (Dialled, Connection) {
        let (node, gateway) = self.dialled_by(&Keypair::generate()).await;
        (node.unwrap(), gateway.unwrap())
    }

    async fn accept_from(&self, foreign: &Foreign) -> Result<Connection, ConnectionError> {
        let endpoint = Endpoint::client(LOOPBACK).unwrap();
        let _connecting = endpoint.connect_with(foreign.client(), self.address, "hexis").unwrap();
        self.accept().await
    }
}

/// Sends a frame on a new stream of `from`, and reads it at `to`.
async fn send_one(from: &Connection, to: &Connection) {
    let (mut send, _receive) = from.open_bi().await.unwrap();
    frame::write(&mut send, &JobControl::Live(true)).await.unwrap();
    let (_send, mut receive) = to.accept_bi().await.unwrap();
    assert_eq!(frame::read(&mut receive, MAX_FRAME).await.unwrap(), Some(JobControl::Live(true)));
}

async fn would_wait(work: impl Future) -> bool {
    tokio::select! {
        biased;
        _ = work => false,
        () = async {} => true,
    }
}

#[track_caller]
fn alert(error: ConnectionError) -> u64 {
    match error {
        ConnectionError::TransportError(error) => error.code.into(),
        ConnectionError::ConnectionClosed(close) => close.error_code.into(),
        other => panic!("the handshake ended without an alert: {other:?}"),
    }
}

#[tokio::test]
async fn each_end_learns_the_key_that_the_other_proved() {
    let (gateway, key) = (Gateway::start(), Keypair::generate());
    let (node, accepted) = gateway.dialled_by(&key).await;
    let (node, accepted) = (node.unwrap().connection, accepted.unwrap());
    assert_eq!(quic::peer_key(&accepted), Some(key.public()));
    assert_eq!(quic::peer_key(&node).unwrap().fingerprint(), gateway.pin);
    send_one(&node, &accepted).await;
    send_one(&accepted, &node).await;
}

#[tokio::test]
async fn another_implementation_can_be_either_end() {
    let foreign = Foreign::correct();
    let accepted = Gateway::start().accept_from(&foreign).await.unwrap();
    assert_eq!(quic::peer_key(&accepted).unwrap().fingerprint().to_string(), foreign.fingerprint());
    Gateway::foreign(&foreign).link().await;
}

#[tokio::test]
async fn a_gateway_with_another_key_than_the_pin_is_named_and_sent_nothing() {
    let mut gateway = Gateway::start();
    let real = std::mem::replace(&mut gateway.pin, Keypair::generate().public().fingerprint());
    let (node, accepted) = gateway.dialled_by(&Keypair::generate()).await;
    assert!(matches!(node, Err(DialError::WrongKey(found)) if found == real));
    if let Ok(connection) = accepted {
        assert!(connection.accept_bi().await.is_err());
    }
}

#[tokio::test]
async fn a_node_that_cannot_sign_for_its_key_is_refused() {
    let accepted = Gateway::start().accept_from(&Foreign::without_the_key()).await;
    assert_eq!(alert(accepted.unwrap_err()), DECRYPT_ERROR);
}

#[tokio::test]
async fn a_node_with_no_key_is_refused() {
    let keyless = Foreign { presents: None, ..Foreign::correct() };
    alert(Gateway::start().accept_from(&keyless).await.unwrap_err());
}

#[tokio::test]
async fn a_gateway_that_cannot_sign_for_the_pinned_key_is_refused() {
    let gateway = Gateway::foreign(&Foreign::without_the_key());
    let (Err(DialError::Handshake(error)), _) = gateway.dialled_by(&Keypair::generate()).await
    else {
        panic!("the handshake did not fail");
    };
    assert_eq!(alert(error), DECRYPT_ERROR);
}

#[tokio::test]
async fn another_alpn_is_refused_at_either_end() {
    let later = Foreign { alpn: "hexis/2", ..Foreign::correct() };
    let accepted = Gateway::start().accept_from(&later).await;
    assert_eq!(alert(accepted.unwrap_err()), NO_APPLICATION_PROTOCOL);

    let (dialled, _) = Gateway::foreign(&later).dialled_by(&Keypair::generate()).await;
    let Err(DialError::Handshake(error)) = dialled else { panic!("the handshake did not fail") };
    assert_eq!(alert(error), NO_APPLICATION_PROTOCOL);
}

#[tokio::test]
async fn a_node_that_comes_back_gets_no_early_data() {
    let (gateway, mut client) = (Gateway::start(), Endpoint::client(LOOPBACK).unwrap());
    client.set_default_client_config(Foreign::correct().client());
    let connect = || client.connect(gateway.address, "hexis").unwrap();
    let (first, accepted) = tokio::join!(connect(), gateway.accept());
    // A ticket would have come before this frame.
    send_one(&accepted.unwrap(), &first.unwrap()).await;
    assert!(connect().into_0rtt().is_err());
}

#[tokio::test]
async fn a_nodes_endpoint_accepts_no_connection() {
    let gateway = Gateway::start();
    let (node, accepted) = gateway.link().await;
    let mut impatient = TransportConfig::default();
    let (round_trip, patience) = (Duration::from_millis(10), Duration::from_millis(200));
    impatient.initial_rtt(round_trip).max_idle_timeout(Some(patience.try_into().unwrap()));
    let mut config = Foreign::correct().client();
    config.transport_config(Arc::new(impatient));

    let caller = Endpoint::client(LOOPBACK).unwrap();
    let calling = caller.connect_with(config, accepted.remote_address(), "hexis").unwrap();
    tokio::select! {
        biased;
        _ = node.endpoint.accept() => panic!("the node was offered a connection"),
        called = calling => assert!(called.is_err()),
    }
    send_one(&accepted, &node.connection).await;
}

#[tokio::test]
async fn a_key_has_two_streams_and_a_small_window_until_it_is_paired() {
    let gateway = Gateway::start();
    let (Dialled { connection: node, .. }, accepted) = gateway.link().await;
    let (mut control, _receive) = node.open_bi().await.unwrap();
    let _second = node.open_bi().await.unwrap();
    assert!(would_wait(node.open_bi()).await && would_wait(node.open_uni()).await);
    let jobs = vec![hexis_protocol::JobId::random(); 4096];
    let large = frame::encode(&NodeEvent::Holding(jobs)).unwrap();
    let sent = control.write(&large).await.unwrap();
    assert!(sent < large.len() && would_wait(control.write(&large[sent..])).await);

    quic::widen(&accepted);
    control.write_all(&large[sent..]).await.unwrap();
    node.open_bi().await.unwrap();
}

#[tokio::test]
async fn a_close_arrives_with_its_code_and_an_escaped_reason() {
    use Close::*;
    let gateway = Gateway::start();
    for code in [Leaving, Violation, Busy, Replaced, Rejected, Revoked] {
        let (node, accepted) = gateway.link().await;
        code.send(&accepted, "bye\x1b[2J");
        let heard = Close::received(&node.connection.closed().await);
        assert_eq!(heard, Some((code, r"bye\u{1b}[2J".to_owned())));
        assert_eq!(Close::received(&accepted.closed().await), None);
    }
}

#[tokio::test]
async fn a_close_code_from_a_later_version_lets_the_node_come_back() {
    let gateway = Gateway::start();
    let (node, accepted) = gateway.link().await;
    accepted.close(99u32.into(), b"\xff");
    let heard = Close::received(&node.connection.closed().await);
    assert_eq!(heard.map(|(code, _)| code), Some(Close::Leaving));
}

#[tokio::test]
async fn a_gateway_can_put_off_a_return_by_half_a_minute_at_most() {
    let asked = Close::leaving_with(Duration::from_secs(2));
    for (code, seconds) in [(asked, 2), (quinn::VarInt::MAX, 30), (2u32.into(), 0)] {
        let gateway = Gateway::start();
        let (node, link) = gateway.link().await;
        link.close(code, b"");
        node.connection.closed().await;
        assert_eq!(Close::spread(&node.connection), Duration::from_secs(seconds));
    }
}
