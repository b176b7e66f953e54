//! One session with one server. Hexis declares no client capability, so a server gets no roots,
//! no sampling and no questions answered.

use std::error::Error;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use hexis_protocol::VERSION;
use rmcp::model::{
    CallToolRequestParams, CallToolResponse, ClientCapabilities, ClientConfig, ClientRequest,
    ErrorCode, Implementation, ListToolsRequest, ProtocolVersion,
};
use rmcp::service::{
    ClientInitializeError, ClientLifecycleMode, ClientServiceExt, NotificationContext,
    RunningService,
};
use rmcp::transport::streamable_http_client::{
    StreamableHttpClientTransportConfig, StreamableHttpError,
};
use rmcp::transport::{DynamicTransportError, StreamableHttpClientTransport};
use rmcp::{ClientHandler, RoleClient, ServiceError};
use tokio::time::timeout;
use url::Host;

use crate::child::Child;
use crate::{Arguments, Definition, Fault, Launch, McpError, Remote, ToolResult, lock};

const MAX_PAGES: usize = 1000;
/// A list is asked for again after this long, since not every server announces its changes.
const LIST_LASTS: Duration = Duration::from_secs(5);
const PROBE_PATIENCE: Duration = Duration::from_secs(2);

pub(crate) struct Connection {
    label: String,
    service: RunningService<RoleClient, Listener>,
    child: Option<Child>,
    /// `LIST_LASTS`, or nothing with a server that has no session to announce changes in.
    list_lasts: Duration,
    list: Mutex<Option<List>>,
    /// A request went unanswered, so the server may be stuck.
    pub in_doubt: AtomicBool,
}

#[derive(Clone)]
struct List {
    tools: Arc<[Definition]>,
    at: Instant,
    changes: u64,
}

#[derive(Default)]
struct Listener {
    changes: AtomicU64,
}

impl ClientHandler for Listener {
    fn get_info(&self) -> ClientConfig {
        ClientConfig::new(ClientCapabilities::default(), Implementation::new("hexis", VERSION))
            .with_protocol_version(ProtocolVersion::LATEST_WITH_INITIALIZE)
    }

    async fn on_tool_list_changed(&self, _: NotificationContext<RoleClient>) {
        self.changes.fetch_add(1, SeqCst);
    }
}

impl Connection {
    /// The handshake is tried first, since some older servers die of any other first request.
    pub async fn open(label: &str, launch: &Launch, patience: Duration) -> Result<Self, McpError> {
        let stateless = matches!(launch, Launch::Remote(Remote { stateless: true, .. }));
        match Self::open_as(label, launch, stateless, patience).await {
            Err((_, true)) if !stateless => Self::open_as(label, launch, true, patience).await,
            opened => opened,
        }
        .map_err(|(error, _)| error)
    }

    /// An error comes with whether the server takes no handshake.
    async fn open_as(
        label: &str,
        launch: &Launch,
        stateless: bool,
        patience: Duration,
    ) -> Result<Self, (McpError, bool)> {
        let (mode, list_lasts) = if stateless {
            let preferred_versions = vec![ProtocolVersion::LATEST];
            (ClientLifecycleMode::Discover { preferred_versions }, Duration::ZERO)
        } else {
            (ClientLifecycleMode::Initialize, LIST_LASTS)
        };
        let early = |fault| (error(label, None, fault), false);
        let (listener, mut child) = (Listener::default(), None);
        let opened = match launch {
            Launch::Program(program) => {
                let (spawned, pipes) = Child::spawn(label, program)
                    .map_err(|why| early(Fault::Unstartable(why.to_string())))?;
                child = Some(spawned);
                timeout(patience, Box::pin(listener.serve_with_lifecycle(pipes, mode))).await
            }
            Launch::Remote(remote) => {
                let http = http(remote).map_err(|why| early(Fault::Unreachable(cause(&*why))))?;
                timeout(patience, Box::pin(listener.serve_with_lifecycle(http, mode))).await
            }
        };
        let failure = match opened {
            Ok(Ok(service)) => {
                let (label, list, in_doubt) = (label.to_owned(), Mutex::default(), false.into());
                return Ok(Self { label, service, child, list_lasts, list, in_doubt });
            }
            Ok(Err(failure)) => failure,
            Err(_) => return Err((error(label, child.as_ref(), Fault::Silent(patience)), false)),
        };
        use ClientInitializeError::*;
        let newer = [ErrorCode::METHOD_NOT_FOUND, ErrorCode::UNSUPPORTED_PROTOCOL_VERSION];
        let is_newer = matches!(&failure, JsonRpcError(said) if newer.contains(&said.code));
        let fault = match (failure, &child) {
            (JsonRpcError(said), _) => Fault::Refused(said.message.into_owned()),
            (ConnectionClosed(_) | TransportError { .. }, Some(child)) => child.cause().await,
            (TransportError { error, .. }, None) => unreachable(&error),
            (ResponseTooLarge { .. }, _) => Fault::Flooded,
            (other, _) => Fault::Unusable(other.to_string()),
        };
        Err((error(label, child.as_ref(), fault), is_newer))
    }

    pub fn is_open(&self) -> bool {
        !self.service.is_transport_closed() && !self.child.as_ref().is_some_and(Child::has_ended)
    }

    /// The latest list, however old.
    pub fn known_tools(&self) -> Option<Arc<[Definition]>> {
        Some(Arc::clone(&lock(&self.list).as_ref()?.tools))
    }

    /// The latest list, if it still holds.
    pub fn current_tools(&self) -> Option<Arc<[Definition]>> {
        let changes = self.service.service().changes.load(SeqCst);
        let list = lock(&self.list).clone()?;
        (list.changes == changes && list.at.elapsed() < self.list_lasts).then_some(list.tools)
    }

    pub async fn list(&self, patience: Duration) -> Result<Arc<[Definition]>, McpError> {
        let changes = self.service.service().changes.load(SeqCst);
        let listed = self.ask(self.service.list_all_tools_with_max_pages(MAX_PAGES), patience);
        let tools: Arc<[_]> = listed.await?.items.into_iter().map(Definition::from).collect();
        *lock(&self.list) = Some(List { tools: Arc::clone(&tools), at: Instant::now(), changes });
        Ok(tools)
    }

    /// Dropping this tells the server to stop.
    pub async fn call(
        &self,
        tool: &str,
        arguments: Arguments,
        patience: Duration,
    ) -> Result<ToolResult, McpError> {
        let request = CallToolRequestParams::new(tool.to_owned()).with_arguments(arguments);
        match self.ask(self.service.peer().call_tool_once(request), patience).await? {
            CallToolResponse::Complete(result) => Ok(result),
            _ => Err(self.error(Fault::Unusable("it wants more input, or to run a task".into()))),
        }
    }

    /// Whether it answers at all. A list is the one request that every version has.
    pub async fn is_responsive(&self) -> bool {
        let request = ClientRequest::ListToolsRequest(ListToolsRequest::default());
        let answer = timeout(PROBE_PATIENCE, self.service.send_request(request)).await;
        matches!(answer, Ok(Ok(_) | Err(ServiceError::McpError(_))))
    }

    pub fn error(&self, fault: Fault) -> McpError {
        error(&self.label, self.child.as_ref(), fault)
    }

    async fn ask<T>(
        &self,
        request: impl Future<Output = Result<T, ServiceError>>,
        patience: Duration,
    ) -> Result<T, McpError> {
        use ServiceError::{ResponseTooLarge, TransportClosed, TransportSend};
        self.child.as_ref().inspect(|child| child.ask());
        let failure = match timeout(patience, request).await {
            Ok(Ok(answer)) => return Ok(answer),
            Ok(Err(failure)) => failure,
            Err(_) => return Err(self.error(Fault::Silent(patience))),
        };
        let fault = match (failure, &self.child) {
            (ServiceError::McpError(said), _) => Fault::Refused(said.message.into_owned()),
            (TransportClosed | TransportSend(_), Some(child)) => child.cause().await,
            (TransportSend(error), None) => unreachable(&error),
            (TransportClosed, None) => Fault::Unreachable("the connection closed".to_owned()),
            (ResponseTooLarge { .. }, _) => Fault::Flooded,
            (other, _) => Fault::Unusable(other.to_string()),
        };
        Err(self.error(fault))
    }
}

fn error(label: &str, child: Option<&Child>, fault: Fault) -> McpError {
    let stderr = child.map(Child::stderr).unwrap_or_default();
    McpError { server: label.to_owned(), fault, stderr }
}

fn http(
    Remote { url, headers, .. }: &Remote,
) -> Result<StreamableHttpClientTransport<reqwest::Client>, Box<dyn Error + Send + Sync>> {
    // A redirect would take the headers to another host. Frameworks add or drop a last slash.
    let origin = url.origin();
    let redirects = reqwest::redirect::Policy::custom(move |step| {
        let keeps_body = matches!(step.status().as_u16(), 307 | 308);
        let is_near = step.url().origin() == origin && step.previous().len() < 3;
        if keeps_body && is_near { step.follow() } else { step.stop() }
    });
    let mut client = reqwest::Client::builder().redirect(redirects);
    let is_local = match url.host() {
        Some(Host::Ipv4(address)) => address.is_loopback(),
        Some(Host::Ipv6(address)) => address.is_loopback(),
        host => host == Some(Host::Domain("localhost")),
    };
    if is_local {
        client = client.no_proxy();
    }
    if is_local && url.scheme() == "http" {
        client = client.tls_certs_only([]);
    }
    let mut config = StreamableHttpClientTransportConfig::with_uri(url.as_str());
    for (name, value) in headers {
        config.custom_headers.insert(name.parse()?, value.parse()?);
    }
    // Calls that wait for an approval must not hold up the others.
    let config = config.max_concurrent_requests(256);
    Ok(StreamableHttpClientTransport::with_client(client.build()?, config))
}

fn unreachable(error: &DynamicTransportError) -> Fault {
    Fault::Unreachable(match error.error.downcast_ref::<StreamableHttpError<reqwest::Error>>() {
        Some(StreamableHttpError::Client(error)) => match error.status() {
            Some(status) => format!("it answered {status}"),
            None => cause(error),
        },
        _ => cause(error),
    })
}

/// The outer errors name the URL, which may hold a key.
fn cause(error: &(dyn Error + 'static)) -> String {
    std::iter::successors(Some(error), |error| (*error).source())
        .last()
        .unwrap_or(error)
        .to_string()
}
