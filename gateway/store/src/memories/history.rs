//! Correcting a memory, which keeps its earlier versions, and forgetting it, which keeps none.

use jiff::Timestamp;
use sqlx::{AssertSqlSafe, query, query_as};

use super::{Memory, MemoryEntry, SELECT, add};
use crate::{Corpus, Store, StoreError, mind, search};

impl Store {
    /// Returns the memory that takes the place of `old`.
    pub async fn correct_memory(
        &self,
        old: &Memory,
        entry: &MemoryEntry,
        now: Timestamp,
    ) -> Result<Memory, StoreError> {
        let (mut transaction, id) = (self.lock().await?, old.id.to_string());
        let sql = AssertSqlSafe(format!("{SELECT} WHERE seq = $1"));
        let old: Option<Memory> =
            query_as(sql).bind(old.seq).fetch_optional(&mut *transaction).await?;
        let old = old.ok_or_else(|| StoreError::NoMemory(id.clone()))?;
        if let Some(newest) = old.superseded_by {
            return Err(StoreError::Superseded(id, newest.to_string()));
        }
        let new = add(&mut transaction, entry, now).await?;
        if new.id != old.id {
            // Each earlier version names the newest, so that one look finds them all.
            let sql = "UPDATE memories SET status = 'superseded', superseded_by = $2, digest = id \
                       WHERE id = $1 OR superseded_by = $1";
            query(sql).bind(&id).bind(new.id.to_string()).execute(&mut *transaction).await?;
            search::reopen(&mut transaction, Corpus::Memories, [old.seq]).await?;
        }
        transaction.commit().await?;
        Ok(new)
    }

    /// The versions that a memory has replaced, newest first.
    pub async fn earlier_memories(&self, memory: &Memory) -> Result<Vec<Memory>, StoreError> {
        let sql = AssertSqlSafe(format!("{SELECT} WHERE superseded_by = $1 ORDER BY seq DESC"));
        Ok(query_as(sql).bind(memory.id.to_string()).fetch_all(&self.reader).await?)
    }

    /// Deletes a memory and its earlier versions, with their vectors and the copies of their text.
    /// [`Self::finish_erasing`] must follow.
    pub async fn forget_memory(&self, memory: &Memory) -> Result<(), StoreError> {
        let mut versions = vec![(memory.seq, self.find_traces(memory).await?)];
        for earlier in self.earlier_memories(memory).await? {
            versions.push((earlier.seq, self.find_traces(&earlier).await?));
        }
        // A summary tells of its originals in other words, so it goes too, and the others come back.
        let sql = format!(
            "{SELECT} WHERE id IN (SELECT folded_into FROM memories WHERE id = $1 OR superseded_by = $1)"
        );
        let summaries = query_as(AssertSqlSafe(sql)).bind(memory.id.to_string());
        let summaries: Vec<Memory> = summaries.fetch_all(&self.reader).await?;
        for summary in &summaries {
            versions.push((summary.seq, self.find_traces(summary).await?));
        }
        let mut transaction = self.exclusive().await?;
        for summary in summaries {
            mind::unfold(&mut transaction, Some(summary.id.0), Timestamp::now()).await?;
        }
        for (seq, traces) in &versions {
            let delete = query("DELETE FROM memories WHERE seq = $1").bind(seq);
            if delete.execute(&mut *transaction).await?.rows_affected() == 0 && *seq == memory.seq {
                return Err(StoreError::NoMemory(memory.id.to_string()));
            }
            search::remove(&mut transaction, Corpus::Memories, &[*seq]).await?;
            traces.erase(&mut transaction).await?;
        }
        self.note_deletion(&mut transaction).await?;
        Ok(transaction.commit().await?)
    }
}
