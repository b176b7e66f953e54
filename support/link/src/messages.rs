//! Datagrams as the messages of a WebSocket, for both of its ends. A message is the size of its
//! datagrams (`u16`), and then those. Only the last may be shorter.

use std::io::{self, IoSliceMut};
use std::net::SocketAddr;
use std::sync::{Mutex, PoisonError};
use std::task::{Context, Poll, ready};

use bytes::{Buf, Bytes};
use futures_util::{SinkExt, StreamExt};
use quinn::udp::{RecvMeta, Transmit};
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::sync::mpsc;
use tokio_tungstenite::WebSocketStream;
use tokio_tungstenite::tungstenite::protocol::WebSocketConfig;
use tokio_tungstenite::tungstenite::{Error, Message};

/// The WebSocket's subprotocol.
pub const PROTOCOL: &str = "hexis";
/// As many as one UDP receive can hold, so that a stranger's message costs no more than that.
pub(crate) const MAX_DATAGRAMS: usize = 64;
const MAX_MESSAGE: usize = 64 << 10;
/// Each of a gateway's thousands of sockets has a buffer of this size for each direction.
const BUFFER: usize = 16 << 10;

pub fn config() -> WebSocketConfig {
    WebSocketConfig::default()
        .read_buffer_size(BUFFER)
        .write_buffer_size(BUFFER)
        .max_write_buffer_size(4 * MAX_MESSAGE)
        .max_message_size(Some(MAX_MESSAGE))
        .max_frame_size(Some(MAX_MESSAGE))
}

pub fn pack(transmit: &Transmit) -> Bytes {
    let size = transmit.segment_size.unwrap_or(transmit.contents.len()) as u16;
    [&size.to_be_bytes(), transmit.contents].concat().into()
}

/// The datagrams of one message.
#[derive(Debug)]
pub struct Arrival {
    from: SocketAddr,
    size: usize,
    datagrams: Bytes,
}

impl Arrival {
    fn unpack(from: SocketAddr, mut datagrams: Bytes) -> Option<Self> {
        let size = usize::from(datagrams.try_get_u16().ok()?);
        (1..=size * MAX_DATAGRAMS).contains(&datagrams.len()).then_some(Self {
            from,
            size,
            datagrams,
        })
    }
}

/// Gives quinn what has arrived.
#[derive(Debug)]
pub struct Inbox(Mutex<(mpsc::Receiver<Arrival>, Option<Arrival>)>);

impl Inbox {
    /// With `room` messages waiting, no socket is read.
    pub fn new(room: usize) -> (mpsc::Sender<Arrival>, Self) {
        let (arrive, arrived) = mpsc::channel(room);
        (arrive, Self(Mutex::new((arrived, None))))
    }

    /// A closed socket is silent, since an error would end the link, which another may yet carry.
    pub fn poll_recv(
        &self,
        context: &mut Context,
        buffer: &mut IoSliceMut<'_>,
        about: &mut RecvMeta,
    ) -> Poll<io::Result<usize>> {
        let (arrived, begun) = &mut *self.0.lock().unwrap_or_else(PoisonError::into_inner);
        while begun.as_ref().is_none_or(|it| it.datagrams.is_empty() || it.size > buffer.len()) {
            let Some(next) = ready!(arrived.poll_recv(context)) else { return Poll::Pending };
            *begun = Some(next);
        }
        let Some(Arrival { from, size, datagrams }) = begun else { return Poll::Pending };
        let len = datagrams.len().min(buffer.len() / *size * *size);
        datagrams.copy_to_slice(&mut buffer[..len]);
        *about = RecvMeta { addr: *from, len, stride: *size, ..RecvMeta::default() };
        Poll::Ready(Ok(1))
    }
}

/// Passes messages both ways, until the socket breaks or says anything else, or `outbox` is closed.
pub async fn carry(
    socket: WebSocketStream<impl AsyncRead + AsyncWrite + Unpin>,
    peer: SocketAddr,
    inbox: &mpsc::Sender<Arrival>,
    mut outbox: mpsc::Receiver<Bytes>,
) {
    let (mut sink, mut stream) = socket.split();
    let read = async {
        loop {
            match stream.next().await?.ok()? {
                Message::Binary(message) => {
                    inbox.send(Arrival::unpack(peer, message)?).await.ok()?
                }
                Message::Ping(_) | Message::Pong(_) => {}
                _ => return Some(()),
            }
        }
    };
    let write = async {
        while let Some(message) = outbox.recv().await {
            sink.feed(Message::Binary(message)).await?;
            if outbox.is_empty() {
                sink.flush().await?;
            }
        }
        Ok::<(), Error>(())
    };
    tokio::select! {
        biased;
        _ = write => {}
        _ = read => {}
    }
}

#[cfg(test)]
mod tests {
    use std::task::Waker;

    use super::*;

    const FROM: SocketAddr =
        SocketAddr::new(std::net::IpAddr::V4(std::net::Ipv4Addr::LOCALHOST), 1);

    #[test]
    fn a_small_buffer_gets_whole_datagrams_and_none_that_is_too_large() {
        let (arrive, inbox) = Inbox::new(2);
        for message in [&b"\0\x09too large"[..], b"\0\x03onetwosixa"] {
            arrive.try_send(Arrival::unpack(FROM, message.into()).unwrap()).unwrap();
        }
        let (mut context, mut got) = (Context::from_waker(Waker::noop()), Vec::new());
        let (mut buffer, mut about) = ([0; 7], RecvMeta::default());
        while inbox
            .poll_recv(&mut context, &mut IoSliceMut::new(&mut buffer), &mut about)
            .is_ready()
        {
            got.push((buffer[..about.len].to_vec(), about.stride));
        }
        assert_eq!(got, [(b"onetwo".to_vec(), 3), (b"sixa".to_vec(), 3)]);
    }

    #[test]
    fn a_message_with_no_datagram_or_too_many_is_refused() {
        let many = [&[0, 1][..], &[7; MAX_DATAGRAMS + 1]].concat();
        for message in [vec![], vec![1], vec![0, 5], vec![0, 0, 7], many] {
            assert!(Arrival::unpack(FROM, message.into()).is_none());
        }
    }
}
