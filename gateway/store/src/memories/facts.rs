//! Memories that point to a document's passages.

use hexis_contract::{MemoryId, Studied};
use jiff::Timestamp;
use sqlx::{AnyConnection, AssertSqlSafe, query, query_as, query_scalar};
use uuid::Uuid;

use super::{Memory, MemoryEntry, SELECT, insert, strengthen, with_content};
use crate::row::numbers;
use crate::{Corpus, Store, StoreError, search};

const OF_DOCUMENT: &str =
    "drawn = 1 AND id IN (SELECT memory FROM memory_passages WHERE document = $1)";

#[derive(Debug, Clone)]
pub struct Fact {
    pub entry: MemoryEntry,
    /// The number of the passage that says it.
    pub passage: u32,
    /// A memory that says the same in other words.
    pub repeats: Option<MemoryId>,
    pub contests: Option<MemoryId>,
}

impl Store {
    /// Stores the facts of the passages after number `from` and up to number `to`, unless another
    /// run has been there first. One that is known already strengthens that memory, which keeps its marks.
    pub async fn add_facts(
        &self,
        document: Uuid,
        [from, to]: [u32; 2],
        facts: &[Fact],
        now: Timestamp,
    ) -> Result<Studied, StoreError> {
        let (mut transaction, mut studied) = (self.lock().await?, Studied::default());
        let sql =
            "UPDATE documents SET studied = $3 WHERE id = $1 AND studied = $2 AND state = 'read'";
        let advance =
            query(sql).bind(document.to_string()).bind(i64::from(from)).bind(i64::from(to));
        if advance.execute(&mut *transaction).await?.rows_affected() == 0 {
            return Ok(studied);
        }
        for Fact { entry, passage, repeats, contests } in facts {
            // What somebody has corrected does not come back with the next version of its file.
            let corrected =
                query("SELECT seq FROM memories WHERE superseded_by IS NOT NULL AND content = $1");
            if corrected.bind(&entry.content).fetch_optional(&mut *transaction).await?.is_some() {
                continue;
            }
            let sql = AssertSqlSafe(format!("{SELECT} WHERE id = $1 AND status = 'active'"));
            let repeated = query_as(sql).bind(repeats.map(|id| id.to_string()).unwrap_or_default());
            let known: Option<Memory> = match repeated.fetch_optional(&mut *transaction).await? {
                None => with_content(&mut transaction, &entry.content).await?,
                known => known,
            };
            let id = match known {
                Some(known) => {
                    strengthen(&mut transaction, &known, entry).await?;
                    studied.known += 1;
                    known.id.to_string()
                }
                None => {
                    studied.facts += 1;
                    insert(&mut transaction, entry, true, now).await?.id.to_string()
                }
            };
            let sql = "INSERT INTO memory_passages (memory, document, number) VALUES ($1, $2, $3) \
                       ON CONFLICT DO NOTHING";
            let link = query(sql).bind(&id).bind(document.to_string()).bind(i64::from(*passage));
            link.execute(&mut *transaction).await?;
            if let Some(contested) = contests {
                let sql = "INSERT INTO memory_contests (memory, contested) \
                           SELECT $1, id FROM memories WHERE id = $2 AND id <> $1 ON CONFLICT DO NOTHING";
                let contest = query(sql).bind(&id).bind(contested.to_string());
                studied.contested +=
                    contest.execute(&mut *transaction).await?.rows_affected() as u32;
            }
        }
        transaction.commit().await?;
        Ok(studied)
    }
}

/// After a document was replaced or has come back: a fact is recalled while a current document says it.
pub(crate) async fn settle_facts(database: &mut AnyConnection, document: &str) -> sqlx::Result<()> {
    const IS_SAID: &str = "EXISTS (SELECT 1 FROM memory_passages JOIN documents ON documents.id = document \
                           WHERE memory = memories.id AND state = 'read')";
    for (from, to, not) in [("active", "archived", "NOT"), ("archived", "active", "")] {
        let sql = format!(
            "UPDATE memories SET status = '{to}' WHERE {OF_DOCUMENT} AND status = '{from}' AND {not} {IS_SAID} \
             RETURNING seq"
        );
        let changed: Vec<i64> =
            query_scalar(AssertSqlSafe(sql)).bind(document).fetch_all(&mut *database).await?;
        search::reopen(database, Corpus::Memories, changed).await?;
    }
    Ok(())
}

/// Before a document is deleted. A fact that another document has too stays, without this one's name.
pub(crate) async fn delete_facts(database: &mut AnyConnection, document: &str) -> sqlx::Result<()> {
    let sql = format!(
        "SELECT seq FROM memories WHERE {OF_DOCUMENT} \
         AND NOT EXISTS (SELECT 1 FROM memory_passages WHERE memory = memories.id AND document <> $1)"
    );
    let own: Vec<i64> =
        query_scalar(AssertSqlSafe(sql)).bind(document).fetch_all(&mut *database).await?;
    let sql = format!("DELETE FROM memories WHERE seq IN ({})", numbers(own.iter().copied()));
    query(AssertSqlSafe(sql)).persistent(false).execute(&mut *database).await?;
    search::remove(database, Corpus::Memories, &own).await?;
    let sql = format!("UPDATE memories SET source = 'a document' WHERE {OF_DOCUMENT}");
    query(AssertSqlSafe(sql)).bind(document).execute(&mut *database).await?;
    query("UPDATE documents SET state = 'replaced' WHERE id = $1")
        .bind(document)
        .execute(&mut *database)
        .await?;
    settle_facts(database, document).await
}
