//! A JSON API that takes a bearer token, and says when to slow down.

use std::time::Duration;

use hexis_protocol::Secret;
use serde_json::Value;
use tokio::time::Instant;
use url::Url;
use uuid::Uuid;

use crate::error::quoted;
use crate::http::Http;
use crate::{Account, AccountError, Result};

const MAX_TRIES: u32 = 4;

pub(crate) struct Rest<'a> {
    account: &'a Account,
    base: Url,
    http: Http,
}

impl<'a> Rest<'a> {
    pub fn new(account: &'a Account, base: &str) -> Result<Self> {
        let base = Url::parse(base).map_err(|error| error.to_string())?;
        Ok(Self { account, http: Http::to(&base, account.patience)?, base })
    }

    pub async fn get(&self, path: &[&str], query: &[(&str, &str)]) -> Result<Value> {
        self.call("GET", path, query, None).await
    }

    /// Only a request that was turned away for the rate limit is sent again.
    pub async fn call(
        &self,
        method: &str,
        path: &[&str],
        query: &[(&str, &str)],
        body: Option<&Value>,
    ) -> Result<Value> {
        let (mut url, id) = (self.base.clone(), Uuid::new_v4().to_string());
        url.path_segments_mut().map_err(|()| "its URL has no path")?.extend(path);
        if !query.is_empty() {
            url.query_pairs_mut().extend_pairs(query);
        }
        let (url, id, host) = (&url, &id, self.base.host_str().unwrap_or_default());
        let attempt = |token: Secret| async move {
            let mut tries = 0;
            loop {
                let mut request = self
                    .http
                    .request(method, url)
                    .bearer_auth(token.reveal())
                    .header("x-request-id", id);
                if let Some(body) = body {
                    request =
                        request.header("content-type", "application/json").body(body.to_string());
                }
                let answer = self.http.send(request).await?;
                let said: Value = serde_json::from_slice(&answer.body).unwrap_or_default();
                let words = ["/errors/0/message", "/error"]
                    .iter()
                    .find_map(|at| said.pointer(at)?.as_str());
                let why = format!(
                    "{host} answered {}{}",
                    answer.status,
                    words.map(|it| format!(": {}", quoted(it))).unwrap_or_default()
                );
                let asked = answer.header("retry-after").and_then(|it| it.parse().ok());
                let wait = asked
                    .or(said["error_extra"]["retry_after"].as_u64())
                    .unwrap_or(1 << tries)
                    .min(86_400);
                let resumed = Instant::now() + Duration::from_secs(wait);
                tries += 1;
                return Err(match answer.status.as_u16() {
                    200..300 if said.is_null() && method == "GET" => {
                        AccountError::Failed(format!("{host} sent no JSON"))
                    }
                    200..300 => return Ok(said),
                    429 if tries < MAX_TRIES && resumed < self.http.deadline => {
                        tokio::time::sleep_until(resumed).await;
                        continue;
                    }
                    429 => AccountError::Failed(format!(
                        "{host} has had too many requests. Try again in {wait} s"
                    )),
                    401 => AccountError::Rejected(format!("{host} did not take the token")),
                    404 => AccountError::NotFound(why),
                    500.. if method != "GET" => AccountError::InDoubt(why),
                    _ => AccountError::Failed(why),
                });
            }
        };
        self.account.signed_in(attempt).await.map_err(|error| match error {
            AccountError::InDoubt(why) => AccountError::InDoubt(format!(
                "{why}. It may have been done, so look before you try again"
            )),
            other => other,
        })
    }
}

pub(crate) fn field(object: &Value, name: &str) -> String {
    object[name].as_str().unwrap_or_default().to_owned()
}

/// A project of either service.
#[derive(Debug, Clone)]
pub struct Project {
    pub id: String,
    pub name: String,
    /// Whether others may be in it.
    pub is_shared: bool,
}

impl Project {
    /// The one of `all` that has this id or this name.
    pub fn among(what: &str, asked: &str, mut all: Vec<Self>) -> Result<Self> {
        let known = hexis_text::join(
            all.iter().take(30).map(|it| format!("{} ({})", hexis_text::quote(&it.name), it.id)),
        );
        all.retain(|it| {
            it.id == asked.trim() || it.name.to_lowercase() == asked.trim().to_lowercase()
        });
        match all.pop() {
            Some(only) if all.is_empty() => Ok(only),
            _ => Err(format!("name one {what}, by its name or its id. There are: {known}").into()),
        }
    }
}
