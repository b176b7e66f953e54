//! Serves the pages in `web/`, and passes a signed-in browser's requests on to the gateway's API.
//! It is a process of its own, so the page outlives a gateway's restart, and the gateway may be on
//! another machine.

mod guard;
mod pages;
mod relay;
mod sessions;

use std::io;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use axum::routing::{any, get, post};
use axum::{Json, Router, middleware};
use hexis_protocol::Secret;
use serde_json::json;
use tokio::net::TcpListener;

use crate::sessions::Sessions;

/// Where `hexis open` gets a link, by posting with the dashboard's key as its bearer token.
pub const LINK_PATH: &str = "/link";

/// Where the API is now.
pub struct Upstream {
    pub origin: String,
    pub authorization: String,
}

type Find = dyn Fn() -> Result<Upstream, String> + Send + Sync;

pub struct Dashboard {
    port: u16,
    key: Secret,
    sessions: Mutex<Sessions>,
    find: Box<Find>,
    client: reqwest::Client,
}

type Shared = axum::extract::State<Arc<Dashboard>>;

struct Refusal(StatusCode, &'static str, String);

impl Dashboard {
    /// `find` may block. Its error says why the gateway is away.
    pub fn new(port: u16, key: Secret, find: Box<Find>) -> io::Result<Arc<Self>> {
        let client =
            reqwest::Client::builder().no_proxy().redirect(reqwest::redirect::Policy::none());
        let client = client.tls_certs_only([]).build().map_err(io::Error::other)?;
        Ok(Arc::new(Self { port, key, sessions: Mutex::default(), find, client }))
    }

    /// A URL that signs one browser in, once.
    pub fn link(&self) -> String {
        let code = self.sessions().new_code(std::time::Instant::now());
        format!("http://127.0.0.1:{}/#sign-in={}", self.port, code.reveal())
    }

    pub async fn serve(self: Arc<Self>, listener: TcpListener) -> io::Result<()> {
        let router = Router::new()
            .route(LINK_PATH, post(guard::link))
            .route("/session", post(guard::sign_in).delete(guard::sign_out))
            .route("/api/{*route}", any(relay::relay))
            .fallback(get(pages::serve))
            .layer(middleware::from_fn(guard::screen));
        let listener =
            axum::serve::ListenerExt::tap_io(listener, |stream| drop(stream.set_nodelay(true)));
        axum::serve(listener, router.with_state(self)).await
    }

    fn sessions(&self) -> MutexGuard<'_, Sessions> {
        self.sessions.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// In the API's own shape.
impl IntoResponse for Refusal {
    fn into_response(self) -> Response {
        (self.0, Json(json!({"error": {"code": self.1, "message": self.2}}))).into_response()
    }
}
