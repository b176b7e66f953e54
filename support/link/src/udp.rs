//! The UDP carrier, at the end that dials.

use std::future::poll_fn;
use std::io::{self, IoSliceMut};
use std::net::SocketAddr;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll, ready};
use std::time::Duration;

use hexis_protocol::{Address, udp};
use quinn::udp::{RecvMeta, Transmit};
use quinn::{AsyncUdpSocket, UdpPoller};
use tokio::time::timeout;
use tokio_util::sync::CancellationToken;

/// Long enough for a resolver to give up on its first server and ask its second.
const RESOLVE_PATIENCE: Duration = Duration::from_secs(8);
/// The start of a packet in a version that nobody speaks (RFC 9000, section 15), and the length of
/// the connection id that follows.
const UNKNOWN_VERSION: [u8; 6] = [0xc0, 0x1a, 0x2a, 0x3a, 0x4a, 16];
/// The least that a path must carry for QUIC.
const PROBE_SIZE: usize = 1200;

#[derive(Debug)]
pub(crate) struct Udp {
    socket: Arc<dyn AsyncUdpSocket>,
    target: SocketAddr,
    /// Where the link believes its gateway to be, which never changes.
    known_as: SocketAddr,
    /// Cancelled by the first answer.
    heard: CancellationToken,
}

pub(crate) async fn resolve(address: &Address) -> Vec<SocketAddr> {
    let found =
        timeout(RESOLVE_PATIENCE, tokio::net::lookup_host((address.host(), address.port())));
    found.await.into_iter().flatten().flatten().collect()
}

impl Udp {
    pub fn open(
        target: SocketAddr,
        known_as: SocketAddr,
        heard: CancellationToken,
    ) -> io::Result<Arc<Self>> {
        Ok(Arc::new(Self { socket: udp::toward(target)?, target, known_as, heard }))
    }

    /// A socket that has had an answer from `target`. A gateway answers an unknown version with a
    /// list of its own, and keeps nothing.
    pub async fn probed(target: SocketAddr, known_as: SocketAddr) -> io::Result<Arc<Self>> {
        let udp = Self::open(target, known_as, CancellationToken::new())?;
        let (id, mut packet): ([u8; 16], _) = (rand::random(), UNKNOWN_VERSION.to_vec());
        packet.extend(id);
        packet.resize(PROBE_SIZE, 0);
        let mut poller = Arc::clone(&udp).create_io_poller();
        poll_fn(|context| poller.as_mut().poll_writable(context)).await?;
        let (ecn, segment_size, src_ip) = (None, None, None);
        udp.try_send(&Transmit {
            destination: target,
            ecn,
            contents: &packet,
            segment_size,
            src_ip,
        })?;
        loop {
            let mut about = [RecvMeta::default()];
            let mut buffers = [IoSliceMut::new(&mut packet)];
            poll_fn(|context| udp.poll_recv(context, &mut buffers, &mut about)).await?;
            if packet[..about[0].len].windows(id.len()).any(|echo| echo == id) {
                return Ok(udp);
            }
        }
    }
}

impl AsyncUdpSocket for Udp {
    fn create_io_poller(self: Arc<Self>) -> Pin<Box<dyn UdpPoller>> {
        Arc::clone(&self.socket).create_io_poller()
    }

    fn try_send(&self, transmit: &Transmit) -> io::Result<()> {
        self.socket.try_send(&Transmit { destination: self.target, ..*transmit })
    }

    fn poll_recv(
        &self,
        context: &mut Context,
        buffers: &mut [IoSliceMut<'_>],
        about: &mut [RecvMeta],
    ) -> Poll<io::Result<usize>> {
        let count = ready!(self.socket.poll_recv(context, buffers, about))?;
        for about in about[..count].iter_mut().filter(|about| about.addr == self.target) {
            about.addr = self.known_as;
            self.heard.cancel();
        }
        Poll::Ready(Ok(count))
    }

    fn local_addr(&self) -> io::Result<SocketAddr> {
        self.socket.local_addr()
    }

    fn max_transmit_segments(&self) -> usize {
        self.socket.max_transmit_segments()
    }

    fn max_receive_segments(&self) -> usize {
        self.socket.max_receive_segments()
    }

    fn may_fragment(&self) -> bool {
        self.socket.may_fragment()
    }
}
