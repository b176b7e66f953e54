//! Where a gateway is, and what can carry a link there.

use std::fmt;
use std::net::{IpAddr, Ipv6Addr, SocketAddr};
use std::str::FromStr;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Invalid;
use crate::names::travels_as_text;

pub const DEFAULT_PORT: u16 = 43817;

/// What a WebSocket asks for at a gateway's own port.
pub const LINK_PATH: &str = "/.hexis/link";
const HTTPS_PORT: u16 = 443;
const MAX_PATH: usize = 200;

/// What a link's datagrams travel on.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Carrier {
    Udp,
    /// A WebSocket.
    Tcp,
}

impl fmt::Display for Carrier {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(if *self == Self::Udp { "UDP" } else { "TCP" })
    }
}

/// A host name or IP address with a port, or a reverse proxy's `wss://HOST[:PORT]/PATH`.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Address {
    host: String,
    port: u16,
    /// For a proxy. It begins with a slash.
    path: Option<String>,
}

impl Address {
    /// Parses `HOST[:PORT]`, or a proxy's URL, whose default port is 443.
    pub fn with_default_port(text: &str, default: u16) -> Result<Self, Invalid> {
        let Some((scheme, rest)) = text.split_once("://") else {
            return Self::direct(text, default);
        };
        let (host, path) = rest.split_at(rest.find('/').unwrap_or(rest.len()));
        let plain = |byte: u8| byte.is_ascii_alphanumeric() || b"/.-_~".contains(&byte);
        let is_sound =
            scheme.eq_ignore_ascii_case("wss") && path.len() <= MAX_PATH && path.bytes().all(plain);
        let proxy = Self::direct(host, HTTPS_PORT).ok().filter(|_| is_sound).ok_or_else(|| {
            let rule = "Write HOST or HOST:PORT or, for a reverse proxy, wss://HOST/PATH with \
                        only letters, digits and . - _ ~ / in its path.";
            Invalid::new(text, "an address", rule)
        })?;
        Ok(Self { path: Some(if path.is_empty() { "/" } else { path }.to_owned()), ..proxy })
    }

    fn direct(text: &str, default: u16) -> Result<Self, Invalid> {
        let parse = || {
            let is_v6 = |host: &&str| host.parse::<Ipv6Addr>().is_ok();
            let (host, port) = if is_v6(&text) {
                (text, "")
            } else if let Some(rest) = text.strip_prefix('[') {
                rest.split_once(']').filter(|(host, _)| is_v6(host))?
            } else {
                let (host, port) = text.split_at(text.find(':').unwrap_or(text.len()));
                let plain = |byte: u8| byte.is_ascii_alphanumeric() || b".-_".contains(&byte);
                ((1..=253).contains(&host.len()) && host.bytes().all(plain))
                    .then_some((host, port))?
            };
            let port = match port {
                "" => default,
                _ => port.strip_prefix(':')?.parse().ok().filter(|port| *port != 0)?,
            };
            Some(Self { host: host.to_ascii_lowercase(), port, path: None })
        };
        parse().ok_or_else(|| {
            Invalid::new(text, "an address", "Write HOST or HOST:PORT, such as nas.local:43817.")
        })
    }

    pub fn host(&self) -> &str {
        &self.host
    }

    pub fn port(&self) -> u16 {
        self.port
    }

    /// Whether it is a gateway's own port, which takes UDP too, and not a proxy's.
    pub fn is_direct(&self) -> bool {
        self.path.is_none()
    }

    /// Whether the address, by its spelling alone, can only mean this machine.
    pub fn is_loopback(&self) -> bool {
        self.host == "localhost" || self.host.parse::<IpAddr>().is_ok_and(|ip| ip.is_loopback())
    }
}

impl From<SocketAddr> for Address {
    fn from(address: SocketAddr) -> Self {
        Self { host: address.ip().to_string(), port: address.port(), path: None }
    }
}

impl FromStr for Address {
    type Err = Invalid;

    fn from_str(text: &str) -> Result<Self, Invalid> {
        Self::with_default_port(text, DEFAULT_PORT)
    }
}

impl fmt::Display for Address {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { host, port, path } = self;
        let host = if host.contains(':') { &format!("[{host}]") } else { host };
        match path {
            None => write!(formatter, "{host}:{port}"),
            Some(path) if *port == HTTPS_PORT => write!(formatter, "wss://{host}{path}"),
            Some(path) => write!(formatter, "wss://{host}:{port}{path}"),
        }
    }
}

travels_as_text!(Address);
