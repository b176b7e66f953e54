//! The gateway's API as HTTP: who may call, and how endpoints and their answers travel. What an
//! endpoint does is in `hexis-operations`.

mod error;
mod guard;
mod listener;
mod openapi;
mod plugins;
mod reply;
mod request;
mod routes;

use std::sync::Arc;

use axum::extract::Request;
use axum::middleware::{from_fn, from_fn_with_state};
use axum::routing::any;
use axum::{Extension, Router};
use hexis_mcp::http_front;
use hexis_operations::{Caller, Gateway, Setup};
use hexis_policy::scope::Scope;
use hexis_protocol::Secret;

use crate::guard::Door;
pub use crate::listener::{Links, serve, serve_operator};
pub use crate::openapi::document;
use crate::routes::Routes;

const MCP_PATH: &str = "/mcp";

/// With the paths that it has, which no plugin may take.
pub fn router(gateway: Arc<Gateway>) -> (Router, Vec<String>) {
    let Routes { router, mut paths } =
        Routes::default().with_setup(&gateway.setup).with_gateway(&gateway);
    let front = http_front(gateway.mcp_tools());
    let mcp = any(move |Extension(caller): Extension<Caller>, mut request: Request| async move {
        request.extensions_mut().insert(hexis_mcp::Caller(caller.name));
        front.handle(request).await
    });
    paths.push(MCP_PATH.to_owned());
    let router = router
        .route(MCP_PATH, mcp.layer(from_fn_with_state(Scope::Mcp, guard::authorise)))
        .layer(from_fn(error::reshape))
        .fallback_service(any(plugins::forward).with_state(Arc::clone(&gateway)))
        .layer(from_fn_with_state(Door::Gateway(gateway), guard::authenticate));
    (router, paths)
}

/// Only the endpoints that need no running gateway, for the holder of `token`.
pub fn setup_router(setup: Setup, token: &Secret) -> Router {
    let router = Routes::default().with_setup(&Arc::new(setup)).router;
    let door = Door::Setup(token.digest());
    router.layer(from_fn(error::reshape)).layer(from_fn_with_state(door, guard::authenticate))
}
