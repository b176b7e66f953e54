//! Joins the sends of a flood. quinn hands the kernel ten packets at a time, and with Ethernet's small
//! ones, the calls and the wake-ups at the other end then cost more than the bytes.

use std::io::{self, ErrorKind, IoSliceMut};
use std::net::SocketAddr;
use std::pin::Pin;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::task::{Context, Poll};

use quinn::udp::{EcnCodepoint, RecvMeta, Transmit};
use quinn::{AsyncUdpSocket, UdpPoller};

/// A send of this many packets is likely to have more behind it.
const FULL: usize = 10;
/// What one UDP send can carry.
const MAX_BYTES: usize = 65_000;

#[derive(Debug)]
pub(crate) struct Batching(Arc<Shared>);

#[derive(Debug)]
struct Shared {
    socket: Arc<dyn AsyncUdpSocket>,
    batch: Mutex<Batch>,
}

#[derive(Debug, Default)]
struct Batch {
    /// The destination, the marking and the size of each packet in `bytes`.
    kind: Option<(SocketAddr, Option<EcnCodepoint>, usize)>,
    bytes: Vec<u8>,
    /// Whether a task will send it if nothing follows.
    is_watched: bool,
}

impl Batching {
    pub fn new(socket: Arc<dyn AsyncUdpSocket>) -> Self {
        Self(Arc::new(Shared { socket, batch: Mutex::default() }))
    }
}

impl Shared {
    fn batch(&self) -> MutexGuard<'_, Batch> {
        self.batch.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Only a full socket keeps the batch. After any other failure it is lost, as packets may be.
    fn flush(&self, batch: &mut Batch) -> io::Result<()> {
        if let Some((destination, ecn, size)) = batch.kind {
            let (contents, segment_size) = (&batch.bytes, Some(size));
            match self.socket.try_send(&Transmit {
                destination,
                ecn,
                contents,
                segment_size,
                src_ip: None,
            }) {
                Err(full) if full.kind() == ErrorKind::WouldBlock => return Err(full),
                _ => batch.kind = None,
            }
            batch.bytes.clear();
        }
        Ok(())
    }

    /// Runs once the connection's task has nothing more to send at present.
    async fn watch(self: Arc<Self>) {
        tokio::task::yield_now().await;
        loop {
            {
                let mut batch = self.batch();
                batch.is_watched = self.flush(&mut batch).is_err();
                if !batch.is_watched {
                    return;
                }
            }
            let mut poller = Arc::clone(&self.socket).create_io_poller();
            if std::future::poll_fn(|context| poller.as_mut().poll_writable(context)).await.is_err()
            {
                return *self.batch() = Batch::default();
            }
        }
    }
}

impl AsyncUdpSocket for Batching {
    fn try_send(&self, transmit: &Transmit) -> io::Result<()> {
        let Transmit { destination, ecn, contents, segment_size, src_ip } = *transmit;
        let most = |size: usize| MAX_BYTES.min(size * self.max_transmit_segments());
        let joins =
            |size: &usize| contents.len() == FULL * size && 2 * contents.len() <= most(*size);
        let size = segment_size.filter(joins).filter(|_| src_ip.is_none());
        let (kind, mut batch) = (size.map(|size| (destination, ecn, size)), self.0.batch());
        if batch.kind != kind
            || size.is_some_and(|size| batch.bytes.len() + contents.len() > most(size))
        {
            self.0.flush(&mut batch)?;
        }
        if kind.is_none() {
            return self.0.socket.try_send(transmit);
        }
        batch.kind = kind;
        batch.bytes.extend_from_slice(contents);
        if !std::mem::replace(&mut batch.is_watched, true) {
            tokio::spawn(Arc::clone(&self.0).watch());
        }
        Ok(())
    }

    fn create_io_poller(self: Arc<Self>) -> Pin<Box<dyn UdpPoller>> {
        Arc::clone(&self.0.socket).create_io_poller()
    }

    fn poll_recv(
        &self,
        context: &mut Context,
        buffers: &mut [IoSliceMut<'_>],
        meta: &mut [RecvMeta],
    ) -> Poll<io::Result<usize>> {
        self.0.socket.poll_recv(context, buffers, meta)
    }

    fn local_addr(&self) -> io::Result<SocketAddr> {
        self.0.socket.local_addr()
    }

    fn max_transmit_segments(&self) -> usize {
        self.0.socket.max_transmit_segments()
    }

    fn max_receive_segments(&self) -> usize {
        self.0.socket.max_receive_segments()
    }

    fn may_fragment(&self) -> bool {
        self.0.socket.may_fragment()
    }
}
