//! An MCP client's call, which outlasts its request for as long as it waits for approval.
//!
//! Many clients give up after a minute, and then repeat the request. The new request takes the call
//! over. A call never starts without a request that waits for its result.

use std::sync::Arc;
use std::time::Duration;

use hexis_mcp::{Progress, Reply, ToolResult};
use serde_json::Value;
use tokio::sync::watch;
use tokio::time::timeout;
use tokio_util::sync::CancellationToken;
use uuid::Uuid;

pub(crate) struct SharedCall {
    /// Who asked, for which tool, and with what arguments.
    pub(crate) asked: (String, String, Value),
    state: watch::Sender<State>,
    cancel: CancellationToken,
}

#[derive(Default)]
struct State {
    request: Option<Uuid>,
    /// It has been filed for approval, and has not started.
    is_held: bool,
    status: String,
    result: Option<ToolResult>,
}

/// A request's claim on a call. Dropping it cancels the call, unless that is held.
pub(crate) struct Claim {
    call: Arc<SharedCall>,
    request: Uuid,
}

impl SharedCall {
    pub(crate) fn new(
        asked: (String, String, Value),
        cancel: CancellationToken,
    ) -> (Arc<Self>, Claim) {
        let request = Uuid::new_v4();
        let state = watch::Sender::new(State { request: Some(request), ..State::default() });
        let call = Arc::new(Self { asked, state, cancel });
        (Arc::clone(&call), Claim { call, request })
    }

    /// For a request that repeats this call. It gets the call only while that is held.
    pub(crate) fn take_over(self: &Arc<Self>) -> Option<Claim> {
        let request = Uuid::new_v4();
        let is_taken = self.state.send_if_modified(|state| {
            state.request = state.is_held.then_some(request).or(state.request);
            state.is_held
        });
        is_taken.then(|| Claim { call: Arc::clone(self), request })
    }

    pub fn hold(&self, status: String) {
        self.state.send_modify(|state| (state.is_held, state.status) = (true, status));
    }

    /// Ends the hold once a request is there. Says whether one came in time.
    pub async fn release(&self, patience: Duration) -> bool {
        let mut changes = self.state.subscribe();
        let release = |state: &mut State| {
            if state.request.is_some() {
                (state.is_held, state.status) = (false, "It has been decided.".to_owned());
            }
            state.request.is_some()
        };
        let released = async {
            while !self.state.send_if_modified(release) && changes.changed().await.is_ok() {}
        };
        timeout(patience, released).await.is_ok()
    }

    pub(crate) fn finish(&self, result: ToolResult) {
        self.state.send_modify(|state| (state.is_held, state.result) = (false, Some(result)));
    }
}

impl Claim {
    pub async fn result(self, progress: &Progress) -> ToolResult {
        let mut changes = self.call.state.subscribe();
        loop {
            {
                let state = changes.borrow_and_update();
                if state.request != Some(self.request) {
                    let why = "nothing was run for this request: a later one repeats it, and gets its result";
                    return Reply::failure(why).into();
                } else if let Some(result) = &state.result {
                    return result.clone();
                }
                progress.tell(&state.status);
            }
            // This holds the sender, so the channel stays open.
            let _ = changes.changed().await;
        }
    }
}

impl Drop for Claim {
    fn drop(&mut self) {
        self.call.state.send_modify(|state| {
            match (state.request.take_if(|own| *own == self.request), state.is_held) {
                (Some(_), true) => tracing::info!(
                    "An MCP client has left a call that waits. It runs only if it is repeated."
                ),
                (Some(_), false) => self.call.cancel.cancel(),
                (None, _) => {}
            }
        });
    }
}
