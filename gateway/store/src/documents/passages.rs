//! Reading a document's passages.

use hexis_contract::Passage;
use sqlx::any::AnyRow;
use sqlx::{AssertSqlSafe, Row, query};
use uuid::Uuid;

use crate::row::{Columns, Stored, numbers, stored};
use crate::{Store, StoreError};

/// Where a passage stands in its document's text.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Extent {
    pub number: u32,
    /// In characters.
    pub start: u32,
    pub length: u32,
    /// Its page or slide, or 0.
    pub page: u32,
}

impl Stored for Passage {
    fn from_row(row: &AnyRow) -> sqlx::Result<Self> {
        Ok(Self {
            number: row.count("number")?,
            offset: row.count("start")?,
            locator: row.json("locator")?,
            text: row.try_get("text")?,
        })
    }
}

impl Store {
    /// Those of all its passages, in order. It reads none of their text.
    pub async fn extents(&self, document: Uuid) -> Result<Vec<Extent>, StoreError> {
        let sql =
            "SELECT number, start, length, page FROM passages WHERE document = $1 ORDER BY number";
        let read = |row: AnyRow| {
            let [number, start, length, page] =
                ["number", "start", "length", "page"].map(|it| row.count(it));
            Ok(Extent { number: number?, start: start?, length: length?, page: page? })
        };
        Ok(query(sql).bind(document.to_string()).try_map(read).fetch_all(&self.reader).await?)
    }

    /// Those from the number `first` to `last`, in order.
    pub async fn passages(
        &self,
        document: Uuid,
        [first, last]: [u32; 2],
    ) -> Result<Vec<Passage>, StoreError> {
        let sql = "SELECT * FROM passages WHERE document = $1 AND number BETWEEN $2 AND $3 ORDER BY number";
        let found =
            query(sql).bind(document.to_string()).bind(i64::from(first)).bind(i64::from(last));
        Ok(found.try_map(stored).fetch_all(&self.reader).await?)
    }

    /// By their numbers in the index. Each comes with that number and its document.
    pub async fn passages_numbered(
        &self,
        seqs: &[i64],
    ) -> Result<Vec<(i64, super::StoredDocument, Passage)>, StoreError> {
        let sql = format!(
            "SELECT documents.*, passages.seq AS item, number, start, locator, text FROM passages \
             CROSS JOIN documents WHERE id = document AND state = 'read' AND passages.seq IN ({})",
            numbers(seqs.iter().copied())
        );
        let read =
            |row: AnyRow| Ok((row.try_get("item")?, sqlx::FromRow::from_row(&row)?, stored(row)?));
        Ok(query(AssertSqlSafe(sql))
            .persistent(false)
            .try_map(read)
            .fetch_all(&self.reader)
            .await?)
    }
}
