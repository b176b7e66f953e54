//! The way to a server that an operator named, such as a model provider or an MCP server.
//!
//! reqwest reads the proxy variables too, but connects directly when it cannot use one, and does
//! not say which proxy it tried.

mod bytewise;
mod stream;

use std::error::Error;
use std::fmt;

use hyper_util::client::proxy::matcher::Matcher;
use reqwest::{Client, ClientBuilder};
use url::{Host, Url};

pub use crate::stream::{Stream, UNRESOLVED, start_tls};

/// Shown, it is empty or names the proxy, to follow the server's address in a sentence.
#[derive(Clone)]
pub struct Route {
    proxy: Option<Proxy>,
    needs_certificates: bool,
}

#[derive(Clone)]
struct Proxy {
    variable: String,
    /// It may hold a password.
    url: Url,
}

#[derive(Debug, thiserror::Error)]
#[error(
    "{0} names no proxy that Hexis can use. It takes an http://, https://, socks4:// or socks5:// \
     address"
)]
pub struct BadProxy(String);

impl Route {
    pub fn to(server: &Url) -> Result<Self, BadProxy> {
        Self::among(server, |name| std::env::var(name).ok())
    }

    fn among(server: &Url, variable: impl Fn(&str) -> Option<String>) -> Result<Self, BadProxy> {
        let find = |kind: &str| {
            let name = format!("{kind}_proxy");
            [name.to_uppercase(), name].into_iter().find_map(|name| {
                let value = variable(&name)?.trim().to_owned();
                (!value.is_empty()).then_some((name, value))
            })
        };
        let is_exempt = is_loopback(server) || find("no").is_some_and(|no| is_listed(server, no.1));
        // A WebSocket needs a tunnel, as HTTPS does.
        let kind = if server.scheme() == "http" { "http" } else { "https" };
        let named = find(kind).or_else(|| find("all")).filter(|_| !is_exempt);
        let proxy = named.map(|(variable, value)| Proxy::parse(variable, &value)).transpose()?;
        Ok(Self { proxy, needs_certificates: !is_loopback(server) || server.scheme() == "https" })
    }

    pub fn is_direct(&self) -> bool {
        self.proxy.is_none()
    }

    pub fn client(&self) -> reqwest::Result<ClientBuilder> {
        let client = match &self.proxy {
            Some(proxy) => Client::builder().proxy(reqwest::Proxy::all(proxy.url.as_str())?),
            None => Client::builder().no_proxy(),
        };
        // Loading the system's certificates is slow, and fails where there are none.
        Ok(if self.needs_certificates { client } else { client.tls_certs_only([]) })
    }
}

impl fmt::Display for Route {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Some(Proxy { variable, url }) = &self.proxy else { return Ok(()) };
        let address = &url[url::Position::BeforeHost..url::Position::AfterPort];
        write!(formatter, " through the proxy {address} that {variable} names")
    }
}

impl Proxy {
    fn parse(variable: String, value: &str) -> Result<Self, BadProxy> {
        let (scheme, rest) = value.split_once("://").unwrap_or(("http", value));
        let scheme = scheme.to_lowercase();
        let scheme = match scheme.as_str() {
            // Desktops write `socks`. Where a proxy is needed, often only it can look names up.
            "socks" | "socks5" | "socks5h" => "socks5h",
            known @ ("http" | "https" | "socks4" | "socks4a") => known,
            _ => return Err(BadProxy(variable)),
        };
        match Url::parse(&format!("{scheme}://{rest}")) {
            Ok(url) if url.has_host() => Ok(Self { variable, url }),
            _ => Err(BadProxy(variable)),
        }
    }
}

pub fn is_loopback(url: &Url) -> bool {
    match url.host() {
        Some(Host::Ipv4(address)) => address.is_loopback(),
        Some(Host::Ipv6(address)) => address.is_loopback(),
        host => host == Some(Host::Domain("localhost")),
    }
}

/// The innermost error, which says what happened. The outer ones name the URL, which may hold a key.
pub fn root_cause(error: &(dyn Error + 'static)) -> String {
    let causes = std::iter::successors(Some(error), |error| (*error).source());
    causes.last().unwrap_or(error).to_string()
}

fn is_listed(server: &Url, no_proxy: String) -> bool {
    let matcher = Matcher::builder().all("http://any").no(no_proxy).build();
    let server = format!("http://{}", server.host_str().unwrap_or_default());
    server.parse().is_ok_and(|server| matcher.intercept(&server).is_none())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn route(server: &str, set: &[(&str, &str)]) -> Result<String, String> {
        let variable = |name: &str| Some(set.iter().find(|it| it.0 == name)?.1.to_owned());
        let route = Route::among(&server.parse().unwrap(), variable);
        route.map(|route| route.to_string()).map_err(|error| error.to_string())
    }

    #[test]
    fn the_variable_of_the_scheme_comes_first_and_no_password_is_shown() {
        let set =
            [("ALL_PROXY", "socks://me:pw@a:1/"), ("HTTPS_PROXY", ""), ("https_proxy", "b:2")];
        let named = |server| route(server, &set).unwrap();
        assert_eq!(named("https://x.test"), " through the proxy b:2 that https_proxy names");
        assert_eq!(named("ws://x.test"), named("https://x.test"));
        assert_eq!(named("http://x.test"), " through the proxy a:1 that ALL_PROXY names");
    }

    #[test]
    fn loopback_and_listed_servers_are_reached_directly() {
        let set = [("all_proxy", "socks5://a:1"), ("no_proxy", ".lan, 10.0.0.0/8")];
        for server in ["http://localhost", "http://[::1]", "http://nas.lan", "http://10.1.2.3"] {
            assert_eq!(route(server, &set).unwrap(), "", "{server}");
        }
    }

    #[test]
    fn a_proxy_that_cannot_be_used_is_not_gone_round() {
        for value in ["ftp://a:1", "socks5://", "http://a:port"] {
            let why = route("https://x.test", &[("ALL_PROXY", value)]).unwrap_err();
            assert!(why.starts_with("ALL_PROXY names no proxy"), "{why}");
        }
    }
}
