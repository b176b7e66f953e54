//! The UDP socket under an endpoint.

#[cfg(windows)]
mod plain;

use std::io;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr, UdpSocket};
use std::sync::Arc;

use quinn::{AsyncUdpSocket, Runtime, TokioRuntime};

use crate::batching::Batching;

/// Takes a whole window, or the burst from a fleet that answers at once. The system may allow less.
const SOCKET_BUFFER: usize = 4 << 20;

/// A socket of its own for a link to `gateway`.
pub fn toward(gateway: SocketAddr) -> io::Result<Arc<dyn AsyncUdpSocket>> {
    let local: IpAddr = match gateway.ip() {
        IpAddr::V4(ip) if ip.is_loopback() => Ipv4Addr::LOCALHOST.into(),
        IpAddr::V6(ip) if ip.is_loopback() => Ipv6Addr::LOCALHOST.into(),
        IpAddr::V4(_) => Ipv4Addr::UNSPECIFIED.into(),
        IpAddr::V6(_) => Ipv6Addr::UNSPECIFIED.into(),
    };
    Ok(Arc::new(Batching::new(bind(SocketAddr::new(local, 0))?)))
}

/// Only for use inside a Tokio runtime.
pub fn bind(address: SocketAddr) -> io::Result<Arc<dyn AsyncUdpSocket>> {
    let socket = UdpSocket::bind(address)?;
    let _ = socket2::SockRef::from(&socket).set_recv_buffer_size(SOCKET_BUFFER);
    #[cfg(windows)]
    if quinn::udp::UdpSocketState::new((&socket).into()).is_err() {
        return plain::wrap(socket);
    }
    TokioRuntime.wrap_udp_socket(socket)
}
