//! A model on loopback that makes the calls it is given, and keeps what it is shown.

use std::io;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use axum::extract::State;
use axum::http::header::CONTENT_TYPE;
use axum::response::IntoResponse;
use axum::{Json, Router};
use serde_json::{Value, json};
use tokio::net::TcpListener;

#[derive(Clone, Default)]
pub struct Script(Arc<Mutex<Progress>>);

#[derive(Default)]
struct Progress {
    calls: Vec<(&'static str, Value)>,
    shown: String,
}

impl Script {
    /// With its address.
    pub async fn serve() -> io::Result<(Self, String)> {
        let (script, listener) = (Self::default(), TcpListener::bind("127.0.0.1:0").await?);
        let url = format!("http://{}/v1", listener.local_addr()?);
        tokio::spawn(
            axum::serve(listener, Router::new().fallback(reply).with_state(script.clone()))
                .into_future(),
        );
        Ok((script, url))
    }

    /// Its next reply makes these calls, and the one after that ends the turn.
    pub fn will_call(&self, calls: Vec<(&'static str, Value)>) {
        self.progress().calls = calls;
    }

    /// The messages of the latest request.
    pub fn shown(&self) -> String {
        self.progress().shown.clone()
    }

    fn progress(&self) -> MutexGuard<'_, Progress> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

async fn reply(State(script): State<Script>, Json(request): Json<Value>) -> impl IntoResponse {
    let mut progress = script.progress();
    progress.shown = request["messages"].to_string();
    let call = |(index, (name, arguments)): (usize, (&str, Value))| json!({"index": index, "id": format!("call{index}"), "function": {"name": name, "arguments": arguments.to_string()}});
    let calls: Vec<_> = progress.calls.drain(..).enumerate().map(call).collect();
    let delta =
        if calls.is_empty() { json!({"content": "Done."}) } else { json!({"tool_calls": calls}) };
    let [first, last] = [json!({"delta": delta}), json!({"delta": {}, "finish_reason": "stop"})]
        .map(|choice| json!({"choices": [choice]}));
    (
        [(CONTENT_TYPE, "text/event-stream")],
        format!("data: {first}\n\ndata: {last}\n\ndata: [DONE]\n\n"),
    )
}
