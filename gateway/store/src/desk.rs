//! The desk. An item only points to passages, so taking it off loses nothing.

use std::time::Duration;

use hexis_contract::DeskItem;
use jiff::Timestamp;
use sqlx::any::AnyRow;
use sqlx::{Row, query};
use uuid::Uuid;

use crate::row::{Columns, storable};
use crate::{Store, StoreError};

/// An item that is not pinned leaves the desk after this long without use.
const IDLE: Duration = Duration::from_hours(30 * 24);

impl Store {
    /// The latest used first. Each comes with the numbers of its first and last passage in the index.
    pub async fn desk(&self, now: Timestamp) -> Result<Vec<(DeskItem, (i64, i64))>, StoreError> {
        let sql = "SELECT desk.*, path, documents.first - 1 AS base FROM desk JOIN documents ON documents.id = document \
                   WHERE pinned = 1 OR used_at > $1 ORDER BY used_at DESC, desk.id";
        let read = |row: AnyRow| {
            let (first, last, base) =
                (row.count("first")?, row.count("last")?, row.try_get::<i64, _>("base")?);
            let item = DeskItem {
                id: row.parsed("id")?,
                document: row.parsed("document")?,
                path: row.try_get("path")?,
                part: row.try_get("part")?,
                passages: [first, last],
                reason: row.nullable("reason", AnyRow::parsed)?,
                pinned: row.flag("pinned")?,
                used_at: row.time("used_at")?,
            };
            Ok((item, (base + i64::from(first), base + i64::from(last))))
        };
        Ok(query(sql)
            .bind((now - IDLE).as_millisecond())
            .try_map(read)
            .fetch_all(&self.reader)
            .await?)
    }

    /// The item whose id begins with `asked`.
    pub async fn find_desk_item(
        &self,
        asked: &str,
        now: Timestamp,
    ) -> Result<DeskItem, StoreError> {
        let (first, last) = crate::row::id_range(asked.trim()).unwrap_or_default();
        let items = self.desk(now).await?.into_iter().map(|(item, _)| item);
        let found = items.filter(|item| (&first..&last).contains(&&item.id.to_string())).collect();
        crate::row::only_match(asked, found, |item: &DeskItem| item.id, StoreError::NoDeskItem)
    }

    /// The same passages again keep their item, which stays pinned if it was. Returns the item's id.
    pub async fn put_on_desk(&self, item: &DeskItem) -> Result<Uuid, StoreError> {
        let sql = "INSERT INTO desk (id, document, first, last, part, reason, pinned, used_at) \
                   VALUES ($1, $2, $3, $4, $5, $6, $7, $8) ON CONFLICT (document, first, last) DO UPDATE \
                   SET reason = COALESCE($6, desk.reason), pinned = desk.pinned | $7, used_at = $8 RETURNING id";
        let [first, last] = item.passages.map(i64::from);
        let put = query(sql)
            .bind(item.id.to_string())
            .bind(item.document.to_string())
            .bind(first)
            .bind(last);
        let put = put.bind(&item.part).bind(item.reason.as_deref().map(storable));
        let put = put.bind(i64::from(item.pinned)).bind(item.used_at.as_millisecond());
        let ids = put.try_map(|row: AnyRow| row.parsed("id")).fetch_all(&self.writer).await?;
        Ok(ids.first().copied().unwrap_or(item.id))
    }

    /// Stores whether it is pinned, and when it was used.
    pub async fn update_desk_item(&self, item: &DeskItem) -> Result<(), StoreError> {
        let update = query("UPDATE desk SET pinned = $2, used_at = $3 WHERE id = $1")
            .bind(item.id.to_string());
        let update = update.bind(i64::from(item.pinned)).bind(item.used_at.as_millisecond());
        Ok(update.execute(&self.writer).await.map(drop)?)
    }

    pub async fn take_off_desk(&self, items: &[DeskItem]) -> Result<(), StoreError> {
        let mut transaction = self.writer.begin().await?;
        for item in items {
            let delete = query("DELETE FROM desk WHERE id = $1").bind(item.id.to_string());
            delete.execute(&mut *transaction).await?;
        }
        Ok(transaction.commit().await?)
    }
}
