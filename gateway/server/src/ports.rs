//! The gateway's sockets: UDP and TCP for nodes, and TCP for the API.

use std::convert::Infallible;
use std::io;
use std::net::SocketAddr;
use std::sync::Arc;

use axum::serve::Listener;
use hexis_instance::{Instance, Settings};
use hexis_mesh::{Mesh, Port};
use hexis_protocol::Keypair;
use rustix::net::sockopt::set_socket_reuseport;
use tokio::net::{TcpListener, TcpSocket};

use crate::error::{ServerError, cause_of};

/// How many free UDP ports are tried, for one whose number is free on TCP too.
const PICKS: usize = 20;
const BACKLOG: u32 = 1024;

pub(crate) struct Ports {
    pub nodes: Port,
    pub api: TcpListener,
    /// Whether the API's socket gets connections that are meant for the nodes' port.
    pub is_shared: bool,
    /// The nodes' port on TCP, or why there is none. `None` if the API's socket is all of it.
    pub tcp: Result<Option<TcpListener>, String>,
}

impl Ports {
    pub async fn bind(
        instance: &Instance,
        key: &Keypair,
        settings: &Settings,
    ) -> Result<Self, ServerError> {
        let (mut nodes, address) = (bind_udp(instance, key, settings.listen())?, settings.api());
        nodes.advertised = settings.advertised(nodes.bound)?;
        let failed = |source| ServerError::Bind { address, protocol: "TCP", flag: "--api", source };
        let api = TcpListener::bind(address).await.map_err(failed)?;
        let address = api.local_addr()?;
        let is_shared = hexis_instance::overlap(nodes.bound, address);
        let tcp = match nodes.bound == address {
            true => Ok(None),
            false => bind_tcp(nodes.bound, is_shared.then_some(&api)).map(Some),
        };
        Ok(Self { nodes, api, is_shared, tcp: tcp.map_err(|error| cause_of(&error)) })
    }
}

pub(crate) async fn serve_nodes(listener: Option<TcpListener>, mesh: &Arc<Mesh>) -> Infallible {
    let Some(mut listener) = listener else { return std::future::pending().await };
    loop {
        mesh.take_connection(Listener::accept(&mut listener).await.0);
    }
}

fn bind_udp(instance: &Instance, key: &Keypair, address: SocketAddr) -> Result<Port, ServerError> {
    let bind = |port| Port::bind(key, SocketAddr::new(address.ip(), port));
    let failed = |source| ServerError::Bind { address, protocol: "UDP", flag: "--listen", source };
    if address.port() != 0 {
        return bind(address.port()).map_err(failed);
    }
    if let Some(Ok(port)) = instance.picked_port().map(bind) {
        return Ok(port);
    }
    let mut port = bind(0).map_err(failed)?;
    for _ in 1..PICKS {
        if bind_tcp(port.bound, None).is_ok() {
            break;
        }
        port = bind(0).map_err(failed)?;
    }
    instance.note_picked_port(port.bound.port())?;
    Ok(port)
}

/// Linux lets a socket for every address stand beside one for loopback only if both ask for that.
/// The API's asks once it is bound, so that a second gateway still finds its port taken.
fn bind_tcp(address: SocketAddr, beside: Option<&TcpListener>) -> io::Result<TcpListener> {
    let socket = if address.is_ipv4() { TcpSocket::new_v4() } else { TcpSocket::new_v6() }?;
    socket.set_reuseaddr(true)?;
    if let Some(api) = beside {
        set_socket_reuseport(api, true)?;
        socket.set_reuseport(true)?;
    }
    socket.bind(address)?;
    socket.listen(BACKLOG)
}
