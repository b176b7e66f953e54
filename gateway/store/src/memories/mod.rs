//! What the agent remembers.

mod facts;
mod history;

use hexis_contract::{MemoryId, MemoryKind, MemoryStatus};
use hexis_policy::flow::Marks;
use jiff::Timestamp;
use sha2::{Digest, Sha256};
use sqlx::any::{AnyArguments, AnyRow};
use sqlx::query::Query;
use sqlx::{Any, AnyConnection, AssertSqlSafe, FromRow, Row, query, query_as, query_scalar};
use uuid::Uuid;

pub use self::facts::Fact;
pub(crate) use self::facts::{delete_facts, settle_facts};
use crate::row::{Columns, bits, id_range, numbers, only_match, tuples};
use crate::{Corpus, Store, StoreError, search};

pub(crate) const SELECT: &str = "SELECT memories.*, \
    (SELECT string_agg('doc:' || substr(document, 1, 8) || '#' || number, ' ') \
     FROM memory_passages WHERE memory = memories.id) AS citations, \
    (SELECT string_agg(contested, ' ') FROM memory_contests WHERE memory = memories.id) AS contests \
    FROM memories";

#[derive(Debug, Clone, PartialEq)]
pub struct Memory {
    /// Orders memories by age, and names one in the indexes.
    pub seq: i64,
    pub shown: hexis_contract::Memory,
}

/// A memory to store. None of its text holds a NUL.
#[derive(Debug, Clone)]
pub struct MemoryEntry {
    pub content: String,
    pub kind: MemoryKind,
    pub importance: f64,
    pub trust: f64,
    pub permanent: bool,
    pub source: String,
    pub marks: Marks,
}

/// The columns of a [`MemoryEntry`].
pub(crate) const ENTRY: &str = "content, kind, importance, trust, permanent, source, marks";

impl MemoryEntry {
    /// In the order of [`ENTRY`].
    pub(crate) fn bind_to<'q>(
        &self,
        insert: Query<'q, Any, AnyArguments>,
    ) -> Query<'q, Any, AnyArguments> {
        insert
            .bind(&self.content)
            .bind(self.kind.to_string())
            .bind(self.importance)
            .bind(self.trust)
            .bind(i64::from(self.permanent))
            .bind(&self.source)
            .bind(bits(self.marks))
    }
}

impl std::ops::Deref for Memory {
    type Target = hexis_contract::Memory;

    fn deref(&self) -> &Self::Target {
        &self.shown
    }
}

impl FromRow<'_, AnyRow> for Memory {
    fn from_row(row: &AnyRow) -> sqlx::Result<Self> {
        let words = |column| {
            let joined: Option<String> = row.nullable(column, AnyRow::parsed)?;
            let words = joined.iter().flat_map(|it| it.split(' ')).map(str::to_owned);
            sqlx::Result::<Vec<_>>::Ok(words.collect())
        };
        let shown = hexis_contract::Memory {
            id: MemoryId(row.parsed("id")?),
            content: row.try_get("content")?,
            kind: row.parsed("kind")?,
            importance: row.try_get("importance")?,
            trust: row.try_get("trust")?,
            source: row.try_get("source")?,
            citations: words("citations")?,
            contests: words("contests")?.iter().flat_map(|id| id.parse().map(MemoryId)).collect(),
            status: row.parsed("status")?,
            superseded_by: row.nullable("superseded_by", AnyRow::parsed)?.map(MemoryId),
            permanent: row.flag("permanent")?,
            marks: row.marks()?,
            created_at: row.time("created_at")?,
        };
        Ok(Self { seq: row.try_get("seq")?, shown })
    }
}

impl Store {
    /// Stores all or none, and returns a memory for each entry. Content that is there already keeps its
    /// memory, which takes the higher importance and trust. It is private if either is, and foreign
    /// only if both are, since the very same words have then come from an operator.
    pub async fn add_memories(
        &self,
        entries: &[MemoryEntry],
        now: Timestamp,
    ) -> Result<Vec<Memory>, StoreError> {
        let (mut transaction, mut memories) = (self.lock().await?, Vec::new());
        for entry in entries {
            memories.push(add(&mut transaction, entry, now).await?);
        }
        transaction.commit().await?;
        Ok(memories)
    }

    /// Up to `limit` memories older than the one numbered `before`, newest first.
    pub async fn memories(
        &self,
        kind: Option<MemoryKind>,
        status: MemoryStatus,
        before: Option<i64>,
        limit: u32,
    ) -> Result<Vec<Memory>, StoreError> {
        // Spelt out, so that each case gets its own plan.
        let kind = kind.map(|kind| format!("AND kind = '{kind}'")).unwrap_or_default();
        let sql = format!(
            "{SELECT} WHERE seq < $1 AND status = '{status}' {kind} ORDER BY seq DESC LIMIT $2"
        );
        let page = query_as(AssertSqlSafe(sql)).bind(before.unwrap_or(i64::MAX));
        Ok(page.bind(i64::from(limit)).fetch_all(&self.reader).await?)
    }

    /// Those of the memories that are still active, in any order.
    pub async fn memories_numbered(&self, seqs: &[i64]) -> Result<Vec<Memory>, StoreError> {
        let sql = format!(
            "{SELECT} WHERE status = 'active' AND seq IN ({})",
            numbers(seqs.iter().copied())
        );
        Ok(query_as(AssertSqlSafe(sql)).persistent(false).fetch_all(&self.reader).await?)
    }

    /// The memory whose id begins with `asked`.
    pub async fn find_memory(&self, asked: &str) -> Result<Memory, StoreError> {
        let (first, last) = id_range(asked.trim()).unwrap_or_default();
        let sql = format!("{SELECT} WHERE id >= $1 AND id < $2 ORDER BY id LIMIT 5");
        let found = query_as(AssertSqlSafe(sql)).bind(first).bind(last).fetch_all(&self.reader);
        only_match(asked, found.await?, |memory: &Memory| memory.id, StoreError::NoMemory)
    }

    /// Notes that the agent has recalled these, which keeps them from fading. It writes once a day.
    pub async fn note_recalled(&self, seqs: &[i64], now: Timestamp) -> Result<(), StoreError> {
        let stale = format!(
            "seq IN ({}) AND kind = 'episodic' AND COALESCE(recalled_at, created_at) < $1 - 86400000",
            numbers(seqs.iter().copied())
        );
        let [look, note] = ["SELECT seq FROM memories", "UPDATE memories SET recalled_at = $1"]
            .map(|sql| AssertSqlSafe(format!("{sql} WHERE {stale}")))
            .map(|sql| query(sql).persistent(false).bind(now.as_millisecond()));
        if look.fetch_optional(&self.reader).await?.is_some() {
            note.execute(&self.writer).await?;
        }
        Ok(())
    }

    /// The active ones.
    pub async fn count_memories(&self) -> Result<u64, StoreError> {
        let count = query_scalar("SELECT COUNT(*) FROM memories WHERE status = 'active'");
        Ok(i64::unsigned_abs(count.fetch_one(&self.reader).await?))
    }
}

async fn add(
    database: &mut AnyConnection,
    entry: &MemoryEntry,
    now: Timestamp,
) -> sqlx::Result<Memory> {
    let Some(known) = with_content(database, &entry.content).await? else {
        return insert(database, entry, false, now).await;
    };
    let marks = Marks {
        foreign: known.marks.foreign && entry.marks.foreign,
        private: known.marks.private || entry.marks.private,
    };
    let update = query("UPDATE memories SET marks = $2, drawn = 0 WHERE seq = $1").bind(known.seq);
    update.bind(bits(marks)).execute(&mut *database).await?;
    if marks.private {
        make_private(database, known.id.0).await?;
    }
    strengthen(database, &known, entry).await?;
    numbered(database, known.seq).await
}

async fn insert(
    database: &mut AnyConnection,
    entry: &MemoryEntry,
    is_drawn: bool,
    now: Timestamp,
) -> sqlx::Result<Memory> {
    let sql = format!(
        "INSERT INTO memories ({ENTRY}, id, digest, drawn, created_at) VALUES {} \
         RETURNING *, '' || NULL AS citations, '' || NULL AS contests",
        tuples(1, 11)
    );
    let insert = entry.bind_to(query(AssertSqlSafe(sql))).bind(Uuid::new_v4().to_string());
    let insert = insert.bind(digest(&entry.content)).bind(i64::from(is_drawn));
    Memory::from_row(&insert.bind(now.as_millisecond()).fetch_one(database).await?)
}

/// It has been said again, which also brings an archived one back.
async fn strengthen(
    database: &mut AnyConnection,
    known: &Memory,
    entry: &MemoryEntry,
) -> sqlx::Result<()> {
    let sql = "UPDATE memories SET importance = $2, trust = $3, permanent = $4, status = 'active', \
               folded_at = NULL WHERE seq = $1";
    let update = query(sql).bind(known.seq).bind(known.importance.max(entry.importance));
    let update = update.bind(known.trust.max(entry.trust));
    update.bind(i64::from(known.permanent || entry.permanent)).execute(&mut *database).await?;
    let returned = (known.status != MemoryStatus::Active).then_some(known.seq);
    search::reopen(database, Corpus::Memories, returned).await
}

/// With the summary that tells of it.
pub(crate) async fn make_private(database: &mut AnyConnection, id: Uuid) -> sqlx::Result<()> {
    let sql = "UPDATE memories SET marks = marks | 2 WHERE marks & 2 = 0 \
               AND id IN ($1, (SELECT folded_into FROM memories WHERE id = $1))";
    query(sql).bind(id.to_string()).execute(database).await.map(drop)
}

async fn with_content(database: &mut AnyConnection, content: &str) -> sqlx::Result<Option<Memory>> {
    let sql = AssertSqlSafe(format!("{SELECT} WHERE digest = $1"));
    query_as(sql).bind(digest(content)).fetch_optional(database).await
}

async fn numbered(database: &mut AnyConnection, seq: i64) -> sqlx::Result<Memory> {
    query_as(AssertSqlSafe(format!("{SELECT} WHERE seq = $1"))).bind(seq).fetch_one(database).await
}

pub(crate) fn digest(content: &str) -> String {
    hex::encode(Sha256::digest(content))
}
