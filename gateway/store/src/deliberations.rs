//! The council's runs.

use hexis_contract::Deliberation;
use sqlx::any::AnyRow;
use sqlx::query;

use crate::row::{Columns, id_range, json, only_match};
use crate::{Store, StoreError};

impl Store {
    pub async fn add_deliberation(&self, run: &Deliberation) -> Result<(), StoreError> {
        query("INSERT INTO deliberations (id, conversation_id, body) VALUES ($1, $2, $3)")
            .bind(run.id.to_string())
            .bind(run.conversation.map(String::from))
            .bind(json(run)?)
            .execute(&self.writer)
            .await?;
        Ok(())
    }

    /// Up to `limit` after the first `skip`, the latest first.
    pub async fn deliberations(
        &self,
        skip: u32,
        limit: u32,
    ) -> Result<Vec<Deliberation>, StoreError> {
        let sql = "SELECT body FROM deliberations ORDER BY seq DESC LIMIT $1 OFFSET $2";
        let page = query(sql).bind(i64::from(limit)).bind(i64::from(skip));
        Ok(page.try_map(|row: AnyRow| row.json("body")).fetch_all(&self.reader).await?)
    }

    /// The one whose id begins with `asked`.
    pub async fn find_deliberation(&self, asked: &str) -> Result<Deliberation, StoreError> {
        let (first, last) = id_range(asked.trim()).unwrap_or_default();
        let sql = "SELECT body FROM deliberations WHERE id >= $1 AND id < $2 LIMIT 5";
        let found = query(sql).bind(first).bind(last).try_map(|row: AnyRow| row.json("body"));
        let found = found.fetch_all(&self.reader).await?;
        only_match(asked, found, |it: &Deliberation| it.id, StoreError::NoDeliberation)
    }

    /// With what tools have quoted of it.
    pub async fn delete_deliberation(&self, run: &Deliberation) -> Result<(), StoreError> {
        let quotes = self.find_quotes(vec![run.source()]).await?;
        let mut transaction = self.exclusive().await?;
        quotes.erase(&mut transaction).await?;
        let delete = query("DELETE FROM deliberations WHERE id = $1").bind(run.id.to_string());
        delete.execute(&mut *transaction).await?;
        self.note_deletion(&mut transaction).await?;
        Ok(transaction.commit().await?)
    }
}
