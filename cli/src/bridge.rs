//! The way to a gateway on another machine: a loopback port whose connections each become a QUIC
//! stream. The gateway takes only this process's token on them, so other users gain nothing by it.

use std::io;
use std::net::{Ipv4Addr, SocketAddr};
use std::sync::{Mutex, PoisonError, mpsc};
use std::time::Duration;

use hexis_protocol::limits::{MAX_FRAME, OUTPUT_CHUNK};
use hexis_protocol::message::{GatewayEvent, Hello, NodeEvent, OperatorRequest};
use hexis_protocol::quic::{Close, Dialled};
use hexis_protocol::{Keypair, NodeName, Secret, VERSION, dial, frame};
use quinn::Connection;
use tokio::io::{BufReader, copy, copy_buf};
use tokio::net::{TcpListener, TcpStream};
use tokio::time::timeout;

use crate::login::Login;

const WELCOME_PATIENCE: Duration = Duration::from_secs(15);
/// Enough for the goodbye to leave. Nobody waits for its echo.
const FAREWELL: Duration = Duration::from_millis(5);

/// A process serves one instance, so it has one bridge at a time.
static OPEN: Mutex<Option<Open>> = Mutex::new(None);

#[derive(Clone)]
pub struct Bridge {
    pub address: SocketAddr,
    pub token: Secret,
    /// What the gateway calls this operator.
    pub name: NodeName,
}

struct Open {
    login: Login,
    bridge: Bridge,
    connection: Connection,
}

#[derive(Debug, thiserror::Error)]
pub enum BridgeError {
    #[error(transparent)]
    Dial(#[from] dial::Failure),
    #[error("the gateway turned this machine away: {0}")]
    Refused(String),
    #[error("the gateway does not answer ({0})")]
    Lost(#[from] io::Error),
}

impl BridgeError {
    pub fn may_pass(&self) -> bool {
        !matches!(self, Self::Refused(_) | Self::Dial(dial::Failure::WrongKey(..)))
    }
}

/// The bridge that is open, or else a new one.
pub fn open(login: &Login, key: Keypair, invite: Option<Secret>) -> Result<Bridge, BridgeError> {
    let mut kept = OPEN.lock().unwrap_or_else(PoisonError::into_inner);
    if let Some(open) =
        kept.as_ref().filter(|it| it.login == *login && it.connection.close_reason().is_none())
    {
        return Ok(open.bridge.clone());
    }
    let (login, (report, opened)) = (login.clone(), mpsc::channel());
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    std::thread::spawn(move || {
        runtime.block_on(async {
            match greet(login, &key, invite).await {
                Err(error) => drop(report.send(Err(error))),
                Ok((open, listener)) => {
                    let (connection, digest) =
                        (open.connection.clone(), open.bridge.token.digest());
                    drop(report.send(Ok(open)));
                    carry(&listener, &connection, &digest).await;
                }
            }
        });
    });
    Ok(kept.insert(opened.recv().map_err(io::Error::other)??).bridge.clone())
}

/// Says goodbye, so that the gateway need not wait to learn that this caller has gone.
pub fn close() {
    if let Ok(Some(open)) = OPEN.try_lock().map(|mut kept| kept.take()) {
        Close::Leaving.send(&open.connection, "");
        std::thread::sleep(FAREWELL);
    }
}

async fn greet(
    login: Login,
    key: &Keypair,
    invite: Option<Secret>,
) -> Result<(Open, TcpListener), BridgeError> {
    let Dialled { connection, .. } =
        dial::connect(key, std::slice::from_ref(&login.address), login.fingerprint).await?;
    let hello = Hello {
        role: Hello::ROLE_OPERATOR.to_owned(),
        name: Hello::ROLE_OPERATOR.parse().map_err(io::Error::other)?,
        version: VERSION.to_owned(),
        system: String::new(),
        capabilities: [].into(),
        journal: 0,
        invite,
    };
    let exchange = async {
        let (mut send, mut receive) = connection.open_bi().await.ok()?;
        frame::write(&mut send, &NodeEvent::Hello(hello)).await.ok()?;
        frame::read(&mut receive, MAX_FRAME).await.ok()?
    };
    let Ok(Some(GatewayEvent::Welcome(welcome))) = timeout(WELCOME_PATIENCE, exchange).await else {
        return Err(match connection.close_reason().as_ref().and_then(Close::received) {
            Some((Close::Rejected | Close::Revoked, why)) => BridgeError::Refused(why),
            other => {
                io::Error::other(other.map_or("no welcome came".to_owned(), |(_, why)| why)).into()
            }
        });
    };
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await?;
    let bridge =
        Bridge { address: listener.local_addr()?, token: Secret::random(), name: welcome.name };
    Ok((Open { login, bridge, connection }, listener))
}

/// Until the connection ends.
async fn carry(listener: &TcpListener, connection: &Connection, digest: &str) {
    loop {
        tokio::select! {
            Ok((socket, _)) = listener.accept() => drop(tokio::spawn(splice(socket, connection.clone(), digest.to_owned()))),
            _ = connection.closed() => return,
        }
    }
}

async fn splice(mut socket: TcpStream, connection: Connection, digest: String) -> io::Result<()> {
    socket.set_nodelay(true)?;
    let (mut send, receive) = connection.open_bi().await?;
    frame::write(&mut send, &OperatorRequest::Http(digest)).await.map_err(io::Error::other)?;
    let ((mut requests, mut answers), mut receive) =
        (socket.split(), BufReader::with_capacity(OUTPUT_CHUNK, receive));
    let ask = async {
        // A gateway that stops reading, as for a body that is too large, still has an answer.
        if copy(&mut requests, &mut send).await.is_err() {
            let _ = copy(&mut requests, &mut tokio::io::sink()).await;
        }
    };
    tokio::select! {
        () = ask => Ok(()),
        answered = copy_buf(&mut receive, &mut answers) => answered.map(drop),
    }
}
