//! The UDP socket and every WebSocket, as one socket for quinn.

use std::collections::HashMap;
use std::io::{self, IoSliceMut};
use std::net::{IpAddr, SocketAddr, SocketAddrV6};
use std::pin::Pin;
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering::Relaxed};
use std::sync::{Arc, Mutex};
use std::task::{Context, Poll};

use bytes::Bytes;
use hexis_link::messages::{self, Arrival, Inbox};
use hexis_protocol::Carrier;
use quinn::udp::{RecvMeta, Transmit};
use quinn::{AsyncUdpSocket, UdpPoller};
use tokio::sync::{Notify, mpsc};

use crate::presence::lock;

/// To quinn, a WebSocket is its peer's real address as IPv6, with the socket's number as the scope
/// and this as the flow label, which is too wide for a real one.
const OVER_TCP: u32 = u32::MAX;
/// Messages from all peers that wait for quinn.
const INBOX: usize = 16;
/// Messages that wait for one peer. Further ones are dropped, as by a router.
const OUTBOX: usize = 64;

#[derive(Debug)]
pub(super) struct Socket {
    udp: Arc<dyn AsyncUdpSocket>,
    inbox: Inbox,
    pub arrive: mpsc::Sender<Arrival>,
    peers: Mutex<HashMap<SocketAddr, Reach>>,
    opened: AtomicU32,
    /// The carriers take turns, so that a flood on one does not starve the other.
    tcp_first: AtomicBool,
}

#[derive(Debug)]
struct Reach {
    outbox: mpsc::Sender<Bytes>,
    vouched: Arc<Notify>,
}

/// A WebSocket's place, until this is dropped.
pub(super) struct Peer<'a> {
    socket: &'a Socket,
    pub address: SocketAddr,
    /// Rung while a link that has had its verdict uses it.
    pub vouched: Arc<Notify>,
}

pub(crate) fn carrier(address: SocketAddr) -> Carrier {
    match address {
        SocketAddr::V6(address) if address.flowinfo() == OVER_TCP => Carrier::Tcp,
        _ => Carrier::Udp,
    }
}

/// A peer's address as people know it.
pub(crate) fn origin(mut address: SocketAddr) -> SocketAddr {
    if carrier(address) == Carrier::Tcp {
        address = SocketAddr::new(address.ip(), address.port());
    }
    address.set_ip(address.ip().to_canonical());
    address
}

impl Socket {
    pub fn new(udp: Arc<dyn AsyncUdpSocket>) -> Self {
        let ((arrive, inbox), (peers, opened, tcp_first)) = (Inbox::new(INBOX), Default::default());
        Self { udp, inbox, arrive, peers, opened, tcp_first }
    }

    /// With what is to be sent to it.
    pub fn add(&self, from: SocketAddr) -> (Peer<'_>, mpsc::Receiver<Bytes>) {
        let ip = match from.ip() {
            IpAddr::V4(ip) => ip.to_ipv6_mapped(),
            IpAddr::V6(ip) => ip,
        };
        let number = self.opened.fetch_add(1, Relaxed);
        let address = SocketAddrV6::new(ip, from.port(), OVER_TCP, number).into();
        let ((outbox, waiting), vouched) = (mpsc::channel(OUTBOX), Arc::new(Notify::new()));
        lock(&self.peers).insert(address, Reach { outbox, vouched: Arc::clone(&vouched) });
        (Peer { socket: self, address, vouched }, waiting)
    }

    pub fn vouch(&self, address: SocketAddr) {
        if let Some(Reach { vouched, .. }) = lock(&self.peers).get(&address) {
            vouched.notify_one();
        }
    }
}

impl Drop for Peer<'_> {
    fn drop(&mut self) {
        lock(&self.socket.peers).remove(&self.address);
    }
}

impl AsyncUdpSocket for Socket {
    fn create_io_poller(self: Arc<Self>) -> Pin<Box<dyn UdpPoller>> {
        Arc::clone(&self.udp).create_io_poller()
    }

    fn try_send(&self, transmit: &Transmit) -> io::Result<()> {
        if carrier(transmit.destination) == Carrier::Udp {
            return self.udp.try_send(transmit);
        }
        let message = messages::pack(transmit);
        if let Some(Reach { outbox, .. }) = lock(&self.peers).get(&transmit.destination) {
            let _ = outbox.try_send(message);
        }
        Ok(())
    }

    fn poll_recv(
        &self,
        context: &mut Context,
        buffers: &mut [IoSliceMut<'_>],
        about: &mut [RecvMeta],
    ) -> Poll<io::Result<usize>> {
        let mut poll = |tcp: bool| match tcp {
            true => self.inbox.poll_recv(context, &mut buffers[0], &mut about[0]),
            false => self.udp.poll_recv(context, buffers, about),
        };
        let first = self.tcp_first.fetch_not(Relaxed);
        match poll(first) {
            Poll::Pending => poll(!first),
            ready => ready,
        }
    }

    fn local_addr(&self) -> io::Result<SocketAddr> {
        self.udp.local_addr()
    }

    fn max_transmit_segments(&self) -> usize {
        self.udp.max_transmit_segments()
    }

    fn max_receive_segments(&self) -> usize {
        self.udp.max_receive_segments()
    }

    fn may_fragment(&self) -> bool {
        self.udp.may_fragment()
    }
}
