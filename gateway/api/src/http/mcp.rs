//! Hexis as an MCP server, on streamable HTTP.

use std::sync::Arc;

use axum::Extension;
use axum::extract::Request;
use axum::routing::{MethodRouter, any};
use hexis_brain::{Brain, McpTools};
use hexis_mcp::{Caller, http_front};

use super::Api;
use super::guard::Bearer;

pub(super) const PATH: &str = "/mcp";

pub(super) fn front(brain: &Arc<Brain>) -> MethodRouter<Arc<Api>> {
    let front = http_front(McpTools(Arc::clone(brain)));
    any(move |Extension(bearer): Extension<Bearer>, mut request: Request| async move {
        request.extensions_mut().insert(Caller(bearer.name));
        front.handle(request).await
    })
}
