//! What a connection to the nodes' TCP port gets without a known key.

use std::io::{ErrorKind, Read, Write};
use std::net::{SocketAddr, TcpStream};

use hexis_policy::lobby::MAX_GUESTS;
use hexis_testkit::wait_until;
use hexis_testkit::world::{Gateway, Machine, Node};

use super::{NO_UDP, await_carrier, joined, open_gateway};

const UPGRADE: &str = "GET /.hexis/link HTTP/1.1\r\nHost: gateway\r\nConnection: Upgrade\r\nUpgrade: websocket\r\n\
    Sec-WebSocket-Version: 13\r\nSec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==\r\nSec-WebSocket-Protocol: hexis\r\n";
/// A binary message with one datagram of three bytes, under a mask of zeros.
const NOISE: &[u8] = b"\x82\x85\0\0\0\0\0\x03abc";

/// With the status of the answer.
fn upgrade(address: SocketAddr, more: &str) -> (TcpStream, String) {
    let (mut stream, mut answer) = (TcpStream::connect(address).unwrap(), [0; 1024]);
    stream.write_all(format!("{UPGRADE}{more}\r\n").as_bytes()).unwrap();
    let length = stream.read(&mut answer).unwrap();
    (stream, String::from_utf8_lossy(&answer[..length]).split(' ').nth(1).unwrap().to_owned())
}

fn is_closed(mut stream: &TcpStream) -> bool {
    stream.set_nonblocking(true).unwrap();
    stream
        .read(&mut [0; 1024])
        .map_or_else(|error| error.kind() != ErrorKind::WouldBlock, |count| count == 0)
}

#[test]
fn idle_slow_and_chattering_strangers_are_dropped_and_a_node_is_kept() {
    let open = open_gateway();
    open.filter(NO_UDP);
    let node = joined(&open);
    let sockets = || node.shell("ss -Htn state established | awk '{print $3}'");
    let (before, gateway) = (sockets(), Gateway::start());
    let address = gateway.listen();
    let [idle, slow] = [(); 2].map(|()| TcpStream::connect(address).unwrap());
    let [(quiet, status), (chatty, _)] = [(); 2].map(|()| upgrade(address, ""));
    assert_eq!(status, "101");
    (&slow).write_all(b"GET /").unwrap();
    wait_until("the strangers to be dropped", || {
        std::thread::sleep(std::time::Duration::from_millis(300));
        let _ = ((&slow).write_all(b"a"), (&chatty).write_all(NOISE));
        [&idle, &slow, &quiet, &chatty].into_iter().all(is_closed).then_some(())
    });
    assert_eq!((before.lines().count(), sockets()), (1, before.clone()));
}

#[test]
fn a_web_page_and_a_message_past_the_limit_are_refused() {
    let gateway = Gateway::start();
    assert_eq!(upgrade(gateway.listen(), "Origin: https://example.org\r\n").1, "403");
    let (mut large, _) = upgrade(gateway.listen(), "");
    let (patient, _) = upgrade(gateway.listen(), "");
    large.write_all(b"\x82\xff\0\0\0\0\x40\0\0\0\0\0\0\0").unwrap();
    wait_until("the socket to be closed", || is_closed(&large).then_some(()));
    assert!(!is_closed(&patient));
}

#[test]
fn a_crowd_from_one_address_holds_few_sockets_and_keeps_no_node_out() {
    let gateway = open_gateway();
    gateway.filter(NO_UDP);
    let stranger = gateway.neighbour(2);
    let crowd = stranger.spawn_script(&format!(
        "while :; do (for _ in $(seq 400); do exec {{n}}<>/dev/tcp/{}/43817; done; echo gathered; sleep 3); done",
        Machine::HUB
    ));
    crowd.await_text("gathered");
    let held =
        || gateway.shell("ss -Htnp state established dst 10.77.2.2").matches("hexis").count();
    wait_until("a full lobby", || (MAX_GUESTS - 1..=MAX_GUESTS).contains(&held()).then_some(()));
    let mut node = Node::init_on(gateway.neighbour(1), "desk");
    node.join(&gateway);
    await_carrier(&gateway, &node, "tcp");
    assert!(!node.daemon().said().contains("Offline"));
}
