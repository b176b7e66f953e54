//! A call that waits for an operator, and the operator's word on it.

use std::time::Duration;

use hexis_contract::{Decision, Event, ToolCall};
use hexis_files::Seconds;
use hexis_policy::flow::Flow;
use hexis_policy::gate::Admitted;
use hexis_protocol::Note;
use hexis_store::StoreError;
use hexis_tools::{Caller, ToolError};

use super::Clearance;
use crate::{Brain, BrainError};

/// How soon a decision that another gateway on the same database took is noticed.
const RECHECK: Duration = Duration::from_secs(1);

impl Brain {
    pub async fn approve(&self, call: &str, operator: &str) -> Result<ToolCall, BrainError> {
        self.decide(call, Decision::Approved, operator, None).await
    }

    /// The model is shown the `note`.
    pub async fn deny(
        &self,
        call: &str,
        operator: &str,
        note: Option<&Note>,
    ) -> Result<ToolCall, BrainError> {
        self.decide(call, Decision::Denied, operator, note).await
    }

    async fn decide(
        &self,
        call: &str,
        to: Decision,
        operator: &str,
        note: Option<&Note>,
    ) -> Result<ToolCall, BrainError> {
        let note = note.map(|note| format!(": {note}")).unwrap_or_default();
        let reason = format!("by {operator}{note}");
        let call = self.store().decide_call(call, to, Some(&reason), self.now()).await?;
        // Without the note, since nothing is ever deleted from a log.
        tracing::info!("The call {} of {} was {to} by {operator}", call.id, call.tool);
        self.decided.send_replace(());
        Ok(call)
    }

    /// Files the call, and fails unless an operator approves it or grants it in time.
    pub(super) async fn await_approval(
        &self,
        caller: &Caller,
        clearance: &Clearance,
        patience: Seconds,
        admitted: &Admitted,
        flow: &Flow,
        record: &mut ToolCall,
    ) -> Result<(), ToolError> {
        let sink = &caller.events;
        let expires_at = self.now() + patience.duration();
        (record.decision, record.expires_at) = (Decision::Waiting, Some(expires_at));
        let mut decided = self.decided.subscribe();
        if let Some(shared) = &clearance.shared {
            shared.hold(format!(
                "It waits for the user, who can run: hexis approvals approve {}",
                record.id
            ));
        }
        self.store().record_call(record).await?;
        tracing::info!("The call {} of {} waits. See: hexis approvals", record.id, record.tool);
        sink.tell(Event::Approval(Box::new(record.clone())));

        let (store, id) = (self.store(), record.id.to_string());
        while record.decision == Decision::Waiting {
            let left = expires_at.duration_since(self.now()).try_into().unwrap_or_default();
            let over = tokio::select! {
                _ = decided.changed() => false,
                () = tokio::time::sleep(RECHECK.min(left)) => left.is_zero(),
                () = sink.cancelled.cancelled() => true,
            };
            let decision = match over {
                true => Some((Decision::Withdrawn, None)),
                false => (self.granted(admitted, flow, record).await?)
                    .map(|(_, reason)| (Decision::Granted, Some(reason))),
            };
            // Past its time, the store makes any decision "expired".
            if let Some((decision, reason)) = decision {
                match store.decide_call(&id, decision, reason.as_deref(), self.now()).await {
                    Ok(_) | Err(StoreError::CallDecided { .. }) => {}
                    Err(error) => return Err(error.into()),
                }
            }
            *record = store.find_call(&id).await?;
        }
        sink.tell(Event::Decided { id: record.id, decision: record.decision });
        let is_wanted = match (&clearance.shared, record.decision) {
            (Some(shared), Decision::Approved | Decision::Granted | Decision::Denied) => {
                shared.release(patience.duration()).await
            }
            _ => true,
        };
        let why = match record.decision {
            Decision::Approved | Decision::Granted if is_wanted => return Ok(()),
            Decision::Approved | Decision::Granted => {
                store.finish_call(record.id, false).await?;
                "its client did not ask again".to_owned()
            }
            Decision::Denied => format!("it was denied {}", record.reason.as_deref().unwrap_or("")),
            Decision::Expired => {
                format!("its approval expired after {patience} s with no decision")
            }
            _ => "it was cancelled while it waited for approval".to_owned(),
        };
        Err(ToolError::NotRun(why))
    }
}
