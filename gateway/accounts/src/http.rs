//! Requests to one server, which follow no redirect and end by one deadline.

use std::time::Duration;

use hexis_net::Route;
use reqwest::header::{HeaderMap, LOCATION};
use reqwest::{Client, Method, RequestBuilder, StatusCode};
use tokio::time::{Instant, timeout_at};
use url::Url;

use crate::{AccountError, Result};

const MAX_BODY: usize = 64 << 20;
const MAX_REDIRECTS: usize = 5;

/// Its connections close when it is dropped.
pub(crate) struct Http {
    client: Client,
    /// The server and its proxy, for messages.
    shown: String,
    patience: Duration,
    pub deadline: Instant,
}

pub(crate) struct Answer {
    pub status: StatusCode,
    pub headers: HeaderMap,
    pub body: Vec<u8>,
}

impl Http {
    pub fn to(server: &Url, patience: Duration) -> Result<Self> {
        let host = server.host_str().unwrap_or_default();
        if server.scheme() != "https"
            && !(server.scheme() == "http" && hexis_net::is_loopback(server))
        {
            return Err(format!(
                "{host} must be reached by https://, as all but this machine must"
            )
            .into());
        }
        let route = Route::to(server).map_err(|error| error.to_string())?;
        let client = route.client().and_then(|client| {
            let client = client.redirect(reqwest::redirect::Policy::none());
            client.user_agent(concat!("Hexis/", env!("CARGO_PKG_VERSION"))).build()
        });
        let client = client.map_err(|error| AccountError::Failed(hexis_net::root_cause(&error)))?;
        Ok(Self {
            client,
            shown: format!("{host}{route}"),
            patience,
            deadline: Instant::now() + patience,
        })
    }

    pub fn request(&self, method: &str, url: &Url) -> RequestBuilder {
        self.client.request(Method::from_bytes(method.as_bytes()).unwrap_or_default(), url.clone())
    }

    /// A request that would change something, and gets no answer, is in doubt.
    pub async fn send(&self, request: RequestBuilder) -> Result<Answer> {
        let failed = |error: reqwest::Error| {
            explain(&self.shown, &hexis_net::root_cause(&error.without_url()))
        };
        let request = request.build().map_err(|error| AccountError::Invalid(failed(error)))?;
        let writes = [Method::POST, Method::PUT, Method::DELETE].contains(request.method());
        let lost =
            |why| if writes { AccountError::InDoubt(why) } else { AccountError::Failed(why) };
        let exchange = async {
            let mut response =
                self.client.execute(request).await.map_err(|error| match error.is_connect() {
                    true => AccountError::Failed(failed(error)),
                    false => lost(failed(error)),
                })?;
            let mut body = Vec::new();
            while let Some(chunk) = response.chunk().await.map_err(|error| lost(failed(error)))? {
                body.extend(chunk);
                if body.len() > MAX_BODY {
                    return Err(lost(format!(
                        "{} sent more than {} MiB",
                        self.shown,
                        MAX_BODY >> 20
                    )));
                }
            }
            Ok(Answer { status: response.status(), headers: response.headers().clone(), body })
        };
        timeout_at(self.deadline, exchange)
            .await
            .map_err(|_| lost(too_slow(&self.shown, self.patience)))?
    }
}

/// What is at a URL that takes no password, wherever it redirects to.
pub(crate) async fn fetch(url: &Url, patience: Duration) -> Result<Answer> {
    let (mut url, deadline) = (url.clone(), Instant::now() + patience);
    for _ in 0..=MAX_REDIRECTS {
        let http = Http { deadline, ..Http::to(&url, patience)? };
        let answer = http.send(http.request("GET", &url)).await?;
        match answer.redirect(&url)? {
            Some(next) => url = next,
            None => return Ok(answer),
        }
    }
    Err(AccountError::Failed("it redirects too often".to_owned()))
}

impl Answer {
    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name)?.to_str().ok()
    }

    pub fn redirect(&self, from: &Url) -> Result<Option<Url>> {
        let target = self.header(LOCATION.as_str()).filter(|_| self.status.is_redirection());
        target.map(|target| follow(from, target)).transpose()
    }
}

/// A link that a server gave. One from afar cannot lead to this machine.
pub(crate) fn follow(from: &Url, link: &str) -> Result<Url> {
    let next = from.join(link.trim()).ok();
    let next = next.filter(|next| hexis_net::is_loopback(from) || !hexis_net::is_loopback(next));
    next.ok_or_else(|| {
        AccountError::Failed("the server links to where Hexis does not go".to_owned())
    })
}

pub(crate) fn too_slow(server: &str, patience: Duration) -> String {
    format!("{server} did not answer within {} s", patience.as_secs())
}

pub(crate) fn explain(server: &str, cause: &str) -> String {
    match cause.contains("certificate") {
        true => format!(
            "the certificate of {server} is not trusted ({cause}), so nothing was sent to it. \
             For a home server, add its authority to the gateway's system"
        ),
        false => format!("cannot reach {server}: {cause}"),
    }
}
