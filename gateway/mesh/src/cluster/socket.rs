//! A datagram socket over PostgreSQL's notifications. QUIC on top of it gives gateways streams
//! with flow control, and keeps out the database's other users, who can listen and notify too.

use std::io::{self, IoSliceMut};
use std::net::{Ipv6Addr, SocketAddr};
use std::pin::Pin;
use std::sync::{Arc, Mutex};
use std::task::{Context, Poll};

use hexis_store::{GatewayId, Store};
use quinn::udp::{RecvMeta, Transmit};
use quinn::{AsyncUdpSocket, UdpPoller};
use tokio::sync::mpsc;

use crate::presence::lock;

/// Datagrams that wait in each direction. Further ones are dropped, as on any network.
const QUEUE: usize = 1024;
const PER_STATEMENT: usize = 64;
/// Gateways' ids stand in the lower half of addresses that never reach a network.
const PREFIX: u128 = 0xfd << 120;

type Datagram = (GatewayId, Vec<u8>);

#[derive(Debug)]
pub(super) struct Socket {
    own: GatewayId,
    outgoing: mpsc::Sender<Datagram>,
    incoming: (mpsc::Sender<Datagram>, Mutex<mpsc::Receiver<Datagram>>),
}

#[derive(Debug)]
struct AlwaysWritable;

pub(super) fn address(gateway: GatewayId) -> SocketAddr {
    (Ipv6Addr::from(PREFIX | u128::from(gateway.0.cast_unsigned())), 1).into()
}

impl Socket {
    /// The socket, and the work of sending for it.
    pub fn new(store: Store) -> (Arc<Self>, impl Future<Output = ()>) {
        let ((outgoing, mut waiting), (arrive, arrived)) =
            (mpsc::channel(QUEUE), mpsc::channel(QUEUE));
        let socket =
            Self { own: store.gateway(), outgoing, incoming: (arrive, Mutex::new(arrived)) };
        let send = async move {
            let mut datagrams = Vec::new();
            while waiting.recv_many(&mut datagrams, PER_STATEMENT).await > 0 {
                let _ = store.post(&std::mem::take(&mut datagrams)).await;
            }
        };
        (Arc::new(socket), send)
    }

    pub fn receive(&self, from: GatewayId, bytes: Vec<u8>) {
        let _ = self.incoming.0.try_send((from, bytes));
    }
}

impl AsyncUdpSocket for Socket {
    fn create_io_poller(self: Arc<Self>) -> Pin<Box<dyn UdpPoller>> {
        Box::pin(AlwaysWritable)
    }

    fn try_send(&self, transmit: &Transmit) -> io::Result<()> {
        if let SocketAddr::V6(to) = transmit.destination {
            let to = GatewayId(to.ip().to_bits() as i64);
            let _ = self.outgoing.try_send((to, transmit.contents.to_vec()));
        }
        Ok(())
    }

    fn poll_recv(
        &self,
        context: &mut Context,
        buffers: &mut [IoSliceMut<'_>],
        about: &mut [RecvMeta],
    ) -> Poll<io::Result<usize>> {
        lock(&self.incoming.1).poll_recv(context).map(|datagram| {
            let (from, bytes) = datagram.ok_or(io::ErrorKind::BrokenPipe)?;
            let len = io::Read::read(&mut bytes.as_slice(), &mut buffers[0])?;
            about[0] = RecvMeta { addr: address(from), len, stride: len, ..RecvMeta::default() };
            Ok(1)
        })
    }

    fn local_addr(&self) -> io::Result<SocketAddr> {
        Ok(address(self.own))
    }
}

impl UdpPoller for AlwaysWritable {
    fn poll_writable(self: Pin<&mut Self>, _: &mut Context) -> Poll<io::Result<()>> {
        Poll::Ready(Ok(()))
    }
}
