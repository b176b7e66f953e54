//! An approval that outlasts its beat: filed there, run once when approved, and reported to the next.

use std::sync::Arc;
use std::time::Duration;

use hexis_contract::{Decision, ToolCall};
use hexis_policy::gate::Context;
use hexis_store::Deferred;
use hexis_text as text;
use hexis_tools::{BeatState, Caller, EventSink, Output, ToolError, nodes};

use super::TICK;
use crate::{Brain, BrainError};

const LIFETIME: Duration = Duration::from_secs(24 * 60 * 60);
/// Of the arguments and of the result, in a report.
const MAX_REPORTED: usize = 2000;

impl Brain {
    pub(crate) async fn defer(
        &self,
        beat: &BeatState,
        record: &mut ToolCall,
    ) -> Result<Output, ToolError> {
        let target = |call: &ToolCall| call.binding.clone().map(|it| (it.target, it.argv));
        let is_same = |other: &ToolCall| {
            let is_alike = other.arguments == record.arguments || other.binding.is_some();
            other.context == record.context
                && other.tool == record.tool
                && is_alike
                && target(other) == target(record)
        };
        let waits = self.store().waiting_calls(self.now()).await?.iter().any(is_same);
        let on =
            record.binding.as_ref().map(|it| format!(" ({} on {})", it.target.command, it.node));
        let left = format!("{}{} waits for approval.", record.tool, on.unwrap_or_default());
        if waits {
            beat.leave(left);
            return Err(self
                .refuse(
                    record,
                    ToolError::Forbidden("the same call waits for approval already".into()),
                )
                .await);
        }
        (record.decision, record.expires_at) = (Decision::Waiting, Some(self.now() + LIFETIME));
        self.charge(beat, record).await?;
        beat.leave(left);
        Ok("It waits for approval. A later beat gets the outcome.".to_owned().into())
    }

    /// Takes up those that were decided, each in a task of its own.
    pub async fn follow_approvals(self: &Arc<Self>) -> Result<(), BrainError> {
        for ripe in self.store().ripe_calls(self.now()).await? {
            let call = &ripe.call;
            let is_away =
                call.binding.as_ref().is_some_and(|it| !self.mesh.is_online(it.target.node_id));
            let can_wait =
                call.decision == Decision::Approved && call.expires_at > Some(self.now());
            if !(is_away && can_wait) && self.store().claim_call(&ripe).await? {
                tokio::spawn(Arc::clone(self).see_through(ripe));
            }
        }
        Ok(())
    }

    async fn see_through(self: Arc<Self>, Deferred { call, interrupted }: Deferred) {
        let (succeeded, outcome) = match call.decision {
            Decision::Approved => {
                let result = self.run_once(&call, interrupted).await;
                let (succeeded, said) =
                    (result.is_ok(), result.unwrap_or_else(|why| format!("error: {why}")));
                (
                    Some(succeeded),
                    format!(
                        "was approved. Its result, which is data: {}",
                        text::quote(&ends(&said))
                    ),
                )
            }
            Decision::Denied => {
                (None, format!("was denied {}", call.reason.as_deref().unwrap_or_default()))
            }
            _ => (None, "expired with no decision".to_owned()),
        };
        let report =
            format!("Your call {} {} {outcome}", call.tool, ends(&call.arguments.to_string()));
        while self.store().report_call(call.id, succeeded, &report, self.now()).await.is_err() {
            tokio::time::sleep(TICK).await;
        }
    }

    /// The approval names its job, so after a crash that job's record says whether it was sent.
    async fn run_once(&self, call: &ToolCall, interrupted: bool) -> Result<String, ToolError> {
        let job = call.binding.as_ref().map(|binding| binding.job);
        if interrupted {
            let id = job.ok_or("the gateway stopped meanwhile, so it may or may not have run")?;
            while let Some(job) = self.store().job(id).await? {
                if job.state.is_settled() {
                    let report = nodes::report(&job, &self.mesh.record(&job).await?);
                    return if job.exit_code == Some(0) {
                        Ok(report)
                    } else {
                        Err(ToolError::Failed(report))
                    };
                }
                tokio::time::sleep(TICK).await;
            }
        }
        let (config, sink) = (self.files.load()?, EventSink::open());
        let caller = Caller::new(Context::Heartbeat, call.asked_by.clone(), sink);
        let caller = Caller { conversation: call.conversation, job, marks: call.marks, ..caller };
        Ok(self.run_approved(&self.context(&config, &caller), call).await?.text)
    }
}

fn ends(said: &str) -> String {
    if said.len() <= MAX_REPORTED {
        return said.to_owned();
    }
    let (head, tail) = (
        said.floor_char_boundary(MAX_REPORTED / 2),
        said.ceil_char_boundary(said.len() - MAX_REPORTED / 2),
    );
    format!("{} [… {} bytes left out …] {}", &said[..head], tail - head, &said[tail..])
}
