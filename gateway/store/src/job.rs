//! One job, as its row has it.

use std::time::Duration;

use hexis_audit::{Event, JobEnd};
use hexis_protocol::capability::Returns;
use hexis_protocol::receipt::Receipt;
use hexis_protocol::{Call, IdempotencyKey, JobId, JobState, NodeId, NodeName, RuleOptions};
use jiff::Timestamp;
use sqlx::any::AnyRow;
use sqlx::{FromRow, Row};

use crate::GatewayId;
use crate::row::Columns;

/// In a receipt: the bytes of its state and its rule's hash, and what its rule may add to the arguments.
const MAX_RECEIPT_NAMES: usize = 256;

const MAX_RECEIPT_RULE: usize = 16 * 1024;

/// What was asked, which never changes.
#[derive(Debug, Clone, PartialEq)]
pub struct NewJob {
    pub id: JobId,
    pub idempotency_key: Option<IdempotencyKey>,
    pub node_id: NodeId,
    pub call: Call,
    /// The argv that the node said it would run, if it was there to ask.
    pub argv: Option<Vec<String>>,
    pub rule_hash: String,
    pub options: RuleOptions,
    /// Who the node's owner is told asked for it.
    pub asker: Option<String>,
    pub timeout: Duration,
    /// Whether the caller meant to leave at once.
    pub detached: bool,
    /// Whether the job outwaits an offline node.
    pub waits_for_node: bool,
    pub created_at: Timestamp,
    pub expires_at: Timestamp,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Job {
    /// Orders the jobs, and pages their list.
    pub seq: i64,
    pub asked: NewJob,
    pub node_name: NodeName,
    /// `None` for the agent and for schedules.
    pub asked_by: Option<String>,
    pub state: JobState,
    /// The one gateway that may start it.
    pub gateway: GatewayId,
    pub cancel_requested: bool,
    /// The node's journal at the time of sending.
    pub journal: Option<u64>,
    pub exit_code: Option<u32>,
    pub reason: Option<String>,
    pub sent_at: Option<Timestamp>,
    pub finished_at: Option<Timestamp>,
}

impl NewJob {
    pub fn returns(&self) -> Returns {
        self.options.returns(&self.call)
    }
}

impl Job {
    /// Whether an answer from the node would still be taken.
    pub fn awaits_result(&self) -> bool {
        matches!(self.state, JobState::Running | JobState::Unknown)
    }

    pub(crate) fn event(&self, receipt: Option<Receipt>) -> Event {
        let mut end = JobEnd {
            job_id: self.asked.id,
            node_id: self.asked.node_id,
            node: self.node_name.clone(),
            call: self.asked.call.clone(),
            state: self.state,
            // As the receipt has it. A larger status is in the reason.
            exit_code: self.exit_code.map(|code| code.try_into().unwrap_or(u8::MAX)),
            reason: self.reason.clone(),
            receipt: None,
        };
        end.receipt = receipt.filter(|receipt| end.fits(receipt) && self.is_in_proportion(receipt));
        Event::Job(Box::new(end))
    }

    /// Whether a receipt is no larger than what was asked gives it reason to be.
    fn is_in_proportion(&self, Receipt { statement: said, .. }: &Receipt) -> bool {
        // Each word costs its quotes and a comma, however short it is.
        let size = |words: &[String]| words.iter().map(|word| word.len() + 3).sum::<usize>();
        let is_foreseen = self.asked.argv.as_ref() == Some(&said.argv);
        said.state.len() + said.rule_hash.len() <= MAX_RECEIPT_NAMES
            && (is_foreseen || size(&said.argv) <= size(&self.asked.call.args) + MAX_RECEIPT_RULE)
    }
}

impl From<Job> for hexis_contract::Job {
    fn from(job: Job) -> Self {
        Self {
            id: job.asked.id,
            node_id: job.asked.node_id,
            node: job.node_name,
            returns: hexis_contract::returns_word(job.asked.returns()),
            options: job.asked.options,
            call: job.asked.call,
            argv: job.asked.argv,
            rule_hash: job.asked.rule_hash,
            asked_by: job.asked_by,
            state: job.state,
            exit_code: job.exit_code,
            reason: job.reason,
            cancel_requested: job.cancel_requested,
            timeout_seconds: job.asked.timeout.as_secs_f64(),
            idempotency_key: job.asked.idempotency_key,
            created_at: job.asked.created_at,
            expires_at: job.asked.expires_at,
            sent_at: job.sent_at,
            finished_at: job.finished_at,
        }
    }
}

impl FromRow<'_, AnyRow> for Job {
    fn from_row(row: &AnyRow) -> sqlx::Result<Self> {
        let asked = NewJob {
            id: row.parsed("id")?,
            idempotency_key: row.nullable("idempotency_key", Columns::parsed)?,
            node_id: row.parsed("node_id")?,
            call: Call {
                capability: row.parsed("capability")?,
                command: row.try_get("command")?,
                args: row.json("args")?,
            },
            argv: row.nullable("argv", Columns::json)?,
            rule_hash: row.try_get("rule_hash")?,
            options: row.nullable("options", Columns::json)?.unwrap_or_default(),
            asker: row.try_get("asker")?,
            timeout: Duration::from_millis(row.try_get::<i64, _>("timeout_ms")?.cast_unsigned()),
            detached: row.flag("detached")?,
            waits_for_node: row.flag("waits_for_node")?,
            created_at: row.time("created_at")?,
            expires_at: row.time("expires_at")?,
        };
        Ok(Self {
            seq: row.try_get("seq")?,
            asked,
            node_name: row.parsed("node_name")?,
            asked_by: row.try_get("asked_by")?,
            state: row.parsed("state")?,
            gateway: GatewayId(row.try_get("gateway")?),
            cancel_requested: row.flag("cancel_requested")?,
            journal: row.try_get::<Option<i64>, _>("journal")?.map(i64::cast_unsigned),
            exit_code: row.try_get::<Option<i64>, _>("exit_code")?.map(|code| code as u32),
            reason: row.try_get("reason")?,
            sent_at: row.nullable("sent_at", Columns::time)?,
            finished_at: row.nullable("finished_at", Columns::time)?,
        })
    }
}
