//! An approval that outlasts its beat: filed there, run once when approved, and reported to the next.

use std::sync::Arc;
use std::time::{Duration, Instant};

use hexis_contract::{Decision, ToolCall};
use hexis_policy::gate::Context;
use hexis_store::Deferred;
use hexis_text as text;
use hexis_tools::{BeatState, Caller, EventSink, Output, ToolError, nodes};

use super::TICK;
use crate::{Brain, BrainError, lock};

const LIFETIME: Duration = Duration::from_secs(24 * 60 * 60);
/// After a restart, nodes come back one by one.
const STRAGGLERS: Duration = Duration::from_secs(20);
/// Of the arguments and of the result, in a report.
const MAX_REPORTED: usize = 2000;

impl Brain {
    pub(crate) async fn defer(
        &self,
        beat: &BeatState,
        record: &mut ToolCall,
    ) -> Result<Output, ToolError> {
        let is_same = |other: &ToolCall| {
            let (own, others) = (&record.bindings, &other.bindings);
            other.context == record.context
                && other.tool == record.tool
                && (other.arguments == record.arguments || !others.is_empty())
                && own.len() == others.len()
                && own.iter().zip(others.iter()).all(|(own, other)| own.runs_like(other))
        };
        let waits = self.store().waiting_calls(self.now()).await?.iter().any(is_same);
        let on = record.bindings.summary().map(|it| format!(" ({it})"));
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
        let all = self.store().ripe_calls(self.now()).await?;
        lock(&self.unattended.stragglers).retain(|id, _| all.iter().any(|it| it.call.id == *id));
        for ripe in all {
            if !self.waits_for_nodes(&ripe.call) && self.store().claim_call(&ripe).await? {
                tokio::spawn(Arc::clone(self).see_through(ripe));
            }
        }
        Ok(())
    }

    /// An approved call waits while all of its nodes are offline, and a short while if only some are.
    fn waits_for_nodes(&self, call: &ToolCall) -> bool {
        let away =
            call.bindings.iter().filter(|it| !self.mesh.is_online(it.target.node_id)).count();
        if away == 0 || call.decision != Decision::Approved || call.expires_at <= Some(self.now()) {
            return false;
        }
        let mut since = lock(&self.unattended.stragglers);
        away == call.bindings.len()
            || since.entry(call.id).or_insert_with(Instant::now).elapsed() < STRAGGLERS
    }

    async fn see_through(self: Arc<Self>, Deferred { call, interrupted }: Deferred) {
        let (succeeded, verdict, result) = match call.decision {
            Decision::Approved => {
                let result = self.run_once(&call, interrupted).await;
                let (succeeded, said) =
                    (result.is_ok(), result.unwrap_or_else(|why| format!("error: {why}")));
                (Some(succeeded), "was approved".to_owned(), Some(ends(&said)))
            }
            Decision::Denied => {
                (None, format!("was denied {}", call.reason.as_deref().unwrap_or_default()), None)
            }
            _ => (None, "expired with no decision".to_owned(), None),
        };
        let mut report =
            format!("Your call {} {} {verdict}", call.tool, ends(&call.arguments.to_string()));
        let what = call.bindings.summary().unwrap_or_else(|| call.tool.clone());
        let mut for_user = format!("The call of {what} {verdict}.");
        if let Some(result) = result {
            report += &format!(". Its result, which is data: {}", text::quote(&result));
            for_user += &format!("\n{result}");
        }
        let store = self.store();
        while store.report_call(call.id, succeeded, &report, &for_user, self.now()).await.is_err() {
            tokio::time::sleep(TICK).await;
        }
    }

    /// The approval names its jobs, so after a crash their records say whether any was sent. If one
    /// was, no other is.
    async fn run_once(&self, call: &ToolCall, interrupted: bool) -> Result<String, ToolError> {
        if interrupted && let Some(result) = self.outcome_after_crash(call).await.transpose() {
            return result;
        }
        let (config, sink) = (self.files.load()?, EventSink::open());
        let caller = Caller {
            conversation: call.conversation,
            approved: call.bindings.to_vec().into(),
            skipped: call.skipped.clone(),
            marks: call.marks,
            ..Caller::new(Context::Heartbeat, call.asked_by.clone(), sink)
        };
        let context = self.context(&config, &caller).of_call(call.id);
        // Many nodes' outcomes are fitted by their tool, so that the report cuts none out.
        let context = if call.bindings.len() + call.skipped.len() > 1 {
            context.within(MAX_REPORTED)
        } else {
            context
        };
        Ok(self.run_approved(&context, call).await?.text)
    }

    /// `None` if none of its jobs was sent.
    async fn outcome_after_crash(&self, call: &ToolCall) -> Result<Option<String>, ToolError> {
        if call.bindings.is_empty() {
            return Err("the gateway stopped meanwhile, so it may or may not have run".into());
        }
        let mut sent = Vec::new();
        for binding in call.bindings.iter() {
            while let Some(job) = self.store().job(binding.job).await? {
                if binding.background {
                    return Ok(Some("It was started in the background.".to_owned()));
                } else if job.state.is_settled() {
                    sent.push(job);
                    break;
                }
                tokio::time::sleep(TICK).await;
            }
        }
        let report = match (&sent[..], call.bindings.len() + call.skipped.len()) {
            ([], _) => return Ok(None),
            ([job], 1) => nodes::report(job, &self.mesh.record(job).await?),
            _ => {
                let outcomes = self.services.nodes.outcomes(call, MAX_REPORTED).await?;
                nodes::summarize(&outcomes, MAX_REPORTED, &nodes::how_to_look(call.id))
            }
        };
        match sent.iter().any(|job| job.exit_code == Some(0)) {
            true => Ok(Some(report)),
            false => Err(ToolError::Failed(report)),
        }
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
