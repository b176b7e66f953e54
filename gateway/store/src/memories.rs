//! What the agent remembers.

mod full_text;
mod vectors;

use hexis_contract::{MemoryId, MemoryKind};
use hexis_policy::flow::Marks;
use hexis_text as text;
use jiff::Timestamp;
use sha2::{Digest, Sha256};
use sqlx::any::AnyRow;
use sqlx::{AssertSqlSafe, FromRow, Row, query, query_as, query_scalar};
use uuid::Uuid;

pub use self::vectors::VectorChange;
use crate::row::{Columns, bits, id_range, only_match};
use crate::{Store, StoreError};
/// Spelt out, since PostgreSQL's table also has a column that the driver cannot read.
const COLUMNS: &str = "seq, id, content, kind, importance, source, marks, created_at";

#[derive(Debug, Clone, PartialEq)]
pub struct Memory {
    /// Orders memories by age, and names one in the indexes.
    pub seq: i64,
    pub id: MemoryId,
    pub content: String,
    pub kind: MemoryKind,
    pub importance: f64,
    pub source: String,
    pub marks: Marks,
    pub created_at: Timestamp,
}

/// A memory to store, with what the indexes know it by. None of its text holds a NUL.
#[derive(Debug, Clone)]
pub struct MemoryEntry {
    pub content: String,
    pub kind: MemoryKind,
    pub importance: f64,
    pub source: String,
    pub marks: Marks,
    pub words: Vec<String>,
    pub vector: Option<Vec<u8>>,
}

/// What a search needs to know first. It takes no longer with more memories.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct MemoryState {
    /// Zero without memories, and otherwise no less than their number.
    pub newest: i64,
    pub vector_change: i64,
    pub any_unembedded: bool,
}

impl From<Memory> for hexis_contract::Memory {
    fn from(memory: Memory) -> Self {
        let Memory { id, content, kind, importance, source, marks, created_at, .. } = memory;
        Self { id, content, kind, importance, source, marks, created_at }
    }
}

impl FromRow<'_, AnyRow> for Memory {
    fn from_row(row: &AnyRow) -> sqlx::Result<Self> {
        Ok(Self {
            seq: row.try_get("seq")?,
            id: MemoryId(row.parsed("id")?),
            content: row.try_get("content")?,
            kind: row.parsed("kind")?,
            importance: row.try_get("importance")?,
            source: row.try_get("source")?,
            marks: row.marks()?,
            created_at: row.time("created_at")?,
        })
    }
}

impl Store {
    /// Stores all or none, and returns a memory for each entry. Content that is there already
    /// keeps its memory, which takes the higher importance. It is private if either is, and foreign
    /// only if both are, since the very same words have then come from an operator.
    pub async fn add_memories(
        &self,
        entries: &[MemoryEntry],
        now: Timestamp,
    ) -> Result<Vec<Memory>, StoreError> {
        let sql = format!(
            "INSERT INTO memories \
                 (id, digest, content, words, kind, importance, source, created_at, embedded, marks) \
             VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10) \
             ON CONFLICT (digest) DO UPDATE SET importance = CASE \
                 WHEN excluded.importance > memories.importance THEN excluded.importance \
                 ELSE memories.importance END, \
                 marks = (memories.marks & excluded.marks) | ((memories.marks | excluded.marks) & 2) \
             RETURNING {COLUMNS}"
        );
        let mut transaction = self.exclusive().await?;
        let mut memories = Vec::with_capacity(entries.len());
        for entry in entries {
            let id = MemoryId(Uuid::new_v4());
            let memory: Memory = query_as(AssertSqlSafe(sql.as_str()))
                .bind(id.to_string())
                .bind(hex::encode(Sha256::digest(&entry.content)))
                .bind(&entry.content)
                .bind(entry.words.join(" "))
                .bind(entry.kind.to_string())
                .bind(entry.importance)
                .bind(&entry.source)
                .bind(now.as_millisecond())
                .bind(i64::from(entry.vector.is_some()))
                .bind(bits(entry.marks))
                .fetch_one(&mut *transaction)
                .await?;
            if let Some(vector) = entry.vector.as_ref().filter(|_| memory.id == id) {
                vectors::add(&mut transaction, memory.seq, vector).await?;
            }
            memories.push(memory);
        }
        transaction.commit().await?;
        Ok(memories)
    }

    /// Up to `limit` memories older than the one numbered `before`, newest first.
    pub async fn memories(
        &self,
        kind: Option<MemoryKind>,
        before: Option<i64>,
        limit: u32,
    ) -> Result<Vec<Memory>, StoreError> {
        let kind = of_kind(kind);
        let sql = format!(
            "SELECT {COLUMNS} FROM memories WHERE seq < $1 {kind} ORDER BY seq DESC LIMIT $2"
        );
        let page = query_as(AssertSqlSafe(sql)).bind(before.unwrap_or(i64::MAX));
        Ok(page.bind(i64::from(limit)).fetch_all(&self.reader).await?)
    }

    /// Those of the memories that still exist, in any order.
    pub async fn memories_numbered(&self, seqs: &[i64]) -> Result<Vec<Memory>, StoreError> {
        if seqs.is_empty() {
            return Ok(Vec::new());
        }
        let sql = format!("SELECT {COLUMNS} FROM memories WHERE seq IN ({})", text::join(seqs));
        Ok(query_as(AssertSqlSafe(sql)).persistent(false).fetch_all(&self.reader).await?)
    }

    /// The memory whose id begins with `asked`.
    pub async fn find_memory(&self, asked: &str) -> Result<Memory, StoreError> {
        let (first, last) = id_range(asked.trim()).unwrap_or_default();
        let sql = format!(
            "SELECT {COLUMNS} FROM memories WHERE id >= $1 AND id < $2 ORDER BY id LIMIT 5"
        );
        let found = query_as(AssertSqlSafe(sql)).bind(first).bind(last).fetch_all(&self.reader);
        only_match(asked, found.await?, |memory: &Memory| memory.id, StoreError::NoMemory)
    }

    pub async fn count_memories(&self) -> Result<u64, StoreError> {
        let count = query_scalar("SELECT COUNT(*) FROM memories").fetch_one(&self.reader);
        Ok(i64::unsigned_abs(count.await?))
    }

    pub async fn memory_state(&self) -> Result<MemoryState, StoreError> {
        let sql = "SELECT COALESCE((SELECT MAX(seq) FROM memories), 0), \
                          COALESCE((SELECT MAX(change) FROM memory_vectors), 0), \
                          COALESCE((SELECT MAX(seq) FROM memories WHERE embedded = 0), 0)";
        let (newest, vector_change, unembedded): (i64, i64, i64) =
            query_as(sql).fetch_one(&self.reader).await?;
        Ok(MemoryState { newest, vector_change, any_unembedded: unembedded != 0 })
    }

    /// Deletes a memory with its words and its vector, and the copies of its text.
    /// [`Self::finish_erasing`] must follow.
    pub async fn forget_memory(&self, memory: &Memory) -> Result<(), StoreError> {
        let traces = self.find_traces(memory).await?;
        let mut transaction = self.exclusive().await?;
        let delete = query("DELETE FROM memories WHERE seq = $1").bind(memory.seq);
        if delete.execute(&mut *transaction).await?.rows_affected() == 0 {
            return Err(StoreError::NoMemory(memory.id.to_string()));
        }
        vectors::remove(&mut transaction, memory.seq).await?;
        traces.erase(&mut transaction).await?;
        self.note_deletion(&mut transaction).await?;
        Ok(transaction.commit().await?)
    }
}

/// Ends a WHERE clause. It is spelt out so that each case gets its own plan.
fn of_kind(kind: Option<MemoryKind>) -> String {
    kind.map(|kind| format!("AND kind = '{kind}'")).unwrap_or_default()
}
