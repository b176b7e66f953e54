//! One attempt to reach the gateway: every name is resolved anew, and every address tried at once.

use std::collections::BTreeSet;
use std::net::{IpAddr, Ipv4Addr, SocketAddr};
use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use futures_util::future::{Either, select};
use futures_util::stream::{FuturesUnordered, StreamExt};
use hexis_protocol::quic::{self, DialError, Role};
use hexis_protocol::{Address, Carrier, Fingerprint, Keypair};
use hexis_text as text;
use quinn::AsyncUdpSocket;
use tokio::time::timeout;
use tokio_util::sync::CancellationToken;

use crate::Link;
use crate::udp::{self, Udp};
use crate::websocket::WebSocket;

/// Blocked UDP gives no refusal, only silence.
pub(crate) const PATIENCE: Duration = Duration::from_secs(5);
/// How long UDP has to be answered before TCP is tried as well.
const HEAD_START: Duration = Duration::from_millis(250);
/// Where a link that begins on TCP believes its gateway to be. Nothing is ever sent there.
const NOWHERE: SocketAddr = SocketAddr::new(IpAddr::V4(Ipv4Addr::new(192, 0, 2, 1)), 1);

#[derive(Debug, thiserror::Error)]
pub enum Failure {
    #[error("the gateway at {0} has another key than the pinned one: {1}")]
    WrongKey(Address, Fingerprint),
    #[error("the gateway has too many others connecting")]
    Crowded,
    /// Each address, with what happened there.
    #[error("cannot reach the gateway at {0}. {advice}", advice = advice(.0))]
    Unreachable(String),
}

fn advice(what: &str) -> &'static str {
    if what.contains("certificate") {
        "Check the proxy's certificate, or name its authority's file in SSL_CERT_FILE."
    } else if what.contains("through the proxy") {
        "Check that proxy and that it allows this port, or add the gateway's host to NO_PROXY."
    } else if what.starts_with("wss://") {
        "Check the reverse proxy, and that the gateway runs (see `hexis doctor` there)."
    } else {
        "Likely causes: the gateway is not running or listens on loopback only (see `hexis status` \
         there), the address is wrong, or a firewall blocks UDP and TCP to that port."
    }
}

impl Failure {
    pub fn is_wrong_key(&self) -> bool {
        matches!(self, Self::WrongKey(..))
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Start {
    UdpFirst,
    /// For a network where UDP is known to have failed.
    Together,
}

struct Attempt<'a> {
    role: Role,
    key: &'a Keypair,
    /// `None` takes any key.
    pin: Option<Fingerprint>,
    start: Start,
}

pub async fn connect(
    role: Role,
    key: &Keypair,
    addresses: &[Address],
    pin: Fingerprint,
    start: Start,
) -> Result<Link, Failure> {
    let attempt = Attempt { role, key, pin: Some(pin), start };
    first(addresses.iter().map(|address| attempt.reach(address))).await
}

/// The fingerprint of whatever gateway answers at `address`, and by which carrier. It is asked
/// under a throwaway key, and sent nothing.
pub async fn discover(address: &Address) -> Result<(Fingerprint, Carrier), Failure> {
    let (key, start) = (&Keypair::generate(), Start::UdpFirst);
    let link = Attempt { role: Role::Node, key, pin: None, start }.reach(address).await?;
    Ok((link.fingerprint, link.carrier()))
}

impl Attempt<'_> {
    /// A handshake cannot change its path, so each carrier makes its own.
    async fn reach(&self, address: &Address) -> Result<Link, Failure> {
        let (heard, udp_failed) = (CancellationToken::new(), CancellationToken::new());
        let tcp = async {
            if self.start == Start::UdpFirst {
                let _ = timeout(HEAD_START, udp_failed.cancelled()).await;
            }
            // A gateway that answers slowly has no use for a second handshake.
            if heard.is_cancelled() {
                udp_failed.cancelled().await;
            }
            self.over_tcp(address).await
        };
        let unreachable = |why| Failure::Unreachable(format!("{address} ({why})"));
        if !address.is_direct() {
            return match self.over_tcp(address).await {
                Err(Failure::Unreachable(why)) => Err(unreachable(why)),
                answered => answered,
            };
        }
        let both = match select(pin!(self.over_udp(address, &heard)), pin!(tcp)).await {
            Either::Left((udp @ Err(Failure::Unreachable(_)), tcp)) => {
                udp_failed.cancel();
                (udp, tcp.await)
            }
            Either::Left((answered, _)) | Either::Right((answered @ Ok(_), _)) => return answered,
            Either::Right((tcp, udp)) => (udp.await, tcp),
        };
        match both {
            (Err(Failure::Unreachable(udp)), Err(Failure::Unreachable(tcp))) => {
                Err(unreachable(if udp == tcp { udp } else { format!("UDP: {udp}; TCP: {tcp}") }))
            }
            (Err(Failure::Unreachable(_)), answered) | (answered, _) => answered,
        }
    }

    async fn over_udp(
        &self,
        address: &Address,
        heard: &CancellationToken,
    ) -> Result<Link, Failure> {
        let targets = udp::resolve(address).await;
        if targets.is_empty() {
            return Err(Failure::Unreachable(hexis_net::UNRESOLVED.to_owned()));
        }
        let attempt = async |target| {
            let socket = Udp::open(target, target, heard.clone());
            let socket = socket.map_err(|why| Failure::Unreachable(why.to_string()))?;
            self.handshake(address, socket, target, None).await
        };
        first(targets.into_iter().map(&attempt)).await
    }

    async fn over_tcp(&self, address: &Address) -> Result<Link, Failure> {
        let opened = timeout(PATIENCE, WebSocket::open(address, NOWHERE)).await;
        let socket = opened.map_err(|_| no_answer())?.map_err(Failure::Unreachable)?;
        let closed = socket.closed.clone();
        self.handshake(address, socket, NOWHERE, Some(closed)).await
    }

    async fn handshake(
        &self,
        address: &Address,
        socket: Arc<dyn AsyncUdpSocket>,
        known_as: SocketAddr,
        tcp_closed: Option<CancellationToken>,
    ) -> Result<Link, Failure> {
        let done = timeout(PATIENCE, quic::handshake(self.role, self.key, socket, known_as)).await;
        match done.map_err(|_| no_answer())? {
            Ok((_, found)) if self.pin.is_some_and(|pin| pin != found) => {
                Err(Failure::WrongKey(address.clone(), found))
            }
            Ok((dialled, found)) => Ok(Link::new(dialled, found, address.clone(), tcp_closed)),
            Err(error) if DialError::is_crowding(&error) => Err(Failure::Crowded),
            Err(error) => Err(Failure::Unreachable(error.to_string())),
        }
    }
}

fn no_answer() -> Failure {
    Failure::Unreachable("no answer".to_owned())
}

/// The first to succeed. Failing that, what a gateway said, or else all that went wrong.
async fn first(
    attempts: impl Iterator<Item = impl Future<Output = Result<Link, Failure>>>,
) -> Result<Link, Failure> {
    let mut attempts: FuturesUnordered<_> = attempts.collect();
    let (mut answered, mut tried) = (None, BTreeSet::new());
    while let Some(result) = attempts.next().await {
        match result {
            Ok(link) => return Ok(link),
            Err(Failure::Unreachable(why)) => drop(tried.insert(why)),
            Err(failure) => answered = Some(failure),
        }
    }
    Err(answered.unwrap_or_else(|| Failure::Unreachable(text::join(tried))))
}
