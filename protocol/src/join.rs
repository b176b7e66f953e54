//! Where a gateway is, and the URL that a node joins it with.

use std::fmt;
use std::net::{IpAddr, Ipv6Addr, SocketAddr};
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::names::travels_as_text;
use crate::{Fingerprint, Invalid, Secret};

pub const DEFAULT_PORT: u16 = 43817;

/// A host name or IP address, with a port.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Address {
    host: String,
    port: u16,
}

impl Address {
    /// Parses `HOST[:PORT]`.
    pub fn with_default_port(text: &str, default: u16) -> Result<Self, Invalid> {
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
            Some(Self { host: host.to_ascii_lowercase(), port })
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

    /// Whether the address, by its spelling alone, can only mean this machine.
    pub fn is_loopback(&self) -> bool {
        self.host == "localhost" || self.host.parse::<IpAddr>().is_ok_and(|ip| ip.is_loopback())
    }
}

impl From<SocketAddr> for Address {
    fn from(address: SocketAddr) -> Self {
        Self { host: address.ip().to_string(), port: address.port() }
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
        let Self { host, port } = self;
        if host.contains(':') {
            write!(formatter, "[{host}]:{port}")
        } else {
            write!(formatter, "{host}:{port}")
        }
    }
}

travels_as_text!(Address);

/// `hexis://HOST:PORT/FINGERPRINT[#SECRET]`, or an address alone, which pins no key.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct JoinUrl {
    pub address: Address,
    pub fingerprint: Option<Fingerprint>,
    pub invite: Option<Secret>,
}

impl FromStr for JoinUrl {
    type Err = Invalid;

    fn from_str(text: &str) -> Result<Self, Invalid> {
        let (url, secret) = match text.trim().split_once('#') {
            Some((url, secret)) => (url, Some(secret)),
            None => (text.trim(), None),
        };
        let (scheme, rest) = url.split_once("://").unwrap_or(("hexis", url));
        let (address, path) = rest.split_once('/').unwrap_or((rest, ""));
        // Errors stop before the path, which holds the secret if its `#` was mangled on the way.
        let shown =
            url[..url.len() - path.len()].to_owned() + if path.is_empty() { "" } else { "…" };
        let invalid = |rule| Invalid::new(&shown, "a join URL", rule);
        let bad_pin =
            |_| invalid("Its fingerprint has 64 hex digits: copy the URL as it was printed.");
        let fingerprint = match (scheme.to_ascii_lowercase().as_str(), path.trim_end_matches('/')) {
            ("http" | "https", _) | ("hexis", "") => None,
            ("hexis", fingerprint) => Some(fingerprint.parse().map_err(bad_pin)?),
            _ => return Err(invalid("Run `hexis gateway url` on the gateway to get one.")),
        };
        if secret.is_some_and(|secret| {
            fingerprint.is_none()
                || !(1..=128).contains(&secret.len())
                || !secret.bytes().all(|byte| byte.is_ascii_alphanumeric())
        }) {
            return Err(invalid("Copy all that `hexis node invite` printed, and nothing more."));
        }
        Ok(Self { address: address.parse()?, fingerprint, invite: secret.map(Secret::new) })
    }
}

impl fmt::Display for JoinUrl {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "hexis://{}", self.address)?;
        if let Some(fingerprint) = &self.fingerprint {
            write!(formatter, "/{fingerprint}")?;
        }
        if let Some(invite) = &self.invite {
            write!(formatter, "#{}", invite.reveal())?;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn a_pasted_url_keeps_its_pin_and_invite() {
        let clean = format!("hexis://[::1]:5/{}#abc123", "ab".repeat(32));
        let url: JoinUrl = format!("  {clean}\r\n").parse().unwrap();
        assert_eq!(url.to_string(), clean);
        assert_eq!(url.invite.unwrap().reveal(), "abc123");
    }

    #[test]
    fn bare_and_web_addresses_pin_nothing() {
        for (typed, address) in [
            ("NAS.local", "nas.local:43817"),
            ("nas:80", "nas:80"),
            ("::1", "[::1]:43817"),
            ("http://nas:80/", "nas:80"),
            ("https://nas/api", "nas:43817"),
            ("hexis://nas:7", "nas:7"),
        ] {
            let url: JoinUrl = typed.parse().unwrap();
            assert_eq!((url.address.to_string().as_str(), url.fingerprint), (address, None));
        }
    }

    #[test]
    fn a_bad_url_is_refused_without_showing_its_secret() {
        for bad in
            ["", "ftp://nas", "nas:0", "nas:99999", "a b", "me@nas", "[::1", "hexis://nas/ab"]
        {
            assert!(bad.parse::<JoinUrl>().is_err(), "{bad}");
            let error = format!("{bad}#hush").parse::<JoinUrl>().unwrap_err();
            assert!(!error.to_string().contains("hush"));
        }
        assert!("nas#secret".parse::<JoinUrl>().is_err(), "an invite needs a pin");
    }

    proptest! {
        #[test]
        fn whatever_parses_prints_as_itself(text in r"(hexis://|http://)?[a-c1:\[\]. é]{0,8}(/[0-9a-f]{64})?(#.{0,4})?") {
            if let Ok(url) = text.parse::<JoinUrl>() {
                prop_assert_eq!(url.to_string().parse::<JoinUrl>().unwrap(), url);
            }
        }
    }
}
