//! One attempt to reach the gateway: every name is resolved anew, and every address tried at once.

use std::net::SocketAddr;
use std::time::Duration;

use futures_util::stream::{self, FuturesUnordered, StreamExt};
use tokio::time::timeout;

use crate::quic::{self, DialError, Dialled, Role};
use crate::{Address, Fingerprint, Keypair};
use hexis_text as text;

/// Blocked UDP gives no refusal, only silence.
const HANDSHAKE_PATIENCE: Duration = Duration::from_secs(5);
/// Long enough for a resolver to give up on its first server and ask its second.
const RESOLVE_PATIENCE: Duration = Duration::from_secs(8);

#[derive(Debug, thiserror::Error)]
pub enum Failure {
    #[error("the gateway at {0} has another key than the pinned one: {1}")]
    WrongKey(Address, Fingerprint),
    #[error("the gateway has too many others connecting")]
    Crowded,
    /// Each address, with what happened there.
    #[error(
        "cannot reach the gateway at {0}. Likely causes: the gateway is not running or listens on \
         loopback only (see `hexis status` there), the address is wrong, or a firewall blocks UDP \
         to that port."
    )]
    Unreachable(String),
}

impl Failure {
    pub fn is_wrong_key(&self) -> bool {
        matches!(self, Self::WrongKey(..))
    }
}

pub async fn connect(
    role: Role,
    key: &Keypair,
    addresses: &[Address],
    pin: Fingerprint,
) -> Result<Dialled, Failure> {
    race(addresses, |socket| quic::dial(role, key, socket, pin)).await
}

/// The fingerprint of whatever gateway answers at `address`.
pub async fn discover(address: &Address) -> Result<Fingerprint, Failure> {
    race(std::slice::from_ref(address), quic::probe).await
}

async fn race<T, F>(addresses: &[Address], attempt: impl Fn(SocketAddr) -> F) -> Result<T, Failure>
where
    F: Future<Output = Result<T, DialError>>,
{
    let attempt = &attempt;
    let try_socket = |address: Address, socket: Result<SocketAddr, String>| async move {
        let failed = |why: String| Failure::Unreachable(format!("{address} ({why})"));
        match timeout(HANDSHAKE_PATIENCE, attempt(socket.map_err(failed)?)).await {
            Ok(Ok(connected)) => Ok(connected),
            Ok(Err(DialError::WrongKey(found))) => Err(Failure::WrongKey(address, found)),
            Ok(Err(error)) if error.is_crowding() => Err(Failure::Crowded),
            Ok(Err(error)) => Err(failed(error.to_string())),
            Err(_) => Err(failed("no answer".to_owned())),
        }
    };
    let mut attempts = stream::select_all(addresses.iter().map(|address| {
        Box::pin(stream::once(resolve(address)).flat_map(|sockets| {
            let attempts = sockets.into_iter().map(|socket| try_socket(address.clone(), socket));
            attempts.collect::<FuturesUnordered<_>>()
        }))
    }));

    let (mut answered, mut tried) = (None, std::collections::BTreeSet::new());
    while let Some(result) = attempts.next().await {
        match result {
            Ok(connected) => return Ok(connected),
            Err(Failure::Unreachable(what)) => drop(tried.insert(what)),
            Err(failure) => answered = Some(failure),
        }
    }
    Err(answered.unwrap_or_else(|| Failure::Unreachable(text::join(tried))))
}

async fn resolve(address: &Address) -> Vec<Result<SocketAddr, String>> {
    match timeout(RESOLVE_PATIENCE, tokio::net::lookup_host((address.host(), address.port()))).await
    {
        Ok(Ok(sockets)) => sockets.map(Ok).collect(),
        Ok(Err(_)) | Err(_) => vec![Err("the name does not resolve".to_owned())],
    }
}
