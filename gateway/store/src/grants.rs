//! Standing grants.

use hexis_audit::Event;
use hexis_policy::gate::Grant;
use jiff::Timestamp;
use sqlx::any::AnyRow;
use sqlx::{FromRow, Row, query, query_as};
use uuid::Uuid;

use crate::audit::Exclusive;
use crate::row::{Columns, id_range, json, only_match};
use crate::{Store, StoreError, revocations};

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct StoredGrant {
    pub id: Uuid,
    pub grant: Grant,
    pub created_by: String,
    pub created_at: Timestamp,
}

impl FromRow<'_, AnyRow> for StoredGrant {
    fn from_row(row: &AnyRow) -> sqlx::Result<Self> {
        let grant = Grant {
            tool: row.try_get("tool")?,
            target: row.nullable("target", Columns::json)?,
            definition: row.try_get("definition")?,
            destination: row.nullable("destination", Columns::json)?,
            contexts: row.json("contexts")?,
            expires_at: row.time("expires_at")?,
        };
        let (created_by, created_at) = (row.try_get("created_by")?, row.time("created_at")?);
        Ok(Self { id: row.parsed("id")?, grant, created_by, created_at })
    }
}

impl Store {
    /// Returns it as it will be read from now on.
    pub async fn add_grant(&self, stored: &StoredGrant) -> Result<StoredGrant, StoreError> {
        let StoredGrant { id, grant, created_by, created_at } = stored;
        let sql = "INSERT INTO grants (id, tool, target, contexts, created_by, created_at, expires_at, \
                   definition, destination) VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9) RETURNING *";
        let mut transaction = self.exclusive().await?;
        let added = query_as(sql)
            .bind(id.to_string())
            .bind(&grant.tool)
            .bind(grant.target.as_ref().map(json).transpose()?)
            .bind(json(&grant.contexts)?)
            .bind(created_by)
            .bind(created_at.as_millisecond())
            .bind(grant.expires_at.as_millisecond())
            .bind(grant.definition.clone())
            .bind(grant.destination.as_ref().map(json).transpose()?)
            .fetch_one(&mut *transaction)
            .await?;
        let Grant { tool, target, definition, destination, contexts, expires_at } = grant.clone();
        let (grant_id, created_by) = (*id, created_by.clone());
        let event = Event::Grant {
            grant_id,
            tool,
            target,
            definition,
            destination,
            contexts,
            expires_at,
            created_by,
        };
        transaction.log(event, *created_at).await?;
        transaction.commit().await?;
        Ok(added)
    }

    /// The grants that have not expired, oldest first.
    pub async fn grants(&self, now: Timestamp) -> Result<Vec<StoredGrant>, StoreError> {
        let sql = "SELECT * FROM grants WHERE expires_at > $1 ORDER BY created_at, id";
        Ok(query_as(sql).bind(now.as_millisecond()).fetch_all(&self.reader).await?)
    }

    /// Removes the grant whose id begins with `asked`.
    pub async fn revoke_grant(&self, asked: &str, now: Timestamp) -> Result<(), StoreError> {
        let (first, last) = id_range(asked.trim()).unwrap_or_default();
        let sql = "SELECT * FROM grants WHERE id >= $1 AND id < $2 ORDER BY id LIMIT 5";
        let mut transaction = self.exclusive().await?;
        let found = query_as(sql).bind(first).bind(last).fetch_all(&mut *transaction).await?;
        let found = only_match(asked, found, |grant: &StoredGrant| grant.id, StoreError::NoGrant)?;
        revoke(&mut transaction, found, now).await?;
        Ok(transaction.commit().await?)
    }
}

pub(crate) async fn revoke(
    transaction: &mut Exclusive<'_>,
    StoredGrant { id, grant: Grant { tool, target, .. }, .. }: StoredGrant,
    now: Timestamp,
) -> sqlx::Result<()> {
    query("DELETE FROM grants WHERE id = $1")
        .bind(id.to_string())
        .execute(&mut **transaction)
        .await?;
    revocations::note(transaction, &id.to_string()).await?;
    transaction.log(Event::GrantRevocation { grant_id: id, tool, target }, now).await
}
