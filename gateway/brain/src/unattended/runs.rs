//! The jobs of schedules that run an alias. A firing fixes its job's id, so any gateway may send
//! it, any number of times, and it runs once.

use std::time::Duration;

use futures_util::{StreamExt, TryStreamExt, stream};
use hexis_contract::{Action, Schedule};
use hexis_mesh::{MeshError, Order, TimeLimit};
use hexis_protocol::output::Excerpt;
use hexis_protocol::{Call, Capability, JobId, JobState};
use hexis_store::{Job, StoreError};

use crate::{Brain, BrainError};

/// How long a run waits for a node that is offline, as all are just after a restart.
const NODE_PATIENCE: Duration = Duration::from_secs(2 * 60);
const AT_ONCE: usize = 32;
const LAST_BYTES: usize = 500;

pub(super) fn order(id: JobId, action: &Action) -> Option<Order> {
    let Action::RunAlias { node, alias, args, timeout_seconds } = action.clone() else {
        return None;
    };
    let call = Call { capability: Capability::system_run(), command: alias, args };
    let asked = timeout_seconds.map(|seconds| Duration::from_secs(seconds.into()));
    let timeout = TimeLimit::new(asked, &call);
    Some(Order {
        id,
        idempotency_key: None,
        node,
        call,
        rule_hash: None,
        timeout,
        queue: true,
        expiry: NODE_PATIENCE,
    })
}

impl Brain {
    pub(super) async fn drive_runs(&self) -> Result<(), BrainError> {
        let running = stream::iter(self.store().running_schedules().await?).map(Ok);
        Ok(running.try_for_each_concurrent(AT_ONCE, |schedule| self.drive(schedule)).await?)
    }

    async fn drive(&self, schedule: Schedule) -> Result<(), StoreError> {
        let Some(order) = schedule.job.and_then(|id| order(id, &schedule.action)) else {
            return Ok(());
        };
        let failure = match self.store().job(order.id).await? {
            Some(job) if !job.state.is_settled() => return Ok(()),
            Some(job) if job.state == JobState::Succeeded => None,
            Some(job) => Some(self.explain(&job).await?),
            None => match self.mesh.submit(&order).await {
                Ok(_) => return Ok(()),
                Err(MeshError::Store(error @ (StoreError::Unavailable(_) | StoreError::Full))) => {
                    return Err(error);
                }
                Err(why) => Some(format!("{} did not run: {why}", order.call.command)),
            },
        };
        self.store().report_run(&schedule, failure.as_deref(), self.now()).await
    }

    async fn explain(&self, job: &Job) -> Result<String, StoreError> {
        let mut said = format!("{} on {}: {}", job.asked.call.command, job.node_name, job.state);
        said.extend(job.exit_code.map(|code| format!(", with exit code {code}")));
        said.extend(job.reason.iter().map(|reason| format!(": {reason}")));
        let record = self.mesh.record(job).await?;
        let Excerpt { head, tail, .. } =
            if record.stderr.total > 0 { record.stderr } else { record.stdout };
        let output = [head, tail].concat();
        let last = String::from_utf8_lossy(&output[output.len().saturating_sub(LAST_BYTES)..]);
        said.extend(
            Some(last.trim()).filter(|last| !last.is_empty()).map(|last| format!("\n{last}")),
        );
        Ok(format!("{said}\nSee: hexis node jobs show {}", job.asked.id))
    }
}
