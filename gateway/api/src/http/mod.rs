//! The routes, each under the scope that it needs.

mod approvals;
mod audit;
mod chat;
mod error;
mod guard;
mod jobs;
mod memories;
mod nodes;
mod page;
mod status;
mod tokens;
mod tools;

use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use axum::extract::DefaultBodyLimit;
use axum::middleware::{from_fn, from_fn_with_state};
use axum::routing::{delete, get, post, put};
use hexis_brain::Brain;
use hexis_memory::Memories;
use hexis_mesh::Mesh;
use hexis_policy::scope::Scope;
use hexis_protocol::limits::MAX_FRAME;
use hexis_protocol::{JoinUrl, Secret};
use tokio::sync::RwLock;

use self::error::ApiError;
use crate::{Instance, Running};

pub(crate) struct Api {
    mesh: Arc<Mesh>,
    memories: Arc<Memories>,
    brain: Arc<Brain>,
    instance: Instance,
    running: Running,
    url: JoinUrl,
    /// The digest of the CLI's token. That token belongs to the folder, not to the database.
    cli_token: RwLock<String>,
}

type Shared = axum::extract::State<Arc<Api>>;
type Answer<T> = Result<axum::Json<T>, ApiError>;

impl Api {
    pub fn new(
        mesh: Arc<Mesh>,
        memories: Arc<Memories>,
        brain: Arc<Brain>,
        instance: Instance,
        running: Running,
        url: JoinUrl,
        cli_token: &Secret,
    ) -> Self {
        Self {
            mesh,
            memories,
            brain,
            instance,
            running,
            url,
            cli_token: RwLock::new(cli_token.digest()),
        }
    }
}

pub(crate) fn router(api: Api) -> Router {
    let read = Router::new()
        .route("/api/status", get(status::show))
        .route("/api/nodes", get(nodes::list))
        .route("/api/nodes/{node}", get(nodes::show))
        .route("/api/pairings", get(nodes::pairings))
        .route("/api/memories", get(memories::list))
        .route("/api/memories/recall", post(memories::recall))
        .route("/api/conversations", get(chat::list))
        .route("/api/conversations/{id}", get(chat::show))
        .route("/api/questions", get(chat::questions))
        .route("/api/tools", get(tools::list))
        .route("/api/calls", get(tools::calls))
        .route("/api/config/problems", get(tools::problems))
        .route("/api/approvals", get(approvals::list))
        .route("/api/grants", get(approvals::grants))
        .route("/api/audit", get(audit::list))
        .route("/api/audit/export", get(audit::export))
        .route("/api/jobs", get(jobs::list))
        .route("/api/jobs/{job}", get(jobs::show))
        .route("/api/jobs/{job}/stream", get(jobs::follow))
        .route("/api/jobs/{job}/capture", get(jobs::capture));
    let run = Router::new()
        .route("/api/chat", post(chat::turn))
        .route("/api/conversations/{id}/cancel", post(chat::cancel))
        .route("/api/questions/{id}/answer", post(chat::answer))
        .route("/api/tools/{name}/call", post(tools::call))
        .route("/api/jobs", post(jobs::submit))
        .route("/api/jobs/preview", post(jobs::preview))
        .route("/api/jobs/stream", post(jobs::submit_and_follow))
        .route("/api/jobs/{job}/input", put(jobs::input))
        .route("/api/jobs/{job}/cancel", post(jobs::cancel));
    let admin = Router::new()
        .route("/api/nodes/{node}/rename", post(nodes::rename))
        .route("/api/nodes/{node}/tags", post(nodes::tag))
        .route("/api/nodes/{node}/revoke", post(nodes::revoke))
        .route("/api/pairings/{request}/approve", post(nodes::approve))
        .route("/api/pairings/{request}/deny", post(nodes::deny))
        .route("/api/invites", post(nodes::invite))
        .route("/api/memories", post(memories::add))
        .route("/api/memories/{id}/forget", post(memories::forget))
        .route("/api/conversations/{id}", delete(chat::delete))
        .route("/api/approvals/{id}/approve", post(approvals::approve))
        .route("/api/approvals/{id}/deny", post(approvals::deny))
        .route("/api/grants", post(approvals::grant))
        .route("/api/grants/{id}", delete(approvals::revoke))
        .route("/api/tokens", get(tokens::list).post(tokens::create))
        .route("/api/tokens/{name}", delete(tokens::revoke));

    let api = Arc::new(api);
    [(Scope::Read, read), (Scope::Run, run), (Scope::Admin, admin)]
        .into_iter()
        .map(|(scope, routes)| routes.route_layer(from_fn_with_state(scope, guard::authorise)))
        .fold(Router::new(), Router::merge)
        .layer(DefaultBodyLimit::max(MAX_FRAME))
        .layer(from_fn(error::reshape))
        .layer(from_fn_with_state(Arc::clone(&api), guard::authenticate))
        .with_state(api)
}

fn seconds(given: Option<f64>, default: Duration) -> Result<Duration, ApiError> {
    given.map_or(Ok(default), |seconds| {
        Duration::try_from_secs_f64(seconds).map_err(|_| {
            ApiError::invalid(format!("{seconds:?} is not a usable number of seconds"))
        })
    })
}
