//! The UDP socket under an endpoint.

#[cfg(windows)]
mod plain;

use std::io;
use std::net::{SocketAddr, UdpSocket};
use std::sync::Arc;

use quinn::{AsyncUdpSocket, Runtime, TokioRuntime};

/// Takes a whole window, or the burst from a fleet that answers at once. The system may allow less.
const SOCKET_BUFFER: usize = 4 << 20;

/// Only for use inside a Tokio runtime.
pub(crate) fn bind(address: SocketAddr) -> io::Result<Arc<dyn AsyncUdpSocket>> {
    let socket = UdpSocket::bind(address)?;
    let _ = socket2::SockRef::from(&socket).set_recv_buffer_size(SOCKET_BUFFER);
    #[cfg(windows)]
    if quinn::udp::UdpSocketState::new((&socket).into()).is_err() {
        return plain::wrap(socket);
    }
    TokioRuntime.wrap_udp_socket(socket)
}
