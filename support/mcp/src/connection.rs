//! One session with one server. Hexis declares no client capability, so a server gets no roots,
//! no sampling and no questions answered.

use std::pin::pin;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use hexis_net::root_cause;
use hexis_protocol::VERSION;
use rmcp::model::{
    CallToolRequest, CallToolRequestParams, CallToolResponse, CancelledNotificationParam,
    ClientCapabilities, ClientConfig, ClientRequest, ErrorCode, Implementation, ListToolsRequest,
    ProgressNotificationParam, ProtocolVersion, RequestId, ServerResult,
};
use rmcp::service::{
    ClientInitializeError, ClientLifecycleMode, ClientServiceExt, NotificationContext,
    PeerRequestOptions, RunningService,
};
use rmcp::{ClientHandler, RoleClient, ServiceError};
use tokio::runtime::Handle;
use tokio::sync::broadcast;
use tokio::time::timeout;

use crate::child::Child;
use crate::http::{self, Http};
use crate::{Arguments, Definition, Fault, Launch, McpError, Progress, Remote, ToolResult, lock};

const MAX_PAGES: usize = 1000;
/// A list is asked for again after this long, since not every server announces its changes.
const LIST_LASTS: Duration = Duration::from_secs(5);
const PROGRESS_BACKLOG: usize = 16;
const PROBE_PATIENCE: Duration = Duration::from_secs(2);
/// For the first event of a server on the older transport, which comes at once.
const SSE_PATIENCE: Duration = Duration::from_secs(10);

type Opened = Result<RunningService<RoleClient, Listener>, ClientInitializeError>;

pub(crate) struct Connection {
    label: String,
    service: RunningService<RoleClient, Listener>,
    peer: Peer,
    /// `LIST_LASTS`, or nothing with a server that has no session to announce changes in.
    list_lasts: Duration,
    list: Mutex<Option<List>>,
    /// A request went unanswered, so the server may be stuck.
    pub in_doubt: AtomicBool,
}

enum Peer {
    Child(Child),
    Http(Arc<Http>),
}

#[derive(Clone)]
struct List {
    tools: Arc<[Definition]>,
    at: Instant,
    changes: u64,
}

struct Listener {
    changes: AtomicU64,
    progress: broadcast::Sender<ProgressNotificationParam>,
}

/// Tells the server to stop, unless the request is answered before this is dropped.
struct Abandoned(Option<(rmcp::Peer<RoleClient>, RequestId)>);

impl Default for Listener {
    fn default() -> Self {
        Self { changes: AtomicU64::default(), progress: broadcast::Sender::new(PROGRESS_BACKLOG) }
    }
}

impl Drop for Abandoned {
    fn drop(&mut self) {
        if let (Some((server, id)), Ok(runtime)) = (self.0.take(), Handle::try_current()) {
            let cancelled = CancelledNotificationParam::new(Some(id), None);
            runtime.spawn(async move { server.notify_cancelled(cancelled).await });
        }
    }
}

impl ClientHandler for Listener {
    fn get_info(&self) -> ClientConfig {
        ClientConfig::new(ClientCapabilities::default(), Implementation::new("hexis", VERSION))
            .with_protocol_version(ProtocolVersion::LATEST_WITH_INITIALIZE)
    }

    async fn on_tool_list_changed(&self, _: NotificationContext<RoleClient>) {
        self.changes.fetch_add(1, SeqCst);
    }

    async fn on_progress(
        &self,
        told: ProgressNotificationParam,
        _: NotificationContext<RoleClient>,
    ) {
        let _ = self.progress.send(told);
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
        let (peer, opened) = match launch {
            Launch::Program(program) => {
                let (child, pipes) = Child::spawn(label, program)
                    .map_err(|why| early(Fault::Unstartable(why.to_string())))?;
                let opening = Listener::default().serve_with_lifecycle(pipes, mode);
                (Peer::Child(child), timeout(patience, Box::pin(opening)).await)
            }
            Launch::Remote(remote) => {
                let http = Http::new(remote).map(Arc::new);
                let http = http.map_err(|why| early(Fault::Unreachable(root_cause(&*why))))?;
                let opened = match timeout(patience, Box::pin(open_http(&http, mode))).await {
                    Ok(opened) => Ok(opened.map_err(early)?),
                    Err(late) => Err(late),
                };
                (Peer::Http(http), opened)
            }
        };
        let failure = match opened {
            Ok(Ok(service)) => {
                let (label, list, in_doubt) = (label.to_owned(), Mutex::default(), false.into());
                return Ok(Self { label, service, peer, list_lasts, list, in_doubt });
            }
            Ok(Err(failure)) => failure,
            Err(_) => return Err((error(label, peer.child(), Fault::Silent(patience)), false)),
        };
        use ClientInitializeError::*;
        let newer = [ErrorCode::METHOD_NOT_FOUND, ErrorCode::UNSUPPORTED_PROTOCOL_VERSION];
        let is_newer = matches!(&failure, JsonRpcError(said) if newer.contains(&said.code));
        let fault = match (failure, &peer) {
            (JsonRpcError(said), _) => {
                Fault::Refused { message: said.message.into_owned(), data: said.data.map(Box::new) }
            }
            (ConnectionClosed(_) | TransportError { .. }, Peer::Child(child)) => {
                child.cause().await
            }
            (TransportError { error, .. }, Peer::Http(http)) => http.fault(&error),
            (ResponseTooLarge { .. }, _) => Fault::Flooded,
            (other, _) => Fault::Unusable(other.to_string()),
        };
        Err((error(label, peer.child(), fault), is_newer))
    }

    pub fn is_open(&self) -> bool {
        !self.service.is_transport_closed() && !self.peer.child().is_some_and(Child::has_ended)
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

    /// Like [`Self::call`], and passes on what the server tells of its progress.
    pub async fn relay(
        &self,
        tool: &str,
        arguments: Arguments,
        patience: Duration,
        progress: &Progress,
    ) -> Result<ToolResult, McpError> {
        let request = CallToolRequestParams::new(tool.to_owned()).with_arguments(arguments);
        let request = ClientRequest::CallToolRequest(CallToolRequest::new(request));
        let (server, mut heard) =
            (self.service.peer(), self.service.service().progress.subscribe());
        let call = async {
            let sent =
                server.send_request_with_option(request, PeerRequestOptions::no_options()).await?;
            let mut abandoned = Abandoned(Some((server.clone(), sent.id.clone())));
            let (token, mut answer) = (sent.progress_token.clone(), pin!(sent.await_response()));
            loop {
                tokio::select! {
                    answer = &mut answer => {
                        abandoned.0 = None;
                        return answer;
                    }
                    told = heard.recv() => {
                        let own = told.ok().filter(|told| told.progress_token == token);
                        own.and_then(|told| told.message).inspect(|status| progress.tell(status));
                    }
                }
            }
        };
        match self.ask(call, patience).await? {
            ServerResult::CallToolResult(result) => Ok(result),
            _ => Err(self.error(Fault::Unusable("it is no tool's result".into()))),
        }
    }

    /// Whether it answers at all. A list is the one request that every version has.
    pub async fn is_responsive(&self) -> bool {
        let request = ClientRequest::ListToolsRequest(ListToolsRequest::default());
        let answer = timeout(PROBE_PATIENCE, self.service.send_request(request)).await;
        matches!(answer, Ok(Ok(_) | Err(ServiceError::McpError(_))))
    }

    pub fn error(&self, fault: Fault) -> McpError {
        error(&self.label, self.peer.child(), fault)
    }

    async fn ask<T>(
        &self,
        request: impl Future<Output = Result<T, ServiceError>>,
        patience: Duration,
    ) -> Result<T, McpError> {
        use ServiceError::{ResponseTooLarge, TransportClosed, TransportSend};
        self.peer.child().inspect(|child| child.ask());
        let failure = match timeout(patience, request).await {
            Ok(Ok(answer)) => return Ok(answer),
            Ok(Err(failure)) => failure,
            Err(_) => return Err(self.error(Fault::Silent(patience))),
        };
        let fault = match (failure, &self.peer) {
            (ServiceError::McpError(said), _) => {
                Fault::Refused { message: said.message.into_owned(), data: said.data.map(Box::new) }
            }
            (TransportClosed | TransportSend(_), Peer::Child(child)) => child.cause().await,
            (TransportSend(error), Peer::Http(http)) => http.fault(&error),
            (TransportClosed, _) => Fault::Unreachable("the connection closed".to_owned()),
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

/// As the protocol advises, a server that refuses the first post is tried on the older transport.
async fn open_http(http: &Arc<Http>, mode: ClientLifecycleMode) -> Result<Opened, Fault> {
    use ClientInitializeError::TransportError;
    let opened = Listener::default().serve_with_lifecycle(http.streamable(), mode).await;
    if matches!(&opened, Err(TransportError { error, .. }) if http::was_answered(error))
        && let Ok(Some(sse)) = timeout(SSE_PATIENCE, http.sse()).await
    {
        let mode = ClientLifecycleMode::Initialize;
        return Ok(Listener::default().serve_with_lifecycle(sse?, mode).await);
    }
    Ok(opened)
}

impl Peer {
    fn child(&self) -> Option<&Child> {
        if let Self::Child(child) = self { Some(child) } else { None }
    }
}
