//! The TCP carrier, at the end that dials.

use std::fmt;
use std::io::{self, ErrorKind, IoSliceMut};
use std::net::SocketAddr;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll, ready};

use bytes::Bytes;
use hexis_net::Route;
use hexis_protocol::{Address, LINK_PATH};
use quinn::udp::{RecvMeta, Transmit};
use quinn::{AsyncUdpSocket, UdpPoller};
use tokio::sync::mpsc::{self, error::TrySendError};
use tokio_tungstenite::client_async_with_config;
use tokio_tungstenite::tungstenite::{ClientRequestBuilder, Error};
use tokio_util::sync::{CancellationToken, PollSender};
use url::Url;

use crate::messages::{self, Inbox, MAX_DATAGRAMS, PROTOCOL};

/// Messages that wait in each direction. With more to send, the connection waits.
const QUEUE: usize = 4;
/// quinn sends no more at once, and that many of the largest fit in a message.
const PER_MESSAGE: usize = 10;

#[derive(Debug)]
pub(crate) struct WebSocket {
    known_as: SocketAddr,
    inbox: Inbox,
    outbox: mpsc::Sender<Bytes>,
    pub closed: CancellationToken,
}

#[derive(Debug)]
struct Room(PollSender<Bytes>);

impl WebSocket {
    /// What it receives comes from `known_as`, where the link believes its gateway to be. It stays
    /// open until it is dropped.
    pub async fn open(address: &Address, known_as: SocketAddr) -> Result<Arc<Self>, String> {
        let url = match address.is_direct() {
            true => format!("ws://{address}{LINK_PATH}"),
            false => address.to_string(),
        };
        let server: Url = url.parse().map_err(|error| format!("{error}"))?;
        let route = Route::to(&server).map_err(|error| error.to_string())?;
        let failed = |why: &dyn fmt::Display| format!("{why}{route}");
        let stream = route.connect(&server).await.map_err(|why| failed(&why))?;
        let request = ClientRequestBuilder::new(url.parse().map_err(|why| failed(&why))?)
            .with_sub_protocol(PROTOCOL);
        let socket = match client_async_with_config(request, stream, Some(messages::config())).await
        {
            Ok((socket, _)) => socket,
            Err(Error::Http(answer)) => {
                return Err(failed(&format_args!("a web server answers {}", answer.status())));
            }
            Err(Error::Io(why)) => return Err(failed(&why.kind())),
            Err(_) => return Err(failed(&"what answers is no gateway")),
        };
        let ((arrive, inbox), (outbox, waiting)) = (Inbox::new(QUEUE), mpsc::channel(QUEUE));
        let closed = CancellationToken::new();
        let open = closed.clone().drop_guard();
        tokio::spawn(async move {
            messages::carry(socket, known_as, &arrive, waiting).await;
            drop(open);
        });
        Ok(Arc::new(Self { known_as, inbox, outbox, closed }))
    }
}

impl AsyncUdpSocket for WebSocket {
    fn create_io_poller(self: Arc<Self>) -> Pin<Box<dyn UdpPoller>> {
        Box::pin(Room(PollSender::new(self.outbox.clone())))
    }

    fn try_send(&self, transmit: &Transmit) -> io::Result<()> {
        match self.outbox.try_reserve() {
            Ok(room) => room.send(messages::pack(transmit)),
            Err(TrySendError::Full(())) => return Err(ErrorKind::WouldBlock.into()),
            // Lost, as packets may be.
            Err(TrySendError::Closed(())) => {}
        }
        Ok(())
    }

    fn poll_recv(
        &self,
        context: &mut Context,
        buffers: &mut [IoSliceMut<'_>],
        about: &mut [RecvMeta],
    ) -> Poll<io::Result<usize>> {
        self.inbox.poll_recv(context, &mut buffers[0], &mut about[0])
    }

    fn local_addr(&self) -> io::Result<SocketAddr> {
        Ok(self.known_as)
    }

    fn max_transmit_segments(&self) -> usize {
        PER_MESSAGE
    }

    /// An endpoint sizes its buffers once, so they must also suit a later UDP socket.
    fn max_receive_segments(&self) -> usize {
        MAX_DATAGRAMS
    }

    fn may_fragment(&self) -> bool {
        false
    }
}

impl UdpPoller for Room {
    fn poll_writable(mut self: Pin<&mut Self>, context: &mut Context) -> Poll<io::Result<()>> {
        let _ = ready!(self.0.poll_reserve(context));
        self.0.abort_send();
        Poll::Ready(Ok(()))
    }
}
