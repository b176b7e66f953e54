//! What fetching and searching have in common.

use std::error::Error;
use std::time::Duration;

use reqwest::redirect::Policy;
use reqwest::{Client, ClientBuilder, Response};
use url::Url;

/// For a whole call: every lookup, redirect and byte.
pub(super) const PATIENCE: Duration = Duration::from_secs(30);
/// Counted after decompression.
pub(super) const MAX_BODY_BYTES: usize = 4 << 20;

pub(super) struct Body {
    pub(super) bytes: Vec<u8>,
    pub(super) cut: bool,
}

/// A client for one request to `url` and to nowhere else, so neither through a proxy nor onwards.
pub(super) fn direct(url: &Url) -> ClientBuilder {
    let builder = Client::builder()
        .user_agent(concat!("Hexis/", env!("CARGO_PKG_VERSION")))
        .no_proxy()
        .redirect(Policy::none());
    // Loading the system's certificates is slow, and fails where there are none.
    if url.scheme() == "http" { builder.tls_certs_only([]) } else { builder }
}

pub(super) fn is_http(url: &Url) -> bool {
    matches!(url.scheme(), "http" | "https")
}

pub(super) async fn body(response: Response) -> reqwest::Result<Body> {
    body_up_to(response, MAX_BODY_BYTES).await
}

pub(super) async fn body_up_to(mut response: Response, most: usize) -> reqwest::Result<Body> {
    let mut bytes = Vec::new();
    while bytes.len() <= most
        && let Some(chunk) = response.chunk().await?
    {
        bytes.extend_from_slice(&chunk);
    }
    let cut = bytes.len() > most;
    bytes.truncate(most);
    Ok(Body { bytes, cut })
}

/// The innermost cause, which is the one that says something. The URL may hold a password.
pub(super) fn cause(error: reqwest::Error) -> String {
    let error = error.without_url();
    let causes = std::iter::successors(Some(&error as &dyn Error), |error| (*error).source());
    causes.last().map(ToString::to_string).unwrap_or_default()
}
