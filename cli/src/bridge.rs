//! The way to a gateway on another machine: a loopback port whose connections each become a QUIC
//! stream. The gateway takes only this process's token on them, so other users gain nothing by it.

use std::io;
use std::net::{Ipv4Addr, SocketAddr};
use std::sync::{Arc, Mutex, OnceLock, PoisonError, mpsc};
use std::thread::JoinHandle;
use std::time::Duration;

use hexis_instance::Instance;
use hexis_link::{Failure, Link, Start};
use hexis_protocol::limits::{MAX_FRAME, OUTPUT_CHUNK};
use hexis_protocol::message::{GatewayEvent, Hello, NodeEvent, OperatorRequest};
use hexis_protocol::quic::{Close, Role};
use hexis_protocol::{Keypair, NodeName, Secret, frame};
use quinn::{Connection, RecvStream};
use tokio::io::{BufReader, copy, copy_buf};
use tokio::net::{TcpListener, TcpStream};
use tokio::time::timeout;

use crate::login::Login;

const WELCOME_PATIENCE: Duration = Duration::from_secs(15);

/// A process serves one instance, so it has one bridge at a time.
static OPEN: Mutex<Option<Open>> = Mutex::new(None);

#[derive(Clone)]
pub struct Bridge {
    pub address: SocketAddr,
    pub token: Secret,
    verdict: Arc<OnceLock<Verdict>>,
}

/// The gateway's answer to this operator's hello.
#[derive(Clone)]
enum Verdict {
    Welcome(NodeName),
    Refused(String),
    Lost(String),
}

struct Open {
    login: Login,
    bridge: Bridge,
    connection: Connection,
    thread: JoinHandle<()>,
}

#[derive(Debug, thiserror::Error)]
pub enum BridgeError {
    #[error(transparent)]
    Dial(#[from] Failure),
    #[error("the gateway turned this machine away: {0}")]
    Refused(String),
    #[error("the gateway does not answer ({0})")]
    Lost(#[from] io::Error),
}

impl BridgeError {
    pub fn may_pass(&self) -> bool {
        !matches!(self, Self::Refused(_) | Self::Dial(Failure::WrongKey(..)))
    }
}

impl Bridge {
    /// Waits until the gateway has admitted this operator, and says what it calls it. A request need
    /// not wait for that: it travels with the hello, and breaks off if the key is turned away.
    pub fn admitted(&self) -> Result<NodeName, BridgeError> {
        match self.verdict.wait().clone() {
            Verdict::Welcome(name) => Ok(name),
            Verdict::Refused(why) => Err(BridgeError::Refused(why)),
            Verdict::Lost(why) => Err(io::Error::other(why).into()),
        }
    }
}

/// The bridge that is open, or else a new one.
pub fn open(
    instance: &Instance,
    login: &Login,
    key: Keypair,
    invite: Option<Secret>,
) -> Result<Bridge, BridgeError> {
    let mut kept = OPEN.lock().unwrap_or_else(PoisonError::into_inner);
    if let Some(open) =
        kept.as_ref().filter(|it| it.login == *login && it.connection.close_reason().is_none())
    {
        return Ok(open.bridge.clone());
    }
    let listener = std::net::TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?;
    listener.set_nonblocking(true)?;
    let bridge = Bridge {
        address: listener.local_addr()?,
        token: Secret::random(),
        verdict: Arc::default(),
    };
    let (target, own, (report, dialled)) = (login.clone(), bridge.clone(), mpsc::channel());
    let instance = instance.clone();
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let thread = std::thread::spawn(move || {
        runtime.block_on(async {
            let opened = async {
                Ok::<_, BridgeError>((
                    TcpListener::from_std(listener)?,
                    greet(&target, &key, invite, Login::start(&instance)).await?,
                ))
            };
            let (listener, (link, answers)) = match opened.await {
                Ok(opened) => opened,
                Err(error) => return drop(report.send(Err(error))),
            };
            let connection = &link.connection;
            Login::note_carrier(&instance, link.carrier());
            drop(report.send(Ok(connection.clone())));
            let heard = async { drop(own.verdict.set(hear(connection, answers).await)) };
            let digest = own.token.digest();
            tokio::select! {
                _ = async { tokio::join!(heard, carry(&listener, connection, &digest)) } => {}
                never = link.steer() => match never {},
            }
            // Lets the connection's task send the goodbye. Nobody waits for its echo.
            tokio::task::yield_now().await;
        });
        runtime.shutdown_background();
    });
    let connection = dialled.recv().map_err(io::Error::other)??;
    Ok(kept.insert(Open { login: login.clone(), bridge, connection, thread }).bridge.clone())
}

/// Says goodbye, so that the gateway need not wait to learn that this caller has gone.
pub fn close() {
    if let Ok(Some(open)) = OPEN.try_lock().map(|mut kept| kept.take()) {
        Close::Leaving.send(&open.connection, "");
        let _ = open.thread.join();
    }
}

/// Dials and says hello. The answer comes on the stream that this returns.
async fn greet(
    login: &Login,
    key: &Keypair,
    invite: Option<Secret>,
    start: Start,
) -> Result<(Link, RecvStream), BridgeError> {
    let addresses = std::slice::from_ref(&login.address);
    let link =
        hexis_link::connect(Role::Operator, key, addresses, login.fingerprint, start).await?;
    let hello = Hello { invite, ..Hello::of(Hello::ROLE_OPERATOR).map_err(io::Error::other)? };
    let (mut send, answers) = link.connection.open_bi().await.map_err(io::Error::from)?;
    frame::write(&mut send, &NodeEvent::Hello(hello)).await.map_err(io::Error::other)?;
    Ok((link, answers))
}

async fn hear(connection: &Connection, mut answers: RecvStream) -> Verdict {
    let answer = timeout(WELCOME_PATIENCE, frame::read(&mut answers, MAX_FRAME)).await;
    if let Ok(Ok(Some(GatewayEvent::Welcome(welcome)))) = answer {
        return Verdict::Welcome(welcome.name);
    }
    let verdict = match connection.close_reason().as_ref().and_then(Close::received) {
        Some((Close::Rejected | Close::Revoked, why)) => Verdict::Refused(why),
        other => Verdict::Lost(other.map_or("no welcome came".to_owned(), |(_, why)| why)),
    };
    Close::Leaving.send(connection, "");
    verdict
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
