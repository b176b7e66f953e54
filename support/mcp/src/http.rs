//! The ways to a server at a URL: streamable HTTP, and the older pair of an event stream and posts.

use std::error::Error;
use std::sync::Arc;

use futures_util::StreamExt;
use futures_util::stream::BoxStream;
use hexis_net::{Route, root_cause};
use reqwest::header::{ACCEPT, HeaderMap, HeaderName};
use reqwest::{Client, Response};
use rmcp::RoleClient;
use rmcp::model::{ClientJsonRpcMessage, ServerJsonRpcMessage};
use rmcp::transport::streamable_http_client::{
    StreamableHttpClientTransportConfig, StreamableHttpError,
};
use rmcp::transport::{DynamicTransportError, StreamableHttpClientTransport, Transport};
use sse_stream::{Sse, SseStream};
use url::Url;

use crate::{Fault, MAX_MESSAGE, Remote};

pub(crate) struct Http {
    client: Client,
    url: Url,
    headers: HeaderMap,
    route: Route,
}

/// The transport of the protocol's version 2024-11-05, which rmcp no longer has.
pub(crate) struct SseTransport {
    http: Arc<Http>,
    /// Where the server takes messages. Its answers come as events.
    endpoint: Url,
    events: BoxStream<'static, Sse>,
}

impl Http {
    pub fn new(Remote { url, headers, .. }: &Remote) -> Result<Self, Box<dyn Error + Send + Sync>> {
        // A redirect would take the headers to another host. Frameworks add or drop a last slash.
        let origin = url.origin();
        let redirects = reqwest::redirect::Policy::custom(move |step| {
            let keeps_body = matches!(step.status().as_u16(), 307 | 308);
            let is_near = step.url().origin() == origin && step.previous().len() < 3;
            if keeps_body && is_near { step.follow() } else { step.stop() }
        });
        let (route, mut parsed) = (Route::to(url)?, HeaderMap::new());
        for (name, value) in headers {
            parsed.insert(name.parse::<HeaderName>()?, value.parse()?);
        }
        let client = route.client()?.redirect(redirects).build()?;
        Ok(Self { client, url: url.clone(), headers: parsed, route })
    }

    pub fn streamable(&self) -> StreamableHttpClientTransport<Client> {
        let mut config = StreamableHttpClientTransportConfig::with_uri(self.url.as_str());
        config.custom_headers.extend(self.headers.iter().map(|it| (it.0.clone(), it.1.clone())));
        // Calls that wait for an approval must not hold up the others.
        let config = config.max_concurrent_requests(256);
        StreamableHttpClientTransport::with_client(self.client.clone(), config)
    }

    /// `None` unless the URL gives a stream that begins by naming where messages go.
    pub async fn sse(self: &Arc<Self>) -> Option<Result<SseTransport, Fault>> {
        let get = self.client.get(self.url.clone()).headers(self.headers.clone());
        let response = get.header(ACCEPT, "text/event-stream").send().await.ok()?;
        let mut events = events(response.error_for_status().ok()?);
        let first = events.next().await.filter(|it| it.event.as_deref() == Some("endpoint"))?;
        let endpoint = self.url.join(first.data?.trim()).ok();
        let endpoint = endpoint.filter(|endpoint| endpoint.origin() == self.url.origin());
        let elsewhere = "it is on the older SSE transport, and wants its messages at another host";
        let transport = |endpoint| SseTransport { http: Arc::clone(self), endpoint, events };
        Some(endpoint.map(transport).ok_or_else(|| Fault::Unusable(elsewhere.to_owned())))
    }

    pub fn fault(&self, error: &DynamicTransportError) -> Fault {
        let cause = match failed_request(error).and_then(reqwest::Error::status) {
            Some(status) => format!("it answered {status}"),
            None => failed_request(error).map_or_else(|| root_cause(error), |it| root_cause(it)),
        };
        Fault::Unreachable(format!("{cause}{}", self.route))
    }
}

/// Whether something answered, if not as a server on streamable HTTP does.
pub(crate) fn was_answered(error: &DynamicTransportError) -> bool {
    !failed_request(error).is_some_and(reqwest::Error::is_connect)
}

fn failed_request(error: &DynamicTransportError) -> Option<&reqwest::Error> {
    match error.error.downcast_ref() {
        Some(StreamableHttpError::Client(error)) => Some(error),
        _ => error.error.downcast_ref(),
    }
}

/// They end at the first that is broken or too large.
fn events(response: Response) -> BoxStream<'static, Sse> {
    let mut line = 0;
    let bytes = response.bytes_stream().take_while(move |chunk| {
        let chunk = chunk.as_deref().unwrap_or_default();
        line = chunk.iter().rev().position(|byte| *byte == b'\n').unwrap_or(line + chunk.len());
        std::future::ready(line <= MAX_MESSAGE)
    });
    let events = SseStream::from_bytes_stream(bytes).scan((), |(), it| std::future::ready(it.ok()));
    events.filter(|event| std::future::ready(event.data.is_some())).boxed()
}

impl Transport<RoleClient> for SseTransport {
    type Error = reqwest::Error;

    fn send(
        &mut self,
        message: ClientJsonRpcMessage,
    ) -> impl Future<Output = reqwest::Result<()>> + Send + 'static {
        let post = self.http.client.post(self.endpoint.clone()).headers(self.http.headers.clone());
        let sent = post.json(&message).send();
        async { sent.await?.error_for_status().map(drop) }
    }

    async fn receive(&mut self) -> Option<ServerJsonRpcMessage> {
        loop {
            if let Ok(message) = serde_json::from_str(&self.events.next().await?.data?) {
                return Some(message);
            }
        }
    }

    async fn close(&mut self) -> reqwest::Result<()> {
        Ok(())
    }
}
