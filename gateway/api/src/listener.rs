//! The API's connections. Any program on this machine can open them, with no token, so idle ones
//! must not use up the gateway's files.

use std::collections::VecDeque;
use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use axum::serve::Listener;
use hexis_protocol::{Fingerprint, LINK_PATH};
use hyper::Request;
use hyper::body::Incoming;
use hyper::server::conn::http1;
use hyper::service::{Service as _, service_fn};
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::service::TowerToHyperService;
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::oneshot;
use tokio::time::timeout;

use crate::guard::Afar;

/// For a request's headers to arrive, on a new connection or a kept one. It is longer than the CLI
/// keeps a connection.
const IDLE: Duration = Duration::from_secs(20);
/// The limits on open files that are tried. macOS takes no more than the second.
const FILE_LIMITS: [u64; 2] = [65_536, 10_240];
const MAX_KEPT: u64 = 4096;

/// Takes the connections that are meant for the nodes' port, where the API has the same one.
pub type Links = Arc<dyn Fn(TcpStream) + Send + Sync>;

/// Raises the soft limit on open files towards the hard one, and returns it.
fn raise_file_limit() -> u64 {
    let Rlimit { current, maximum } = getrlimit(Resource::Nofile);
    let current = current.unwrap_or(u64::MAX);
    let mut wishes = FILE_LIMITS.into_iter().map(|wish| wish.min(maximum.unwrap_or(wish)));
    let is_granted = |&wish: &u64| {
        wish > current
            && setrlimit(Resource::Nofile, Rlimit { current: Some(wish), maximum }).is_ok()
    };
    wishes.find(is_granted).unwrap_or(current)
}

/// With too many connections, the oldest is closed as soon as it has no request under way.
pub async fn serve(
    mut listener: TcpListener,
    mut router: Router,
    links: Option<Links>,
) -> Infallible {
    if links.is_some() {
        router = router.layer(axum::middleware::from_fn(crate::guard::refuse_proxies));
    }
    let most = (raise_file_limit() / 2).min(MAX_KEPT) as usize;
    let mut kept: VecDeque<oneshot::Sender<()>> = VecDeque::new();
    loop {
        let (stream, _) = Listener::accept(&mut listener).await;
        if kept.len() >= most {
            kept.retain(|keep| !keep.is_closed());
        }
        if kept.len() >= most {
            kept.pop_front();
        }
        let (keep, dismissed) = oneshot::channel();
        kept.push_back(keep);
        tokio::spawn(converse(stream, router.clone(), links.clone(), dismissed));
    }
}

async fn converse(
    stream: TcpStream,
    router: Router,
    links: Option<Links>,
    mut dismissed: oneshot::Receiver<()>,
) {
    if let Some(take) = links {
        let mut start = [0; "GET ".len() + LINK_PATH.len()];
        tokio::select! {
            biased;
            peeked = timeout(IDLE, stream.peek(&mut start)) => if peeked.is_err() { return },
            _ = &mut dismissed => return,
        }
        if start.strip_prefix(b"GET ") == Some(LINK_PATH.as_bytes()) {
            return take(stream);
        }
    }
    let _ = stream.set_nodelay(true);
    let mut builder = http1::Builder::new();
    builder.timer(TokioTimer::new()).header_read_timeout(IDLE);
    let service = TowerToHyperService::new(router);
    let mut connection = std::pin::pin!(builder.serve_connection(TokioIo::new(stream), service));
    tokio::select! {
        biased;
        _ = connection.as_mut() => return,
        _ = dismissed => connection.as_mut().graceful_shutdown(),
    }
    let _ = connection.await;
}

/// Serves one stream of an operator on another machine. Only `token`, a digest, is taken on it.
pub async fn serve_operator(
    stream: impl AsyncRead + AsyncWrite + Unpin,
    operator: Fingerprint,
    token: String,
    router: Router,
) {
    let (router, afar) = (TowerToHyperService::new(router), Afar { operator, token });
    let service = service_fn(|mut request: Request<Incoming>| {
        request.extensions_mut().insert(afar.clone());
        router.call(request)
    });
    let _ = http1::Builder::new().serve_connection(TokioIo::new(stream), service).await;
}
