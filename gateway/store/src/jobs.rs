//! Jobs. Each change of state names the state that it leaves, so that racing changes cannot both win.
//!
//! Writes with RETURNING use `fetch_all`: SQLite commits only after the last row, and stopping at
//! the first would return before the commit, and hide its failure.

use std::time::Duration;

use hexis_protocol::output::{Excerpt, Record};
use hexis_protocol::{Call, IdempotencyKey, JobId, JobState, NodeId, NodeName, Outcome};
use jiff::Timestamp;
use sqlx::any::AnyRow;
use sqlx::{AnyConnection, AssertSqlSafe, FromRow, Row, query, query_as};

use crate::row::{Columns, id_range, json, only_match};
use crate::{Store, StoreError};

/// Puts a [`Job`]'s columns, which leave out the output, between two pieces of SQL.
macro_rules! with_job {
    ($before:literal, $after:literal) => {
        concat!(
            $before,
            " seq, id, idempotency_key, node_id, state, capability, command, args, argv, rule_hash, \
             timeout_ms, detached, waits_for_node, cancel_requested, journal, exit_code, reason, \
             created_at, expires_at, sent_at, finished_at, \
             (SELECT name FROM nodes WHERE nodes.id = jobs.node_id) AS node_name ",
            $after
        )
    };
}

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
    pub state: JobState,
    pub cancel_requested: bool,
    /// The node's journal at the time of sending.
    pub journal: Option<u64>,
    pub exit_code: Option<u8>,
    pub reason: Option<String>,
    pub sent_at: Option<Timestamp>,
    pub finished_at: Option<Timestamp>,
}

/// What decides whether a queued job has expired.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Waiting {
    pub id: JobId,
    pub node_id: NodeId,
    pub waits_for_node: bool,
    pub expires_at: Timestamp,
}

#[derive(Debug, Clone, Copy, Default)]
pub struct JobFilter {
    pub node: Option<NodeId>,
    pub state: Option<JobState>,
    /// Only jobs with a lower [`Job::seq`].
    pub before: Option<i64>,
}

impl Job {
    /// Whether an answer from the node would still be taken.
    pub fn awaits_result(&self) -> bool {
        matches!(self.state, JobState::Running | JobState::Unknown)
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
            state: row.parsed("state")?,
            cancel_requested: row.flag("cancel_requested")?,
            journal: row.try_get::<Option<i64>, _>("journal")?.map(i64::cast_unsigned),
            exit_code: row.try_get::<Option<i64>, _>("exit_code")?.map(|code| code as u8),
            reason: row.try_get("reason")?,
            sent_at: row.nullable("sent_at", Columns::time)?,
            finished_at: row.nullable("finished_at", Columns::time)?,
        })
    }
}

impl Store {
    /// Commits a job as queued or, given the node's `journal`, as running. `None` if its id or key
    /// is taken or its node is revoked.
    pub async fn insert_job(
        &self,
        job: &NewJob,
        journal: Option<u64>,
    ) -> Result<Option<Job>, StoreError> {
        let state = if journal.is_some() { JobState::Running } else { JobState::Queued };
        self.insert(job, state, journal, None).await
    }

    /// Records a call that its node turned down before it was sent.
    pub async fn insert_refused_job(
        &self,
        job: &NewJob,
        reason: &str,
    ) -> Result<Option<Job>, StoreError> {
        self.insert(job, JobState::Refused, None, Some(reason)).await
    }

    pub async fn job(&self, id: JobId) -> Result<Option<Job>, StoreError> {
        self.earlier_job(id, None).await
    }

    /// The job with this id, or else the one with this key.
    pub async fn earlier_job(
        &self,
        id: JobId,
        key: Option<&IdempotencyKey>,
    ) -> Result<Option<Job>, StoreError> {
        let sql = with_job!(
            "SELECT",
            "FROM jobs WHERE id = $1 OR idempotency_key = $2 ORDER BY id = $1 DESC LIMIT 1"
        );
        let found = query_as(sql).bind(id.to_string()).bind(key.map(IdempotencyKey::to_string));
        Ok(found.fetch_optional(&self.reader).await?)
    }

    /// The job whose id begins with `asked`.
    pub async fn find_job(&self, asked: &str) -> Result<Job, StoreError> {
        let (first, last) = id_range(asked.trim()).unwrap_or_default();
        let sql = with_job!("SELECT", "FROM jobs WHERE id >= $1 AND id < $2 ORDER BY id LIMIT 5");
        let found = query_as(sql).bind(first).bind(last).fetch_all(&self.reader).await?;
        only_match(asked, found, |job: &Job| job.asked.id, StoreError::NoJob)
    }

    /// Up to `limit` jobs, newest first.
    pub async fn jobs(&self, filter: JobFilter, limit: u32) -> Result<Vec<Job>, StoreError> {
        // Spelt out, because only then do the partial indexes apply. Both are ours, not typed text.
        let node = filter.node.map(|node| format!("AND node_id = '{node}'")).unwrap_or_default();
        let state = filter.state.map(|state| format!("AND state = '{state}'")).unwrap_or_default();
        let select = with_job!("SELECT", "FROM jobs WHERE seq < $1");
        let sql = AssertSqlSafe(format!("{select} {node} {state} ORDER BY seq DESC LIMIT $2"));
        let page = query_as(sql).bind(filter.before.unwrap_or(i64::MAX)).bind(i64::from(limit));
        Ok(page.fetch_all(&self.reader).await?)
    }

    pub async fn running_jobs(&self) -> Result<Vec<Job>, StoreError> {
        let sql = with_job!("SELECT", "FROM jobs WHERE state = 'running'");
        Ok(query_as(sql).fetch_all(&self.reader).await?)
    }

    pub async fn queued_jobs(&self) -> Result<Vec<Waiting>, StoreError> {
        let sql = "SELECT id, node_id, waits_for_node, expires_at FROM jobs WHERE state = 'queued'";
        let waiting = |row: AnyRow| {
            let (waits_for_node, expires_at) =
                (row.flag("waits_for_node")?, row.time("expires_at")?);
            Ok(Waiting {
                id: row.parsed("id")?,
                node_id: row.parsed("node_id")?,
                waits_for_node,
                expires_at,
            })
        };
        Ok(query(sql).try_map(waiting).fetch_all(&self.reader).await?)
    }

    /// Commits the node's oldest queued job as running, after which it may be sent.
    pub async fn claim_job(
        &self,
        node: NodeId,
        journal: u64,
        now: Timestamp,
    ) -> Result<Option<Job>, StoreError> {
        let oldest = "SELECT seq FROM jobs WHERE node_id = $1 AND state = 'queued' AND expires_at > $2 \
                      ORDER BY seq LIMIT 1";
        let claim = with_job!(
            "UPDATE jobs SET state = 'running', journal = $2, sent_at = $3 \
             WHERE seq = $1 AND state = 'queued' RETURNING",
            ""
        );
        loop {
            let found =
                sqlx::query_scalar(oldest).bind(node.to_string()).bind(now.as_millisecond());
            let Some(seq): Option<i64> = found.fetch_optional(&self.reader).await? else {
                return Ok(None);
            };
            let claimed =
                query_as(claim).bind(seq).bind(journal.cast_signed()).bind(now.as_millisecond());
            if let Some(job) = claimed.fetch_all(&self.writer).await?.pop() {
                return Ok(Some(job));
            }
        }
    }

    /// Settles a job that was never sent. `None` if it is queued no longer.
    pub async fn withdraw_job(
        &self,
        id: JobId,
        outcome: &Outcome,
        now: Timestamp,
    ) -> Result<Option<Job>, StoreError> {
        let sql = with_job!(
            "UPDATE jobs SET state = $2, reason = $3, finished_at = $4 \
             WHERE id = $1 AND state = 'queued' RETURNING",
            ""
        );
        let update = query_as(sql).bind(id.to_string()).bind(outcome.state().as_str());
        let update = update.bind(outcome.reason()).bind(now.as_millisecond());
        Ok(update.fetch_all(&self.writer).await?.pop())
    }

    /// Notes that a job that was sent should be ended.
    pub async fn request_cancel(&self, id: JobId) -> Result<(), StoreError> {
        let sql = "UPDATE jobs SET cancel_requested = 1 WHERE id = $1 AND state IN ('running', 'unknown')";
        query(sql).bind(id.to_string()).execute(&self.writer).await?;
        Ok(())
    }

    /// Settles a job that was sent, or replaces `unknown` with a late result. `None` if the job
    /// keeps the state that it has.
    pub async fn settle_job(
        &self,
        id: JobId,
        outcome: &Outcome,
        record: &Record,
        now: Timestamp,
    ) -> Result<Option<Job>, StoreError> {
        let sql = with_job!(
            "UPDATE jobs SET state = $2, exit_code = $3, reason = $4, finished_at = $5, \
             stdout_head = $6, stdout_tail = $7, stdout_total = $8, \
             stderr_head = $9, stderr_tail = $10, stderr_total = $11 \
             WHERE id = $1 AND (state = 'running' OR (state = 'unknown' AND $2 <> 'unknown' \
             AND EXISTS (SELECT 1 FROM nodes WHERE nodes.id = jobs.node_id AND revoked_at IS NULL))) \
             RETURNING",
            ""
        );
        let mut update = query_as(sql)
            .bind(id.to_string())
            .bind(outcome.state().as_str())
            .bind(outcome.exit_code().map(i64::from))
            .bind(outcome.reason())
            .bind(now.as_millisecond());
        for Excerpt { head, tail, total } in [&record.stdout, &record.stderr] {
            update = update.bind(head).bind(tail).bind(total.cast_signed());
        }
        Ok(update.fetch_all(&self.writer).await?.pop())
    }

    pub async fn job_record(&self, id: JobId) -> Result<Record, StoreError> {
        let sql = "SELECT stdout_head, stdout_tail, stdout_total, stderr_head, stderr_tail, stderr_total \
                   FROM jobs WHERE id = $1";
        let row = query(sql).bind(id.to_string()).fetch_optional(&self.reader).await?;
        let row = row.ok_or_else(|| StoreError::NoJob(id.to_string()))?;
        let excerpt = |first: usize| -> sqlx::Result<Excerpt> {
            let bytes =
                |column| row.try_get::<Option<Vec<u8>>, _>(column).map(Option::unwrap_or_default);
            let total = row.try_get::<i64, _>(first + 2)?.cast_unsigned();
            Ok(Excerpt { head: bytes(first)?, tail: bytes(first + 1)?, total })
        };
        Ok(Record { stdout: excerpt(0)?, stderr: excerpt(3)? })
    }

    async fn insert(
        &self,
        job: &NewJob,
        state: JobState,
        journal: Option<u64>,
        reason: Option<&str>,
    ) -> Result<Option<Job>, StoreError> {
        // Holding the node makes a revocation come either before this job, or after and settle it.
        let (hold, returning) = (self.hold_rows(), with_job!("RETURNING", ""));
        let sql = format!(
            "INSERT INTO jobs (id, idempotency_key, node_id, capability, command, args, argv, \
             rule_hash, timeout_ms, detached, waits_for_node, created_at, expires_at, state, journal, \
             sent_at, reason, finished_at) \
             SELECT $1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15, $16, $17, $18 \
             WHERE EXISTS (SELECT 1 FROM nodes WHERE nodes.id = $3 AND revoked_at IS NULL {hold}) \
             ON CONFLICT DO NOTHING {returning}"
        );
        let created = job.created_at.as_millisecond();
        let insert = query_as(AssertSqlSafe(sql))
            .bind(job.id.to_string())
            .bind(job.idempotency_key.as_ref().map(IdempotencyKey::to_string))
            .bind(job.node_id.to_string())
            .bind(job.call.capability.to_string())
            .bind(&job.call.command)
            .bind(json(&job.call.args)?)
            .bind(job.argv.as_ref().map(json).transpose()?)
            .bind(&job.rule_hash)
            .bind(job.timeout.as_millis() as i64)
            .bind(i64::from(job.detached))
            .bind(i64::from(job.waits_for_node))
            .bind(created)
            .bind(job.expires_at.as_millisecond())
            .bind(state.as_str())
            .bind(journal.map(u64::cast_signed))
            .bind(journal.map(|_| created))
            .bind(reason.map(str::to_owned))
            .bind(state.is_settled().then_some(created));
        Ok(insert.fetch_all(&self.writer).await?.pop())
    }
}

/// Moves all of a node's jobs that are in the state `from` to `to`.
pub(crate) async fn settle_all(
    database: &mut AnyConnection,
    node: NodeId,
    from: JobState,
    to: JobState,
    reason: &str,
    now: Timestamp,
) -> sqlx::Result<Vec<Job>> {
    let sql = with_job!(
        "UPDATE jobs SET state = $3, reason = $4, finished_at = $5 \
         WHERE node_id = $1 AND state = $2 RETURNING",
        ""
    );
    let update = query_as(sql).bind(node.to_string()).bind(from.as_str()).bind(to.as_str());
    update.bind(reason).bind(now.as_millisecond()).fetch_all(database).await
}
