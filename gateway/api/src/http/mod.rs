//! The HTTP API.

mod approvals;
mod audit;
mod backup;
mod chat;
mod config;
mod error;
mod goals;
mod guard;
mod heartbeat;
mod inbox;
mod jobs;
mod mcp;
mod memories;
mod nodes;
mod openapi;
mod operators;
mod page;
mod plugins;
mod routes;
mod schedules;
mod servers;
mod skills;
mod status;
mod tokens;
mod tools;

use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use axum::extract::DefaultBodyLimit;
use axum::middleware::{from_fn, from_fn_with_state};
use axum::routing::MethodRouter;
use hexis_brain::Brain;
use hexis_memory::Memories;
use hexis_mesh::Mesh;
use hexis_policy::pairing::{DEFAULT_INVITE_LIFETIME, MAX_INVITE_LIFETIME};
use hexis_policy::scope::Scope;
use hexis_protocol::JoinUrl;
use hexis_protocol::limits::MAX_FRAME;
use jiff::Timestamp;
use tokio::sync::RwLock;

use self::error::ApiError;
pub use self::openapi::document;
pub(crate) use self::operators::serve as serve_operators;
use crate::{Instance, Running, Settings};

pub(crate) struct Api {
    pub mesh: Arc<Mesh>,
    pub memories: Arc<Memories>,
    pub brain: Arc<Brain>,
    pub instance: Instance,
    pub settings: Settings,
    pub running: Running,
    pub url: JoinUrl,
    /// The digest of the CLI's token. That token belongs to the folder, not to the database.
    pub cli_token: RwLock<String>,
}

type Shared = axum::extract::State<Arc<Api>>;
type Answer<T> = Result<axum::Json<T>, ApiError>;

/// With the paths that it has.
pub(crate) fn router(api: Api) -> (Router, Vec<String>) {
    let guarded = |handler: MethodRouter<Arc<Api>>, scope: Scope| {
        handler.route_layer(from_fn_with_state(scope, guard::authorise))
    };
    let front = mcp::front(&api.brain).layer(from_fn_with_state(Scope::Mcp, guard::authorise));
    let (mut all, mut paths) = (Router::new().route(mcp::PATH, front), vec![mcp::PATH.to_owned()]);
    for routes::Route { scope, path, handler, .. } in routes::all() {
        let path = format!("/api{path}");
        all = all.route(&path, guarded(handler, scope));
        paths.push(path);
    }
    let api = Arc::new(api);
    let all = all
        .layer(DefaultBodyLimit::max(MAX_FRAME))
        .layer(from_fn(error::reshape))
        .fallback(plugins::forward)
        .layer(from_fn_with_state(Arc::clone(&api), guard::authenticate));
    (all.with_state(api), paths)
}

fn seconds(given: Option<f64>, default: Duration) -> Result<Duration, ApiError> {
    given.map_or(Ok(default), duration)
}

fn duration(seconds: f64) -> Result<Duration, ApiError> {
    Duration::try_from_secs_f64(seconds)
        .map_err(|_| ApiError::invalid(format!("{seconds:?} is not a usable number of seconds")))
}

/// When an invite that is made now ends.
fn invite_expiry(given: Option<f64>) -> Result<Timestamp, ApiError> {
    let lifetime = seconds(given, DEFAULT_INVITE_LIFETIME)?;
    if lifetime.is_zero() || lifetime > MAX_INVITE_LIFETIME {
        let days = MAX_INVITE_LIFETIME.as_secs() / 86400;
        return Err(ApiError::invalid(format!(
            "an invite lasts more than 0 and at most {days} days"
        )));
    }
    Ok(Timestamp::now() + lifetime)
}
