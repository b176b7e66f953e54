//! Pruning by age, and what keeps a wrong clock from having new records pruned.

use hexis_protocol::JobId;
use jiff::Timestamp;
use sqlx::{AssertSqlSafe, query, query_scalar};

use crate::{Store, StoreError};

/// Rows that are pruned by the column `time`.
pub(crate) struct Dated {
    table: &'static str,
    time: &'static str,
    among: &'static str,
}

pub(crate) const JOBS: Dated = Dated::all("jobs", "created_at");
pub(crate) const AUDIT_TEXTS: Dated = Dated::all("audit_texts", "created_at");
const BEATS: Dated = Dated::all("beats", "started_at");
const ITEMS: Dated = Dated::all("inbox", "created_at");
const NEWS: Dated = Dated::all("news", "created_at");
const LOOSE_CALLS: Dated =
    Dated { among: "conversation_id IS NULL", ..Dated::all("calls", "created_at") };

impl Dated {
    const fn all(table: &'static str, time: &'static str) -> Self {
        Self { table, time, among: "TRUE" }
    }
}

impl Store {
    /// Deletes old beats with their messages and calls, calls of no conversation, closed inbox items,
    /// invites, and news that no beat came for.
    pub async fn prune_unattended(
        &self,
        cutoff: Timestamp,
        now: Timestamp,
    ) -> Result<(), StoreError> {
        const OF_BEATS: &[&str] = &[
            "DELETE FROM calls WHERE deferred IS NULL AND background IS NULL AND erasing = 0 \
             AND conversation_id IN (SELECT id FROM beats WHERE started_at < $1 AND seq + 0 < $2)",
            "DELETE FROM conversations \
             WHERE parent IN (SELECT id FROM beats WHERE started_at < $1 AND seq + 0 < $2)",
            "DELETE FROM conversations \
             WHERE id IN (SELECT id FROM beats WHERE started_at < $1 AND seq + 0 < $2)",
            "DELETE FROM beats WHERE started_at < $1 AND seq + 0 < $2",
        ];
        const OF_CALLS: &[&str] = &["DELETE FROM calls \
             WHERE conversation_id IS NULL AND created_at < $1 AND seq + 0 < $2 AND erasing = 0 \
             AND background IS NULL"];
        const OF_ITEMS: &[&str] = &["DELETE FROM inbox WHERE closed_at < $1 AND seq < $2"];
        const OF_NEWS: &[&str] = &["DELETE FROM news WHERE created_at < $1 AND seq < $2"];

        let before = cutoff.as_millisecond();
        for (rows, deletions) in
            [(LOOSE_CALLS, OF_CALLS), (BEATS, OF_BEATS), (ITEMS, OF_ITEMS), (NEWS, OF_NEWS)]
        {
            let young = self.first_young(&rows, cutoff, now).await?;
            for sql in deletions {
                query(*sql).bind(before).bind(young).execute(&self.writer).await?;
            }
        }
        for sql in [
            "DELETE FROM invites WHERE expires_at < $1",
            "DELETE FROM operator_invites WHERE expires_at < $1",
            "DELETE FROM announcements WHERE created_at < $1 \
             AND subject NOT IN (SELECT id FROM inbox WHERE closed_at IS NULL)",
        ] {
            query(sql).bind(before).execute(&self.writer).await?;
        }
        Ok(())
    }

    /// Whether `job` came after one that is no older than `cutoff`, whatever time it bears itself.
    pub async fn is_job_young(
        &self,
        job: JobId,
        cutoff: Timestamp,
        now: Timestamp,
    ) -> Result<bool, StoreError> {
        let young = self.first_young(&JOBS, cutoff, now).await?;
        let found = query("SELECT 1 FROM jobs WHERE id = $1 AND seq >= $2");
        Ok(found.bind(job.to_string()).bind(young).fetch_optional(&self.reader).await?.is_some())
    }

    /// The `seq` from which on none of `rows` is older than `cutoff`, whatever time it bears. A
    /// gateway whose clock is behind writes such times, and another gateway would prune by them.
    /// Rows from the future, which a clock that was ahead has left among old ones, do not count.
    pub(crate) async fn first_young(
        &self,
        rows: &Dated,
        cutoff: Timestamp,
        now: Timestamp,
    ) -> Result<i64, StoreError> {
        let Dated { table, time, among } = rows;
        let sql = format!(
            "SELECT seq FROM {table} WHERE {among} AND {time} BETWEEN $1 AND $2 ORDER BY {time} LIMIT 1"
        );
        let oldest = query_scalar(AssertSqlSafe(sql))
            .bind(cutoff.as_millisecond())
            .bind(now.as_millisecond());
        Ok(oldest.fetch_optional(&self.reader).await?.unwrap_or(i64::MAX))
    }
}
