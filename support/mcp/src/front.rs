//! Hexis as a server, on stdio and on streamable HTTP.

use std::error::Error;
use std::sync::Arc;
use std::time::Duration;

use hexis_contract::ToolInfo;
use hexis_policy::gate::Context;
use hexis_protocol::VERSION;
use hexis_protocol::limits::MAX_FRAME;
use rmcp::ServiceExt;
use rmcp::model::{
    CallToolRequestParams, CallToolResponse, Implementation, ListToolsResult,
    PaginatedRequestParams, ServerCapabilities, ServerConfig, SubscriptionFilter,
};
use rmcp::service::{NotificationContext, RequestContext, SubscriptionContext};
use rmcp::transport::streamable_http_server::session::local::LocalSessionManager;
use rmcp::transport::{StreamableHttpServerConfig, StreamableHttpService};
use rmcp::{ErrorData, RoleServer, ServerHandler};

use crate::{Arguments, Definition, Progress, Reply, ToolResult};

const INSTRUCTIONS: &str = "\
Hexis holds its user's long-term memory and, where the operator has opened them, reaches their machines. \
A call to a machine waits until the user approves it, unless they have granted it beforehand. \
Before you make one, tell them that they decide it with `hexis approvals`. \
If it times out meanwhile, repeat it with the same arguments: it finds the approval, and runs once.";
/// How soon a client hears that the operator has changed the tools.
const RECHECK: Duration = Duration::from_secs(5);

/// The name of the token that an HTTP request carried, as an extension of that request.
#[derive(Clone)]
pub struct Caller(pub String);

pub trait Toolbox: Clone + Send + Sync + 'static {
    fn tools(&self) -> impl Future<Output = Result<Vec<Definition>, String>> + Send;

    /// Dropped when the client cancels.
    fn call(
        &self,
        caller: Option<&Caller>,
        tool: &str,
        arguments: Arguments,
        progress: &Progress,
    ) -> impl Future<Output = ToolResult> + Send;
}

pub struct Front<T>(T);

pub type HttpFront<T> = StreamableHttpService<Front<T>, LocalSessionManager>;

/// Whoever routes requests to this checks their Host, Origin and token.
pub fn http_front<T: Toolbox>(toolbox: T) -> HttpFront<T> {
    let config = StreamableHttpServerConfig::default().disable_allowed_hosts();
    let config = config.with_max_request_body_bytes(MAX_FRAME);
    StreamableHttpService::new(move || Ok(Front(toolbox.clone())), Arc::default(), config)
}

/// Serves until stdin ends.
pub async fn serve_stdio(toolbox: impl Toolbox) -> Result<(), Box<dyn Error + Send + Sync>> {
    match Front(toolbox).serve(rmcp::transport::stdio()).await {
        Ok(service) => Ok(service.waiting().await.map(drop)?),
        Err(rmcp::service::ServerInitializeError::ConnectionClosed(_)) => Ok(()),
        Err(error) => Err(error.into()),
    }
}

impl<T: Toolbox> ServerHandler for Front<T> {
    fn get_info(&self) -> ServerConfig {
        let tools = ServerCapabilities::builder().enable_tools().enable_tool_list_changed();
        ServerConfig::new(tools.build())
            .with_server_info(Implementation::new("hexis", VERSION))
            .with_instructions(INSTRUCTIONS)
    }

    async fn on_initialized(&self, context: NotificationContext<RoleServer>) {
        let toolbox = self.0.clone();
        tokio::spawn(async move {
            let mut known = toolbox.tools().await;
            while !context.peer.is_transport_closed() {
                if has_changed(&toolbox, &mut known).await {
                    let _ = context.peer.notify_tool_list_changed().await;
                }
            }
        });
    }

    fn accepted_subscription_filter(&self, _: &SubscriptionFilter) -> Option<SubscriptionFilter> {
        Some(SubscriptionFilter::builder().tools_list_changed().build())
    }

    /// What a client without a session has in place of the above.
    async fn listen(&self, context: SubscriptionContext) -> Result<(), ErrorData> {
        let mut known = self.0.tools().await;
        loop {
            tokio::select! {
                () = context.cancelled() => return Ok(()),
                changed = has_changed(&self.0, &mut known) => if changed {
                    let _ = context.sink().notify_tool_list_changed().await;
                },
            }
        }
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        let tools = self.0.tools().await.map_err(|why| ErrorData::internal_error(why, None))?;
        Ok(ListToolsResult::with_all_items(tools.iter().map(Into::into).collect()))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let http = context.extensions.get::<http::request::Parts>();
        let caller = http.and_then(|request| request.extensions.get::<Caller>());
        let (arguments, progress) = (request.arguments.unwrap_or_default(), Progress::new());
        let result = tokio::select! {
            // In this order, so that the report hears all that the call tells.
            biased;
            () = context.ct.cancelled() => Reply::failure("it was cancelled").into(),
            never = progress.report(&context.peer, context.meta.get_progress_token()) => never,
            result = self.0.call(caller, &request.name, arguments, &progress) => result,
        };
        Ok(result.into())
    }
}

/// Waits a while, and says whether the tools are then others than those `known`.
async fn has_changed(toolbox: &impl Toolbox, known: &mut Result<Vec<Definition>, String>) -> bool {
    tokio::time::sleep(RECHECK).await;
    let now = toolbox.tools().await;
    now.is_ok() && std::mem::replace(known, now) != *known
}

/// Those of `tools` that an MCP client is offered.
pub fn offered(tools: Vec<ToolInfo>) -> Vec<Definition> {
    let usable = tools.into_iter().filter(|tool| tool.is_usable_in(Context::Mcp));
    let define = |ToolInfo { name, description, schema, read_only, .. }| Definition {
        read_only,
        ..Definition::new(name, description, schema)
    };
    usable.map(define).collect()
}
