//! The routes, each under the scope that it needs.

mod approvals;
mod audit;
mod chat;
mod error;
mod goals;
mod guard;
mod heartbeat;
mod inbox;
mod jobs;
mod mcp;
mod memories;
mod nodes;
mod page;
mod plugins;
mod schedules;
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

/// With the paths that it has.
pub(crate) fn router(api: Api) -> (Router, Vec<String>) {
    let mcp = vec![(mcp::PATH, mcp::front(&api.brain))];
    let read = vec![
        ("/api/status", get(status::show)),
        ("/api/nodes", get(nodes::list)),
        ("/api/nodes/{node}", get(nodes::show)),
        ("/api/pairings", get(nodes::pairings)),
        ("/api/memories", get(memories::list)),
        ("/api/memories/recall", post(memories::recall)),
        ("/api/conversations", get(chat::list)),
        ("/api/conversations/{id}", get(chat::show)),
        ("/api/questions", get(chat::questions)),
        ("/api/heartbeat", get(heartbeat::show)),
        ("/api/beats", get(heartbeat::list)),
        ("/api/inbox", get(inbox::list)),
        ("/api/goals", get(goals::list)),
        ("/api/goals/{id}", get(goals::show)),
        ("/api/schedules", get(schedules::list)),
        ("/api/tools", get(tools::list)),
        ("/api/plugins", get(plugins::list)),
        ("/api/calls", get(tools::calls)),
        ("/api/config/problems", get(tools::problems)),
        ("/api/approvals", get(approvals::list)),
        ("/api/grants", get(approvals::grants)),
        ("/api/audit", get(audit::list)),
        ("/api/audit/export", get(audit::export)),
        ("/api/jobs", get(jobs::list)),
        ("/api/jobs/{job}", get(jobs::show)),
        ("/api/jobs/{job}/stream", get(jobs::follow)),
        ("/api/jobs/{job}/capture", get(jobs::capture)),
    ];
    let run = vec![
        ("/api/chat", post(chat::turn)),
        ("/api/conversations/{id}/cancel", post(chat::cancel)),
        ("/api/questions/{id}/answer", post(chat::answer)),
        ("/api/beats", post(heartbeat::beat)),
        ("/api/inbox/{id}/answer", post(inbox::answer)),
        ("/api/inbox/{id}/dismiss", post(inbox::dismiss)),
        ("/api/goals", post(goals::create)),
        ("/api/goals/{id}", post(goals::change)),
        ("/api/tools/{name}", get(tools::show)),
        ("/api/mcp/{server}/tools", get(tools::of_server)),
        ("/api/tools/{name}/call", post(tools::call)),
        ("/api/jobs", post(jobs::submit)),
        ("/api/jobs/preview", post(jobs::preview)),
        ("/api/jobs/stream", post(jobs::submit_and_follow)),
        ("/api/jobs/{job}/input", put(jobs::input)),
        ("/api/jobs/{job}/cancel", post(jobs::cancel)),
    ];
    let admin = vec![
        ("/api/nodes/{node}/rename", post(nodes::rename)),
        ("/api/nodes/{node}/tags", post(nodes::tag)),
        ("/api/nodes/{node}/revoke", post(nodes::revoke)),
        ("/api/pairings/{request}/approve", post(nodes::approve)),
        ("/api/pairings/{request}/deny", post(nodes::deny)),
        ("/api/invites", post(nodes::invite)),
        ("/api/memories", post(memories::add)),
        ("/api/memories/{id}/forget", post(memories::forget)),
        ("/api/conversations/{id}", delete(chat::delete)),
        ("/api/approvals/{id}/approve", post(approvals::approve)),
        ("/api/approvals/{id}/deny", post(approvals::deny)),
        ("/api/grants", post(approvals::grant)),
        ("/api/grants/{id}", delete(approvals::revoke)),
        ("/api/schedules", post(schedules::create)),
        ("/api/schedules/{id}", delete(schedules::delete)),
        ("/api/mcp/reload", post(tools::tend_servers)),
        ("/api/plugins/reload", post(plugins::reload)),
        ("/api/tokens", get(tokens::list).post(tokens::create)),
        ("/api/tokens/{name}", delete(tokens::revoke)),
    ];

    let (api, mut all, mut paths) = (Arc::new(api), Router::new(), Vec::new());
    for (scope, routes) in
        [(Scope::Mcp, mcp), (Scope::Read, read), (Scope::Run, run), (Scope::Admin, admin)]
    {
        paths.extend(routes.iter().map(|(path, _)| (*path).to_owned()));
        let routes =
            routes.into_iter().fold(Router::new(), |all, (path, route)| all.route(path, route));
        all = all.merge(routes.route_layer(from_fn_with_state(scope, guard::authorise)));
    }
    let all = all
        .layer(DefaultBodyLimit::max(MAX_FRAME))
        .layer(from_fn(error::reshape))
        .fallback(plugins::forward)
        .layer(from_fn_with_state(Arc::clone(&api), guard::authenticate));
    (all.with_state(api), paths)
}

fn seconds(given: Option<f64>, default: Duration) -> Result<Duration, ApiError> {
    given.map_or(Ok(default), |seconds| {
        Duration::try_from_secs_f64(seconds).map_err(|_| {
            ApiError::invalid(format!("{seconds:?} is not a usable number of seconds"))
        })
    })
}
