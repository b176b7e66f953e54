//! A service at a known address, through the machine's proxy. A request goes out once.

use std::time::Duration;

use hexis_net::{Route, root_cause};
use hexis_policy::flow::Destination;
use reqwest::Method;
use reqwest::redirect::Policy;
use serde_json::Value;
use url::Url;

use super::client::{self, MAX_BODY_BYTES, PATIENCE};

const MAX_COMPLAINT: usize = 300;

pub struct Request {
    url: Url,
    body: Option<Value>,
    headers: Vec<(&'static str, String)>,
    key: Option<String>,
    patience: Duration,
    most: usize,
}

#[derive(Debug, thiserror::Error)]
pub enum ServiceError {
    /// The service has done nothing.
    #[error("cannot reach {0}")]
    Unreached(String),
    /// The same holds here.
    #[error("{said}")]
    Refused { status: u16, said: String },
    /// It may have done what was asked.
    #[error("{0}")]
    InDoubt(String),
}

impl Request {
    pub fn get(url: Url) -> Self {
        let (patience, most) = (PATIENCE, MAX_BODY_BYTES);
        Self { url, body: None, headers: Vec::new(), key: None, patience, most }
    }

    pub fn post(url: Url, body: Value) -> Self {
        Self { body: Some(body), ..Self::get(url) }
    }

    pub fn key(self, key: Option<String>) -> Self {
        Self { key, ..self }
    }

    pub fn header(mut self, name: &'static str, value: &str) -> Self {
        self.headers.push((name, value.to_owned()));
        self
    }

    /// For an answer that is slow or large.
    pub fn allowing(self, patience: Duration, most: usize) -> Self {
        Self { patience, most, ..self }
    }

    pub async fn json(self) -> Result<Value, ServiceError> {
        let odd = format!("{} did not answer in JSON", Destination::of(&self.url));
        serde_json::from_slice(&self.bytes().await?).map_err(|_| ServiceError::InDoubt(odd))
    }

    pub async fn bytes(self) -> Result<Vec<u8>, ServiceError> {
        let host = Destination::of(&self.url);
        let route = Route::to(&self.url);
        let route = route.map_err(|why| ServiceError::Unreached(format!("{host}: {why}")))?;
        let send = async {
            let method = if self.body.is_some() { Method::POST } else { Method::GET };
            let client = route.client()?.redirect(Policy::none()).connect_timeout(PATIENCE);
            let client = client.user_agent(concat!("Hexis/", env!("CARGO_PKG_VERSION")));
            let mut request =
                client.timeout(self.patience).build()?.request(method, self.url.clone());
            request =
                self.headers.iter().fold(request, |it, (name, value)| it.header(*name, value));
            request = self.key.iter().fold(request, |it, key| it.bearer_auth(key));
            let response = self.body.iter().fold(request, |it, body| it.json(body)).send().await?;
            Ok((response.status(), client::body_up_to(response, self.most).await?))
        };
        let (status, body) = send.await.map_err(|error: reqwest::Error| {
            let is_unsent = error.is_connect() || error.is_builder();
            let why = format!("{host}{route}: {}", root_cause(&error.without_url()));
            match is_unsent {
                true => ServiceError::Unreached(why),
                false => ServiceError::InDoubt(format!("no whole answer came from {why}")),
            }
        })?;
        if status.is_success() {
            let too_large = || format!("{host} sent more than {} MiB", self.most >> 20);
            return if body.cut { Err(ServiceError::InDoubt(too_large())) } else { Ok(body.bytes) };
        }
        let body: Value = serde_json::from_slice(&body.bytes).unwrap_or_default();
        let places = ["/error/message", "/error", "/detail", "/message"];
        let detail = places.into_iter().find_map(|it| body.pointer(it)?.as_str());
        // A server may quote the key in its complaint.
        let detail = detail.or(status.canonical_reason()).unwrap_or_default().to_owned();
        let detail = self.key.iter().fold(detail, |detail, key| detail.replace(key, "KEY"));
        let detail: String = detail.trim_end_matches('.').chars().take(MAX_COMPLAINT).collect();
        let said = format!("{host} answered {}: {detail}", status.as_u16());
        Err(match status.as_u16() {
            408 | 500.. => ServiceError::InDoubt(said),
            status => ServiceError::Refused { status, said },
        })
    }
}

/// The address of `endpoint` at a server with OpenAI's API. People give that with or without the
/// API's version, or the endpoint itself.
pub fn endpoint_at(given: &Url, endpoint: &str) -> Url {
    let folder =
        given.path().trim_end_matches('/').trim_end_matches(endpoint).trim_end_matches('/');
    let mut url = given.clone();
    url.set_path(&format!("{}/{endpoint}", if folder.is_empty() { "/v1" } else { folder }));
    url
}
