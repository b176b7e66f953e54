//! A connection to an IMAP or SMTP server. It has TLS, unless the server is on this machine.

use std::fmt;
use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use hexis_net::{Route, Stream};
use hexis_protocol::Secret;
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::time::{Instant, timeout_at};
use url::Url;

use super::imap::Imap;
use super::smtp::Submission;
use crate::http::{explain, too_slow};
use crate::{Account, AccountError, Result};

/// A search's answer is one line, with a number for each mail.
const MAX_LINE: u64 = 16 << 20;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Protocol {
    Imap,
    Smtp,
}

#[derive(Debug, Clone)]
pub(crate) struct Server {
    protocol: Protocol,
    pub host: String,
    port: u16,
    /// Whether TLS comes first. Otherwise it comes by `STARTTLS`.
    has_tls: bool,
}

pub(super) struct Connection {
    stream: BufReader<Box<dyn Stream>>,
    limit: Limit,
    /// Whether `STARTTLS` must still come, before any password.
    pub needs_tls: bool,
    /// Until a server that is spoken to in the clear has said a line. It may be waiting for TLS.
    unheard: Option<Protocol>,
}

struct Limit {
    host: String,
    patience: Duration,
    deadline: Instant,
}

impl Protocol {
    /// Its scheme, and its ports with `STARTTLS` and with TLS.
    fn facts(self) -> (&'static str, u16, u16) {
        match self {
            Self::Imap => ("imap", 143, 993),
            Self::Smtp => ("smtp", 587, 465),
        }
    }
}

impl Server {
    /// A URL, or a host with or without its port.
    pub fn parse(typed: &str, protocol: Protocol) -> Result<Self> {
        let ((name, plain_port, tls_port), lower) = (protocol.facts(), typed.trim().to_lowercase());
        let (scheme, rest) = lower.split_once("://").map_or((None, &*lower), |(a, b)| (Some(a), b));
        let read = || {
            let url = Url::parse(&format!("tcp://{rest}")).ok()?;
            let is_bare =
                url.username().is_empty() && url.password().is_none() && url.path().len() <= 1;
            let host = url::Host::parse(url.host_str().filter(|_| is_bare)?).ok()?.to_string();
            let has_tls = match scheme.map(|scheme| scheme.strip_prefix(name)) {
                None => url.port().is_none_or(|port| port == tls_port),
                Some(Some("s")) => true,
                Some(Some("")) => false,
                Some(_) => return None,
            };
            let port = url.port().unwrap_or(if has_tls { tls_port } else { plain_port });
            Some(Self { protocol, host, port, has_tls })
        };
        // What was typed is not repeated, since it may hold a password.
        read().ok_or_else(|| {
            format!("write the {name} server as HOST, {name}s://HOST:PORT or, for STARTTLS, {name}://HOST:PORT").into()
        })
    }

    /// Whether it is there, and has a sound certificate.
    pub async fn answers(&self, patience: Duration) -> bool {
        match self.protocol {
            Protocol::Imap => Imap::greet(self, patience).await.is_ok(),
            Protocol::Smtp => Submission::greet(self, patience).await.is_ok(),
        }
    }

    pub(super) async fn connect(&self, patience: Duration) -> Result<Connection> {
        let Self { host, port, has_tls, .. } = self;
        let scheme = if *has_tls { "wss" } else { "ws" };
        let url = Url::parse(&format!("{scheme}://{host}:{port}")).map_err(|it| it.to_string())?;
        let route = Route::to(&url).map_err(|error| error.to_string())?;
        let limit = Limit {
            host: format!("{host}:{port}{route}"),
            patience,
            deadline: Instant::now() + patience,
        };
        let stream = BufReader::new(limit.within(route.connect(&url)).await?);
        let needs_tls = !has_tls && !hexis_net::is_loopback(&url);
        Ok(Connection { stream, limit, needs_tls, unheard: (!has_tls).then_some(self.protocol) })
    }
}

impl fmt::Display for Server {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let tls = if self.has_tls { "s" } else { "" };
        write!(formatter, "{}{tls}://{}:{}", self.protocol.facts().0, self.host, self.port)
    }
}

impl Limit {
    async fn within<T, E: ToString>(&self, work: impl Future<Output = Result<T, E>>) -> Result<T> {
        match timeout_at(self.deadline, work).await {
            Ok(done) => {
                done.map_err(|cause| AccountError::Failed(explain(&self.host, &cause.to_string())))
            }
            Err(_) => Err(AccountError::Failed(too_slow(&self.host, self.patience))),
        }
    }
}

impl Connection {
    pub fn fault(&self, what: impl fmt::Display) -> AccountError {
        AccountError::Failed(format!("{} {what}", self.limit.host))
    }

    pub fn no_tls(&self) -> AccountError {
        self.fault("offers no TLS, so no password was sent to it")
    }

    /// Gives it its whole time anew.
    pub fn renew(&mut self) {
        self.limit.deadline = Instant::now() + self.limit.patience;
    }

    /// Whatever the server sent before the handshake is dropped, since anybody may have written it.
    pub async fn start_tls(self, host: &str) -> Result<Self> {
        let stream =
            self.limit.within(hexis_net::start_tls(host, self.stream.into_inner())).await?;
        Ok(Self { stream: BufReader::new(stream), needs_tls: false, ..self })
    }

    /// Adds a line to `into`, with its end.
    pub async fn read_line(&mut self, into: &mut Vec<u8>) -> Result<()> {
        let mut line = (&mut self.stream).take(MAX_LINE);
        let read = self.limit.within(line.read_until(b'\n', into)).await;
        if let (Err(why), Some(protocol)) = (&read, self.unheard.take()) {
            let name = protocol.facts().0;
            return Err(AccountError::Failed(format!(
                "{why}. If that port begins with TLS, write the server as {name}s://HOST:PORT"
            )));
        }
        match read? {
            length if length > 0 && into.ends_with(b"\n") => Ok(()),
            length if length as u64 == MAX_LINE => Err(self.fault("sent a line with no end")),
            _ => Err(self.fault("closed the connection")),
        }
    }

    pub async fn read_bytes(&mut self, into: &mut Vec<u8>, count: u64) -> Result<()> {
        self.limit.within((&mut self.stream).take(count).read_to_end(into)).await.map(drop)
    }

    pub async fn write(&mut self, bytes: &[u8]) -> Result<()> {
        let stream = self.stream.get_mut();
        self.limit.within(async { stream.write_all(bytes).await.and(stream.flush().await) }).await
    }
}

/// The name of the SASL mechanism for an account, and its one message.
pub(super) fn sasl(account: &Account, secret: &Secret) -> (&'static str, String) {
    let (user, secret) = (account.user(), secret.reveal());
    match account.has_login() {
        true => (
            "XOAUTH2",
            BASE64_STANDARD.encode(format!("user={user}\x01auth=Bearer {secret}\x01\x01")),
        ),
        false => ("PLAIN", BASE64_STANDARD.encode(format!("\0{user}\0{secret}"))),
    }
}
