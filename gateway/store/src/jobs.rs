//! Finding and counting jobs.

use std::time::Duration;

use hexis_protocol::output::{Excerpt, Record};
use hexis_protocol::{IdempotencyKey, JobId, JobState, NodeId, NodeName, Queue};
use jiff::Timestamp;
use sqlx::any::AnyRow;
use sqlx::{AssertSqlSafe, Row, query, query_as};

use crate::database::patiently;
use crate::row::{Columns, id_range, only_match};
use crate::{Job, Store, StoreError};

/// Puts a [`Job`]'s columns, which leave out the output, between two pieces of SQL.
macro_rules! with_job {
    ($before:literal, $after:literal) => {
        concat!(
            $before,
            " seq, id, idempotency_key, node_id, state, gateway, capability, command, args, argv, rule_hash, \
             timeout_ms, detached, waits_for_node, cancel_requested, journal, exit_code, reason, \
             created_at, expires_at, sent_at, finished_at, asked_by, options, asker, \
             (SELECT name FROM nodes WHERE nodes.id = jobs.node_id) AS node_name ",
            $after
        )
    };
}
pub(crate) use with_job;

/// What decides whether a queued job has expired.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Waiting {
    pub id: JobId,
    pub node_id: NodeId,
    pub node_name: NodeName,
    pub queue: Queue,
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

impl Store {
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
        Ok(patiently(found.fetch_optional(&self.reader)).await?)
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
        let state = match filter.state {
            None => String::new(),
            Some(state) if state == JobState::Succeeded || !state.is_settled() => {
                format!("AND state = '{state}'")
            }
            Some(state) => {
                format!(
                    "AND state = '{state}' AND finished_at IS NOT NULL AND state <> 'succeeded'"
                )
            }
        };
        let select = with_job!("SELECT", "FROM jobs WHERE seq < $1");
        let sql = AssertSqlSafe(format!("{select} {node} {state} ORDER BY seq DESC LIMIT $2"));
        let page = query_as(sql).bind(filter.before.unwrap_or(i64::MAX)).bind(i64::from(limit));
        Ok(page.fetch_all(&self.reader).await?)
    }

    /// How many jobs are queued, and how many running, at all gateways.
    pub async fn count_open_jobs(&self) -> Result<(usize, usize), StoreError> {
        let sql = "SELECT (SELECT COUNT(*) FROM jobs WHERE state = 'queued'), \
                   (SELECT COUNT(*) FROM jobs WHERE state = 'running')";
        let (queued, running): (i64, i64) = query_as(sql).fetch_one(&self.reader).await?;
        Ok((queued as usize, running as usize))
    }

    /// For each of `periods` spans of `length` from `start`: how many jobs were made, and how many
    /// of those ended otherwise than well.
    pub async fn count_jobs(
        &self,
        start: Timestamp,
        length: Duration,
        periods: u32,
    ) -> Result<Vec<(i64, i64)>, StoreError> {
        let sql = "WITH RECURSIVE spans(at) AS \
                   (SELECT $1 UNION ALL SELECT at + $2 FROM spans WHERE at + $2 < $3) \
                   SELECT (SELECT COUNT(*) FROM jobs WHERE created_at >= at AND created_at < at + $2), \
                   (SELECT COUNT(*) FROM jobs WHERE created_at >= at AND created_at < at + $2 \
                   AND finished_at IS NOT NULL AND state <> 'succeeded') FROM spans ORDER BY at";
        let (start, length) = (start.as_millisecond(), length.as_millis() as i64);
        let counts =
            query_as(sql).bind(start).bind(length).bind(start + length * i64::from(periods));
        Ok(counts.fetch_all(&self.reader).await?)
    }

    /// This gateway's.
    pub async fn running_jobs(&self) -> Result<Vec<Job>, StoreError> {
        let sql = with_job!("SELECT", "FROM jobs WHERE state = 'running' AND gateway = $1");
        Ok(query_as(sql).bind(self.gateway.0).fetch_all(&self.reader).await?)
    }

    /// This gateway's.
    pub async fn queued_jobs(&self) -> Result<Vec<Waiting>, StoreError> {
        let sql = "SELECT id, node_id, capability, waits_for_node, expires_at, \
                   (SELECT name FROM nodes WHERE nodes.id = jobs.node_id) AS node_name \
                   FROM jobs WHERE state = 'queued' AND gateway = $1";
        let waiting = |row: AnyRow| {
            let (waits_for_node, expires_at) =
                (row.flag("waits_for_node")?, row.time("expires_at")?);
            Ok(Waiting {
                id: row.parsed("id")?,
                node_id: row.parsed("node_id")?,
                node_name: row.parsed("node_name")?,
                queue: Queue::of(&row.parsed("capability")?),
                waits_for_node,
                expires_at,
            })
        };
        Ok(query(sql).bind(self.gateway.0).try_map(waiting).fetch_all(&self.reader).await?)
    }

    pub async fn job_record(&self, id: JobId) -> Result<Record, StoreError> {
        let sql = "SELECT stdout_head, stdout_tail, stdout_total, stderr_head, stderr_tail, stderr_total \
                   FROM jobs WHERE id = $1";
        let row = patiently(query(sql).bind(id.to_string()).fetch_optional(&self.reader)).await?;
        let row = row.ok_or_else(|| StoreError::NoJob(id.to_string()))?;
        let excerpt = |first: usize| -> sqlx::Result<Excerpt> {
            let bytes =
                |column| row.try_get::<Option<Vec<u8>>, _>(column).map(Option::unwrap_or_default);
            let total = row.try_get::<i64, _>(first + 2)?.cast_unsigned();
            Ok(Excerpt { head: bytes(first)?, tail: bytes(first + 1)?, total })
        };
        Ok(Record { stdout: excerpt(0)?, stderr: excerpt(3)? })
    }
}
