//! Memories in bulk, as an export reads them and an import writes them.

use futures_util::TryStreamExt;
use hexis_contract::{MemoryKind, MemoryStatus};
use hexis_text as text;
use jiff::Timestamp;
use sqlx::any::AnyRow;
use sqlx::{AssertSqlSafe, Row, query, query_scalar};
use uuid::Uuid;

use super::{MindTransaction, ROWS_AT_ONCE, Result};
use crate::memories::{ENTRY, digest, make_private};
use crate::row::{Columns, Stored, stored, tuples};
use crate::{Corpus, MemoryEntry, search};

#[derive(Debug, Clone)]
pub struct MemoryRow {
    /// It is given when the row is added.
    pub seq: i64,
    pub id: Uuid,
    pub entry: MemoryEntry,
    pub status: MemoryStatus,
    pub created_at: Timestamp,
    pub recalled_at: Option<Timestamp>,
    /// The rest of the record that it was imported as.
    pub extra: Option<String>,
}

#[derive(Debug, Default)]
pub struct MemoryFilter {
    /// All, if none is named.
    pub kinds: Vec<MemoryKind>,
    pub since: Option<Timestamp>,
    pub until: Option<Timestamp>,
    pub with_private: bool,
}

#[derive(Debug, Clone, Copy)]
pub struct Link {
    pub kind: LinkKind,
    pub from: Uuid,
    pub to: Uuid,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum LinkKind {
    SupersededBy,
    Contradicts,
    FoldedInto,
}

impl Stored for MemoryRow {
    fn from_row(row: &AnyRow) -> sqlx::Result<Self> {
        Ok(Self {
            seq: row.try_get("seq")?,
            id: row.parsed("id")?,
            entry: MemoryEntry {
                content: row.try_get("content")?,
                kind: row.parsed("kind")?,
                importance: row.try_get("importance")?,
                trust: row.try_get("trust")?,
                permanent: row.flag("permanent")?,
                source: row.try_get("source")?,
                marks: row.marks()?,
            },
            status: row.parsed("status")?,
            created_at: row.time("created_at")?,
            recalled_at: row.nullable("recalled_at", Columns::time)?,
            extra: row.nullable("extra", AnyRow::parsed)?,
        })
    }
}

impl MemoryFilter {
    fn condition(&self) -> String {
        let kinds = if self.kinds.is_empty() { &MemoryKind::ALL[..] } else { &self.kinds };
        // As an expression, so that a page is found by its number and not by this index.
        let kinds = text::join(kinds.iter().map(|kind| format!("'{kind}'")));
        let [since, until] =
            [self.since.unwrap_or(Timestamp::MIN), self.until.unwrap_or(Timestamp::MAX)]
                .map(Timestamp::as_millisecond);
        let private = if self.with_private { "" } else { "AND marks & 2 = 0" };
        format!("kind || '' IN ({kinds}) AND created_at BETWEEN {since} AND {until} {private}")
    }
}

impl MindTransaction<'_> {
    /// Up to `limit` after the one numbered `after`.
    pub async fn memories(
        &mut self,
        filter: &MemoryFilter,
        after: i64,
        limit: i64,
    ) -> Result<Vec<MemoryRow>> {
        let only = filter.condition();
        let sql = format!("SELECT * FROM memories WHERE seq > $1 AND {only} ORDER BY seq LIMIT $2");
        let page = query(AssertSqlSafe(sql)).bind(after).bind(limit).try_map(stored);
        Ok(page.fetch_all(self.connection()).await?)
    }

    pub async fn memory(&mut self, id: Uuid) -> Result<Option<MemoryRow>> {
        let found = query("SELECT * FROM memories WHERE id = $1").bind(id.to_string());
        Ok(found.try_map(stored).fetch_optional(self.connection()).await?)
    }

    /// The ids of the memories that pass `filter`, and of the records in `sections`.
    pub async fn ids(&mut self, filter: &MemoryFilter, sections: &[&str]) -> Result<Vec<Uuid>> {
        let sections = text::join(sections.iter().chain(&[""]).map(|name| format!("'{name}'")));
        let sql = format!(
            "SELECT id FROM memories WHERE {} UNION ALL \
             SELECT id FROM mind_records WHERE section IN ({sections})",
            filter.condition()
        );
        let all = query(AssertSqlSafe(sql))
            .persistent(false)
            .try_map(|row: AnyRow| row.parsed::<Uuid>("id"));
        Ok(all.fetch(self.connection()).try_collect().await?)
    }

    /// Shows `look` every memory's id and content, and whether it is active.
    pub async fn each_content(&mut self, mut look: impl FnMut(Uuid, &str, bool) + Send) -> Result {
        let mut rows = query("SELECT id, content, status FROM memories").fetch(self.connection());
        while let Some(row) = rows.try_next().await? {
            let is_active = row.parsed::<MemoryStatus>("status")? == MemoryStatus::Active;
            look(row.parsed("id")?, &row.try_get::<String, _>("content")?, is_active);
        }
        Ok(())
    }

    /// Adds each, also one whose content is there already.
    pub async fn add_memories(&mut self, rows: &[MemoryRow]) -> Result {
        for rows in rows.chunks(ROWS_AT_ONCE) {
            if self.insert_memories(rows, |row| digest(&row.entry.content)).await? < rows.len() {
                self.insert_memories(rows, |row| row.id.to_string()).await?;
            }
        }
        Ok(())
    }

    /// The number of the newest memory, or 0.
    pub async fn newest_memory(&mut self) -> Result<i64> {
        let newest = query_scalar("SELECT COALESCE(MAX(seq), 0) FROM memories");
        Ok(newest.fetch_one(self.connection()).await?)
    }

    pub async fn make_private(&mut self, id: Uuid) -> Result {
        Ok(make_private(self.connection(), id).await?)
    }

    pub async fn links(&mut self, kind: LinkKind) -> Result<Vec<Link>> {
        let sql = match kind {
            LinkKind::SupersededBy => {
                "SELECT id, superseded_by AS other FROM memories WHERE superseded_by IS NOT NULL"
            }
            LinkKind::FoldedInto => {
                "SELECT id, folded_into AS other FROM memories WHERE folded_into IS NOT NULL"
            }
            LinkKind::Contradicts => "SELECT memory AS id, contested AS other FROM memory_contests",
        };
        let read =
            |row: AnyRow| Ok(Link { kind, from: row.parsed("id")?, to: row.parsed("other")? });
        Ok(query(sql).try_map(read).fetch_all(self.connection()).await?)
    }

    /// Makes the link if both ends are memories, and it begins at an imported one that is newer than
    /// the one numbered `after`. A summary must be such a one too. So no file displaces what the agent knew.
    pub async fn link(&mut self, Link { kind, from, to }: Link, after: i64) -> Result {
        let is_imported =
            |it: &MemoryRow| it.seq > after && it.extra.is_some() && it.entry.marks.foreign;
        let Some(start) = self.memory(from).await?.filter(is_imported) else { return Ok(()) };
        if kind == LinkKind::FoldedInto
            && !self.memory(to).await?.is_some_and(|it| is_imported(&it))
        {
            return Ok(());
        }
        let end = query_scalar("SELECT COALESCE(superseded_by, id) FROM memories WHERE id = $1");
        let end: Option<String> =
            end.bind(to.to_string()).fetch_optional(self.connection()).await?;
        let Some(newest) = end.filter(|newest| *newest != from.to_string()) else { return Ok(()) };
        let (sql, end) = match kind {
            LinkKind::SupersededBy => (
                "UPDATE memories SET status = 'superseded', superseded_by = $2, digest = id \
                 WHERE id = $1 OR superseded_by = $1",
                newest,
            ),
            LinkKind::FoldedInto => {
                ("UPDATE memories SET folded_into = $2 WHERE id = $1", to.to_string())
            }
            LinkKind::Contradicts => (
                "INSERT INTO memory_contests (memory, contested) VALUES ($1, $2) ON CONFLICT DO NOTHING",
                to.to_string(),
            ),
        };
        query(sql).bind(from.to_string()).bind(end).execute(self.connection()).await?;
        let left = (kind == LinkKind::SupersededBy).then_some(start.seq);
        Ok(search::reopen(self.connection(), Corpus::Memories, left).await?)
    }

    /// An operator has read it, and stands by it.
    pub async fn endorse_memory(&mut self, id: Uuid, trust: f64) -> Result {
        let sql = "UPDATE memories SET marks = marks & 2, \
                   trust = CASE WHEN trust < $2 THEN $2 ELSE trust END WHERE id = $1";
        Ok(query(sql)
            .bind(id.to_string())
            .bind(trust)
            .execute(self.connection())
            .await
            .map(drop)?)
    }

    async fn insert_memories(
        &mut self,
        rows: &[MemoryRow],
        digest: fn(&MemoryRow) -> String,
    ) -> Result<usize> {
        let mut insert = query(AssertSqlSafe(format!(
            "INSERT INTO memories ({ENTRY}, id, digest, status, created_at, recalled_at, extra) \
             VALUES {} ON CONFLICT DO NOTHING",
            tuples(rows.len(), 13)
        )));
        for row in rows {
            insert = (row.entry.bind_to(insert))
                .bind(row.id.to_string())
                .bind(digest(row))
                .bind(row.status.to_string())
                .bind(row.created_at.as_millisecond())
                .bind(row.recalled_at.map(Timestamp::as_millisecond))
                .bind(&row.extra);
        }
        Ok(insert.execute(self.connection()).await?.rows_affected() as usize)
    }
}
