//! The memories' vectors, as a log of changes. Every write to it is exclusive, so changes commit
//! in the order of their numbers and a reader that goes on from its last one misses none.

use hexis_contract::MemoryKind;
use sqlx::any::AnyRow;
use sqlx::{AnyConnection, AssertSqlSafe, FromRow, Row, query, query_as};

use super::{COLUMNS, Memory};
use crate::row::Columns;
use crate::{Store, StoreError};

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct VectorChange {
    pub change: i64,
    pub memory: i64,
    /// `None` when the memory was forgotten.
    pub vector: Option<(MemoryKind, Vec<u8>)>,
}

impl FromRow<'_, AnyRow> for VectorChange {
    fn from_row(row: &AnyRow) -> sqlx::Result<Self> {
        let kind = row.nullable("kind", AnyRow::parsed)?;
        let bytes = row.nullable("vector", |row, column| row.try_get(column))?;
        let (change, memory) = (row.try_get("change")?, row.try_get("memory")?);
        Ok(Self { change, memory, vector: kind.zip(bytes) })
    }
}

impl Store {
    /// Up to `limit` changes, in order.
    pub async fn vector_changes(
        &self,
        after: i64,
        limit: u32,
    ) -> Result<Vec<VectorChange>, StoreError> {
        let sql = "SELECT * FROM memory_vectors WHERE change > $1 ORDER BY change LIMIT $2";
        Ok(query_as(sql).bind(after).bind(i64::from(limit)).fetch_all(&self.reader).await?)
    }

    /// Up to `limit` memories that have no vector, newest first.
    pub async fn unembedded_memories(&self, limit: u32) -> Result<Vec<Memory>, StoreError> {
        let sql =
            format!("SELECT {COLUMNS} FROM memories WHERE embedded = 0 ORDER BY seq DESC LIMIT $1");
        Ok(query_as(AssertSqlSafe(sql)).bind(i64::from(limit)).fetch_all(&self.reader).await?)
    }

    /// Passes over a memory that was forgotten or given a vector in the meantime.
    pub async fn embed_memories(&self, vectors: &[(i64, Vec<u8>)]) -> Result<(), StoreError> {
        let mut transaction = self.exclusive().await?;
        for (seq, vector) in vectors {
            let mark = query("UPDATE memories SET embedded = 1 WHERE seq = $1 AND embedded = 0");
            if mark.bind(seq).execute(&mut *transaction).await?.rows_affected() == 1 {
                add(&mut transaction, *seq, vector).await?;
            }
        }
        Ok(transaction.commit().await?)
    }
}

pub(super) async fn add(
    connection: &mut AnyConnection,
    seq: i64,
    vector: &[u8],
) -> sqlx::Result<()> {
    let sql = "INSERT INTO memory_vectors (memory, kind, vector) \
               SELECT seq, kind, $2 FROM memories WHERE seq = $1";
    query(sql).bind(seq).bind(vector).execute(connection).await.map(drop)
}

pub(super) async fn remove(connection: &mut AnyConnection, seq: i64) -> sqlx::Result<()> {
    for sql in [
        "DELETE FROM memory_vectors WHERE memory = $1",
        "INSERT INTO memory_vectors (memory) VALUES ($1)",
    ] {
        query(sql).bind(seq).execute(&mut *connection).await?;
    }
    Ok(())
}
