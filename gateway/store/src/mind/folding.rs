//! Archiving memories behind a summary, and bringing them back.

use jiff::Timestamp;
use sqlx::{AnyConnection, AssertSqlSafe, query, query_as, query_scalar};
use uuid::Uuid;

use super::{MemoryRow, MindTransaction, Result};
use crate::row::{numbers, stored};
use crate::{Corpus, search};

/// It goes on naming its summary, which has its words for as long as that is there.
const RETURN: &str = "UPDATE memories SET status = 'active', folded_at = NULL, \
                      recalled_at = $1 WHERE status = 'archived'";

impl MindTransaction<'_> {
    /// Up to `limit` active episodic memories after the one numbered `after`, which are older than
    /// `before`. None is permanent, is a summary or has one, and no document says one.
    pub async fn old_episodes(
        &mut self,
        before: Timestamp,
        after: i64,
        limit: i64,
    ) -> Result<Vec<MemoryRow>> {
        let sql = "SELECT * FROM memories AS own WHERE kind = 'episodic' AND seq > $1 \
                   AND status = 'active' AND permanent = 0 AND drawn = 0 AND created_at < $2 \
                   AND NOT EXISTS (SELECT 1 FROM memory_passages WHERE memory = own.id) \
                   AND NOT EXISTS (SELECT 1 FROM memories WHERE folded_into = own.id) \
                   AND NOT EXISTS (SELECT 1 FROM memories WHERE id = own.folded_into) \
                   ORDER BY seq LIMIT $3";
        let page = query(sql).bind(after).bind(before.as_millisecond()).bind(limit);
        Ok(page.try_map(stored).fetch_all(self.connection()).await?)
    }

    pub async fn fold(&mut self, summary: &MemoryRow, originals: &[i64], now: Timestamp) -> Result {
        self.add_memories(std::slice::from_ref(summary)).await?;
        let sql = format!(
            "UPDATE memories SET status = 'archived', folded_into = $1, folded_at = $2 WHERE seq IN ({})",
            numbers(originals.iter().copied())
        );
        let archive = query(AssertSqlSafe(sql)).persistent(false).bind(summary.id.to_string());
        archive.bind(now.as_millisecond()).execute(self.connection()).await?;
        Ok(search::reopen(self.connection(), Corpus::Memories, originals.iter().copied()).await?)
    }

    pub async fn make_permanent(&mut self, id: Uuid) -> Result {
        let update = query("UPDATE memories SET permanent = 1 WHERE id = $1").bind(id.to_string());
        Ok(update.execute(self.connection()).await.map(drop)?)
    }

    /// Brings back one archived memory, the originals of a summary, or with no id every original.
    /// A summary goes with the last of its originals. Returns how many came back.
    pub async fn restore(&mut self, id: Option<Uuid>, now: Timestamp) -> Result<u64> {
        let sql = "SELECT DISTINCT folded_into FROM memories WHERE folded_into IS NOT NULL \
                   AND ($1 = '' OR id = $1 OR folded_into = $1)";
        let asked = id.map(String::from).unwrap_or_default();
        let summaries: Vec<String> =
            query_scalar(sql).bind(&asked).fetch_all(self.connection()).await?;
        let one = query_scalar(AssertSqlSafe(format!(
            "{RETURN} AND id = $2 AND drawn = 0 RETURNING seq"
        )));
        let one: Vec<i64> =
            one.bind(now.as_millisecond()).bind(&asked).fetch_all(self.connection()).await?;
        let restored = one.len() as u64 + unfold(self.connection(), id, now).await?;
        search::reopen(self.connection(), Corpus::Memories, one).await?;
        let mut gone = Vec::new();
        for summary in summaries {
            // One that has lost an original for good is all that is left of that. So may an imported one be.
            let sql = "DELETE FROM memories WHERE id = $1 AND status = 'active' AND permanent = 0 AND extra IS NULL \
                       AND NOT EXISTS (SELECT 1 FROM memories WHERE folded_into = $1 AND status = 'archived') \
                       RETURNING seq";
            let deleted: Vec<i64> =
                query_scalar(sql).bind(summary).fetch_all(self.connection()).await?;
            gone.extend(deleted);
        }
        search::remove(self.connection(), Corpus::Memories, &gone).await?;
        Ok(restored)
    }

    /// Deletes up to `limit` originals that this instance folded before that time, and returns them.
    /// Their summaries become permanent.
    pub async fn delete_originals(
        &mut self,
        before: Timestamp,
        limit: i64,
    ) -> Result<Vec<MemoryRow>> {
        let sql = "SELECT * FROM memories AS own WHERE folded_into IS NOT NULL AND folded_at < $1 \
                   AND status = 'archived' AND permanent = 0 \
                   AND EXISTS (SELECT 1 FROM memories WHERE id = own.folded_into) ORDER BY seq LIMIT $2";
        let due = query(sql).bind(before.as_millisecond()).bind(limit).try_map(stored);
        let due: Vec<MemoryRow> = due.fetch_all(self.connection()).await?;
        if due.is_empty() {
            return Ok(due);
        }
        let seqs: Vec<_> = due.iter().map(|row| row.seq).collect();
        let these = format!("FROM memories WHERE seq IN ({})", numbers(seqs.iter().copied()));
        for sql in [
            format!("UPDATE memories SET permanent = 1 WHERE id IN (SELECT folded_into {these})"),
            format!("DELETE {these}"),
        ] {
            query(AssertSqlSafe(sql)).persistent(false).execute(self.connection()).await?;
        }
        search::remove(self.connection(), Corpus::Memories, &seqs).await?;
        let store = self.store;
        store.note_deletion(self.connection()).await?;
        Ok(due)
    }

    /// How many summaries there are, and how many originals behind them.
    pub async fn count_folded(&mut self) -> Result<[u64; 2]> {
        let sql = "SELECT COUNT(DISTINCT summary.id), COUNT(*) FROM memories AS own \
                   LEFT JOIN memories AS summary ON summary.id = own.folded_into \
                   WHERE own.folded_into IS NOT NULL AND own.status = 'archived'";
        let counts: (i64, i64) = query_as(sql).fetch_one(self.connection()).await?;
        Ok(<[i64; 2]>::from(counts).map(i64::unsigned_abs))
    }
}

/// Makes the originals of one summary active again, or those of all.
pub(crate) async fn unfold(
    database: &mut AnyConnection,
    summary: Option<Uuid>,
    now: Timestamp,
) -> sqlx::Result<u64> {
    let which = summary.map_or("IS NOT NULL".to_owned(), |id| format!("= '{id}'"));
    let sql = AssertSqlSafe(format!("{RETURN} AND folded_into {which} RETURNING seq"));
    let returned = query_scalar(sql).persistent(false).bind(now.as_millisecond());
    let returned: Vec<i64> = returned.fetch_all(&mut *database).await?;
    let count = returned.len() as u64;
    search::reopen(database, Corpus::Memories, returned).await.map(|()| count)
}
