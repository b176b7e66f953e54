//! The URL that a node joins a gateway with.

use std::fmt;
use std::str::FromStr;

use crate::{Address, Fingerprint, Invalid, Secret};

/// A last part of a proxy's path that begins with so many hex digits is meant as a fingerprint.
const LIKE_A_PIN: usize = 16;

/// `hexis://HOST:PORT/FINGERPRINT[#SECRET]`, the same after `wss://HOST/PATH`, or an address alone,
/// which pins no key.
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
        let (address, path) = match scheme.eq_ignore_ascii_case("wss") {
            true => split_at_pin(url),
            false => rest.split_once('/').unwrap_or((rest, "")),
        };
        // Errors stop before the path, which holds the secret if its `#` was mangled on the way.
        let shown =
            url[..url.len() - path.len()].to_owned() + if path.is_empty() { "" } else { "…" };
        let invalid = |rule| Invalid::new(&shown, "a join URL", rule);
        let bad_pin =
            |_| invalid("Its fingerprint has 64 hex digits: copy the URL as it was printed.");
        let fingerprint = match (scheme.to_ascii_lowercase().as_str(), path.trim_end_matches('/')) {
            ("http" | "https", _) | ("hexis" | "wss", "") => None,
            ("hexis" | "wss", fingerprint) => Some(fingerprint.parse().map_err(bad_pin)?),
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

/// A proxy's address, and what follows it.
fn split_at_pin(url: &str) -> (&str, &str) {
    let is_pin = |rest: &str| rest.bytes().take_while(u8::is_ascii_hexdigit).count() >= LIKE_A_PIN;
    let slashes = url.match_indices('/').skip(2).map(|(at, _)| (&url[..at], &url[at + 1..]));
    slashes.filter(|(_, rest)| is_pin(rest)).last().unwrap_or((url, ""))
}

impl fmt::Display for JoinUrl {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let scheme = if self.address.is_direct() { "hexis://" } else { "" };
        write!(formatter, "{scheme}{}", self.address)?;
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
    fn a_proxys_url_keeps_its_path_exactly() {
        let pin = "ab".repeat(32);
        for address in ["wss://a.test/", "wss://a.test/x/", "wss://[::1]:8443/x/0123456789abcdef"] {
            let clean = format!("{address}/{pin}#abc123");
            let url: JoinUrl = clean.parse().unwrap();
            assert_eq!((url.address.to_string().as_str(), url.to_string()), (address, clean));
        }
        let url: JoinUrl = format!("WSS://A.test:443/{pin}/").parse().unwrap();
        assert_eq!(
            (url.address.to_string().as_str(), url.fingerprint.is_some()),
            ("wss://a.test/", true)
        );
        assert_eq!("wss://a.test/hexis".parse::<JoinUrl>().unwrap().fingerprint, None);
        for mangled in [format!("{pin}%23hush"), pin[1..].to_owned() + "#hush"] {
            let error = format!("wss://a.test/x/{mangled}").parse::<JoinUrl>().unwrap_err();
            assert!(!error.to_string().contains("hush"), "{error}");
        }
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
        fn whatever_parses_prints_as_itself(text in r"(hexis://|http://|wss://)?[a-c1:\[\]. é]{0,8}(/[0-9a-f]{64})?(#.{0,4})?") {
            if let Ok(url) = text.parse::<JoinUrl>() {
                prop_assert_eq!(url.to_string().parse::<JoinUrl>().unwrap(), url);
            }
        }
    }
}
