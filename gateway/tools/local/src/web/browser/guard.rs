//! A SOCKS5 proxy, the browser's only way out. So frames, workers and WebSockets pass the address
//! guard as pages do, and a name is resolved once.

use std::collections::VecDeque;
use std::io;
use std::net::{Ipv4Addr, SocketAddr};
use std::sync::{Arc, Mutex};

use hexis_policy::address::Exception;
use tokio::io::{AsyncReadExt, AsyncWriteExt, copy_bidirectional};
use tokio::net::{TcpListener, TcpStream};
use tokio::task::JoinSet;
use url::Url;

use super::lock;
use crate::web::fetch::{failed, permitted_addresses};

/// The gateway needs its descriptors for other things too.
const MAX_CONNECTIONS: usize = 128;
const VERSION: u8 = 5;
const CONNECT: u8 = 1;
/// The only kind of address that Chromium sends, also for one in digits.
const NAME: u8 = 3;

pub(super) struct Guard {
    pub address: SocketAddr,
    pub state: Arc<Mutex<State>>,
    _serving: JoinSet<()>,
}

#[derive(Default)]
pub(super) struct State {
    pub exceptions: Vec<Exception>,
    /// Where the latest connections that failed were to go, and why they failed.
    failures: VecDeque<(Url, String)>,
}

impl State {
    pub fn new(exceptions: Vec<Exception>) -> Self {
        Self { exceptions, failures: VecDeque::new() }
    }

    pub fn failure_of(&self, page: &Url) -> Option<String> {
        let is_its = |url: &Url| {
            url.host() == page.host() && url.port_or_known_default() == page.port_or_known_default()
        };
        self.failures.iter().find(|(url, _)| is_its(url)).map(|(_, why)| why.clone())
    }

    fn note_failure(&mut self, url: &Url, why: String) {
        self.failures.push_front((url.clone(), why));
        self.failures.truncate(MAX_CONNECTIONS);
    }
}

impl Guard {
    pub async fn start() -> io::Result<Self> {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await?;
        let (address, state, mut serving) =
            (listener.local_addr()?, Arc::default(), JoinSet::new());
        let shared = Arc::clone(&state);
        serving.spawn(async move {
            let mut connections = JoinSet::new();
            while let Ok((client, _)) = listener.accept().await {
                while connections.try_join_next().is_some() {}
                if connections.len() < MAX_CONNECTIONS {
                    connections.spawn(relay(client, Arc::clone(&shared)));
                }
            }
        });
        Ok(Self { address, state, _serving: serving })
    }
}

async fn relay(mut client: TcpStream, state: Arc<Mutex<State>>) -> io::Result<()> {
    let url = asked_for(&mut client).await?;
    let exceptions = lock(&state).exceptions.clone();
    let server = async {
        let addresses = permitted_addresses(&url, &exceptions).await?;
        TcpStream::connect(&addresses[..]).await.map_err(|error| failed(&url, error.kind()))
    };
    let server = server.await.inspect_err(|why| lock(&state).note_failure(&url, why.to_string()));
    client.write_all(&[VERSION, server.is_err().into(), 0, 1, 0, 0, 0, 0, 0, 0]).await?;
    let mut server = server.map_err(io::Error::other)?;
    client.set_nodelay(true).and(server.set_nodelay(true))?;
    copy_bidirectional(&mut client, &mut server).await.map(drop)
}

async fn asked_for(client: &mut TcpStream) -> io::Result<Url> {
    expect(client, [VERSION]).await?;
    counted(client).await?;
    client.write_all(&[VERSION, 0]).await?;
    expect(client, [VERSION, CONNECT, 0, NAME]).await?;
    let host = String::from_utf8(counted(client).await?).map_err(io::Error::other)?;
    let host = if host.contains(':') { format!("[{host}]") } else { host };
    Url::parse(&format!("http://{host}:{}", client.read_u16().await?)).map_err(io::Error::other)
}

async fn expect<const N: usize>(client: &mut TcpStream, expected: [u8; N]) -> io::Result<()> {
    let mut said = [0; N];
    client.read_exact(&mut said).await?;
    if said == expected { Ok(()) } else { Err(io::ErrorKind::InvalidData.into()) }
}

async fn counted(client: &mut TcpStream) -> io::Result<Vec<u8>> {
    let mut bytes = vec![0; client.read_u8().await?.into()];
    client.read_exact(&mut bytes).await.map(|_| bytes)
}
