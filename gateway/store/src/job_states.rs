//! A job's changes of state. Each names the state that it leaves, so that racing changes cannot
//! both win, and each end goes into the audit chain.

use hexis_protocol::output::{Excerpt, Record};
use hexis_protocol::receipt::Receipt;
use hexis_protocol::{IdempotencyKey, JobId, JobState, NodeId, Outcome, Queue};
use hexis_text as text;
use jiff::Timestamp;
use sqlx::{AssertSqlSafe, query, query_as};

use crate::audit::{Exclusive, actor};
use crate::database::patiently;
use crate::jobs::with_job;
use crate::row::json;
use crate::writes::Ending;
use crate::{Job, NewJob, Store, StoreError, retention};

/// Jobs that one step of pruning deletes, so that other writes get their turn.
const PRUNE_STEP: i64 = 200;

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

    /// Commits the oldest job that this gateway has in one of the node's queues as running, after
    /// which it may be sent.
    pub async fn claim_job(
        &self,
        node: NodeId,
        queue: Queue,
        journal: u64,
        now: Timestamp,
    ) -> Result<Option<Job>, StoreError> {
        let (is, listed) = match queue {
            Queue::Commands => ("NOT IN", Queue::ALL.map(Queue::capabilities).concat()),
            other => ("IN", other.capabilities()),
        };
        let oldest = format!(
            "SELECT seq FROM jobs WHERE node_id = $1 AND state = 'queued' AND expires_at > $2 \
             AND gateway = $3 AND capability {is} ('{}') ORDER BY seq LIMIT 1",
            listed.join("', '")
        );
        let claim = with_job!(
            "UPDATE jobs SET state = 'running', journal = $2, sent_at = $3 \
             WHERE seq = $1 AND state = 'queued' RETURNING",
            ""
        );
        loop {
            let found = sqlx::query_scalar(AssertSqlSafe(oldest.clone())).bind(node.to_string());
            let found = found.bind(now.as_millisecond()).bind(self.gateway.0);
            let Some(seq): Option<i64> = patiently(found.fetch_optional(&self.reader)).await?
            else {
                return Ok(None);
            };
            let claimed = move || {
                query_as(claim).bind(seq).bind(journal.cast_signed()).bind(now.as_millisecond())
            };
            if let Some(job) = self.commit(claimed, None).await? {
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
        let (state, reason) = (outcome.state().as_str(), outcome.reason());
        let update = move || {
            query_as(sql)
                .bind(id.to_string())
                .bind(state)
                .bind(reason.clone())
                .bind(now.as_millisecond())
        };
        self.commit(update, Some(Ending { receipt: None, at: now })).await
    }

    /// Notes that a job that was sent should be ended.
    pub async fn request_cancel(&self, id: JobId) -> Result<(), StoreError> {
        let sql = "UPDATE jobs SET cancel_requested = 1 WHERE id = $1 AND state IN ('running', 'unknown')";
        query(sql).bind(id.to_string()).execute(&self.writer).await?;
        Ok(())
    }

    /// Settles a job that was sent, or replaces `unknown` with a late result. `None` if the job
    /// keeps the state that it has. A receipt that is not the node's word for this end is left out.
    pub async fn settle_job(
        &self,
        id: JobId,
        outcome: &Outcome,
        receipt: Option<&Receipt>,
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
        let (outcome, record) = (outcome.clone(), record.clone());
        let update = move || {
            let mut update = query_as(sql)
                .bind(id.to_string())
                .bind(outcome.state().as_str())
                .bind(outcome.status().map(i64::from))
                .bind(outcome.reason())
                .bind(now.as_millisecond());
            for Excerpt { head, tail, total } in [&record.stdout, &record.stderr] {
                update = update.bind(head.clone()).bind(tail.clone()).bind(total.cast_signed());
            }
            update
        };
        let receipt = receipt.filter(|receipt| receipt.is_genuine()).cloned();
        self.commit(update, Some(Ending { receipt, at: now })).await
    }

    /// Stores the output that had come of a job when it was given up as `unknown`, unless more is
    /// stored already.
    pub async fn keep_output(&self, id: JobId, record: &Record) -> Result<(), StoreError> {
        let sql = "UPDATE jobs SET stdout_head = $2, stdout_tail = $3, stdout_total = $4, \
                   stderr_head = $5, stderr_tail = $6, stderr_total = $7 \
                   WHERE id = $1 AND state = 'unknown' AND stdout_total <= $4 AND stderr_total <= $7 \
                   AND (stdout_total < $4 OR stderr_total < $7)";
        let mut update = query(sql).bind(id.to_string());
        for Excerpt { head, tail, total } in [&record.stdout, &record.stderr] {
            update = update.bind(head.clone()).bind(tail.clone()).bind(total.cast_signed());
        }
        Ok(patiently(update.execute(&self.writer)).await.map(drop)?)
    }

    /// Deletes the jobs that ended before `cutoff`, and counts them. Their audit entries stay.
    pub async fn prune_jobs(&self, cutoff: Timestamp, now: Timestamp) -> Result<u64, StoreError> {
        let young = self.first_young(&retention::JOBS, cutoff, now).await?;
        // The sum keeps the planner to the index of times.
        let due = "SELECT seq FROM jobs WHERE created_at < $1 AND finished_at < $1 AND seq + 0 < $3 \
                   ORDER BY created_at LIMIT $2";
        let mut count = 0;
        loop {
            let step =
                sqlx::query_scalar(due).bind(cutoff.as_millisecond()).bind(PRUNE_STEP).bind(young);
            let step: Vec<i64> = step.fetch_all(&self.reader).await?;
            if step.is_empty() {
                return Ok(count);
            }
            let delete = format!("DELETE FROM jobs WHERE seq IN ({})", text::join(step));
            let delete = query(AssertSqlSafe(delete)).persistent(false);
            count += delete.execute(&self.writer).await?.rows_affected();
        }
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
             sent_at, reason, finished_at, gateway, asked_by, options, asker) \
             SELECT $1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15, $16, $17, $18, $19, $20, \
             $21, $22 \
             WHERE EXISTS (SELECT 1 FROM nodes WHERE nodes.id = $3 AND revoked_at IS NULL {hold}) \
             ON CONFLICT DO NOTHING {returning}"
        );
        let created = job.created_at.as_millisecond();
        let ending = state.is_settled().then_some(Ending { receipt: None, at: job.created_at });
        let (args, argv) = (json(&job.call.args)?, job.argv.as_ref().map(json).transpose()?);
        let (job, reason, gateway) = (job.clone(), reason.map(str::to_owned), self.gateway);
        let (asked_by, options) = (actor(), Some(&job.options).filter(|it| !it.is_empty()));
        let options = options.map(json).transpose()?;
        let insert = move || {
            query_as(AssertSqlSafe(sql.clone()))
                .bind(job.id.to_string())
                .bind(job.idempotency_key.as_ref().map(IdempotencyKey::to_string))
                .bind(job.node_id.to_string())
                .bind(job.call.capability.to_string())
                .bind(job.call.command.clone())
                .bind(args.clone())
                .bind(argv.clone())
                .bind(job.rule_hash.clone())
                .bind(job.timeout.as_millis() as i64)
                .bind(i64::from(job.detached))
                .bind(i64::from(job.waits_for_node))
                .bind(created)
                .bind(job.expires_at.as_millisecond())
                .bind(state.as_str())
                .bind(journal.map(u64::cast_signed))
                .bind(journal.map(|_| created))
                .bind(reason.clone())
                .bind(state.is_settled().then_some(created))
                .bind(gateway.0)
                .bind(asked_by.clone())
                .bind(options.clone())
                .bind(job.asker.clone())
        };
        self.commit(insert, ending).await
    }
}

/// Moves all of a node's jobs that are in the state `from` to `to`.
pub(crate) async fn settle_all(
    transaction: &mut Exclusive<'_>,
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
    let update = update.bind(reason).bind(now.as_millisecond());
    let jobs: Vec<Job> = update.fetch_all(&mut **transaction).await?;
    for job in &jobs {
        transaction.log_by(job.event(None), job.asked_by.clone(), now).await?;
    }
    Ok(jobs)
}
