//! A plain connection along a route, for what is not a request and its answer.

use std::error::Error;
use std::io;
use std::sync::Arc;

use http::Uri;
use hyper_rustls::HttpsConnector;
use hyper_util::client::legacy::connect::HttpConnector;
use hyper_util::client::legacy::connect::proxy::{SocksV4, SocksV5, Tunnel};
use hyper_util::client::proxy::matcher::Matcher;
use rustls::crypto::aws_lc_rs::default_provider;
use rustls::pki_types::ServerName;
use rustls::{ClientConfig, ConfigBuilder, RootCertStore, WantsVerifier};
use rustls_platform_verifier::BuilderVerifierExt;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio_rustls::TlsConnector;
use tower_service::Service;
use url::Url;

use crate::bytewise::Bytewise;
use crate::{Route, root_cause};

pub const UNRESOLVED: &str = "the name does not resolve";

type AnyError = Box<dyn Error + Send + Sync>;

pub trait Stream: AsyncRead + AsyncWrite + Send + Unpin {}

impl<T: AsyncRead + AsyncWrite + Send + Unpin> Stream for T {}

impl Route {
    /// Connects to the host of a `ws` or `wss` URL, and to the second with TLS.
    pub async fn connect(&self, server: &Url) -> Result<Box<dyn Stream>, String> {
        self.try_connect(server).await.map_err(|error| explain(&*error))
    }

    async fn try_connect(&self, server: &Url) -> Result<Box<dyn Stream>, AnyError> {
        let (host, port) = (server.host_str().unwrap_or_default(), server.port_or_known_default());
        let stream = self.reach(format!("http://{host}:{}", port.unwrap_or(0)).parse()?).await?;
        if server.scheme() == "wss" { handshake(host, stream).await } else { Ok(stream) }
    }

    async fn reach(&self, to: Uri) -> Result<Box<dyn Stream>, AnyError> {
        let mut tcp = HttpConnector::new();
        tcp.enforce_http(false);
        tcp.set_nodelay(true);
        let named = self.proxy.as_ref().map(|proxy| Matcher::builder().all(proxy.url.as_str()));
        let Some(proxy) = named.map(|named| named.build().intercept(&to).ok_or("no proxy")) else {
            return Ok(Box::new(tcp.call(to).await?.into_inner()));
        };
        let proxy = proxy?;
        let at = proxy.uri().clone();
        let opened = match at.scheme_str() {
            Some("socks5h") => {
                let mut socks = SocksV5::new(at, Bytewise(tcp));
                if let Some((user, password)) = proxy.raw_auth() {
                    socks = socks.with_auth(user.to_owned(), password.to_owned());
                }
                socks.call(to).await?
            }
            Some("socks4" | "socks4a") => SocksV4::new(at, Bytewise(tcp)).call(to).await?,
            scheme => {
                let tls = if scheme == Some("https") { tls()? } else { no_tls()? };
                let mut tunnel = Tunnel::new(at, Bytewise(HttpsConnector::from((tcp, tls))));
                if let Some(auth) = proxy.basic_auth() {
                    tunnel = tunnel.with_auth(auth.clone());
                }
                tunnel.call(to).await?
            }
        };
        Ok(opened.into_inner().0)
    }
}

/// Begins TLS on a connection to `host`.
pub async fn start_tls(host: &str, stream: Box<dyn Stream>) -> Result<Box<dyn Stream>, String> {
    handshake(host, stream).await.map_err(|error| explain(&*error))
}

async fn handshake(host: &str, stream: Box<dyn Stream>) -> Result<Box<dyn Stream>, AnyError> {
    let name = ServerName::try_from(host.trim_matches(['[', ']']).to_owned())?;
    Ok(Box::new(TlsConnector::from(tls()?).connect(name, stream).await?))
}

fn builder() -> Result<ConfigBuilder<ClientConfig, WantsVerifier>, rustls::Error> {
    ClientConfig::builder_with_provider(default_provider().into())
        .with_safe_default_protocol_versions()
}

fn tls() -> Result<Arc<ClientConfig>, rustls::Error> {
    Ok(builder()?.with_platform_verifier()?.with_no_client_auth().into())
}

/// Loading the system's certificates is slow, and fails where there are none.
fn no_tls() -> Result<Arc<ClientConfig>, rustls::Error> {
    Ok(builder()?.with_root_certificates(RootCertStore::empty()).with_no_client_auth().into())
}

fn explain(error: &(dyn Error + 'static)) -> String {
    let causes = || std::iter::successors(Some(error), |error| (*error).source());
    if causes().any(|cause| cause.to_string() == "dns error") {
        return UNRESOLVED.to_owned();
    }
    let of_system = causes().filter_map(|cause| cause.downcast_ref::<io::Error>()).last();
    let of_system = of_system.filter(|error| error.raw_os_error().is_some());
    of_system.map_or_else(|| root_cause(error), |error| error.kind().to_string())
}
