//! Standing grants.

use hexis_audit::Event;
use hexis_policy::gate::Grant;
use hexis_protocol::Tag;
use jiff::Timestamp;
use sqlx::any::AnyRow;
use sqlx::{FromRow, Row, query, query_as};
use uuid::Uuid;

use crate::audit::Exclusive;
use crate::row::{Columns, each_or_none, id_range, json, list, only_match};
use crate::{Store, StoreError, revocations};

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct StoredGrant {
    pub id: Uuid,
    pub grant: Grant,
    /// What its nodes were chosen by. Only its targets say what it covers.
    pub tag: Option<Tag>,
    pub created_by: String,
    pub created_at: Timestamp,
}

impl FromRow<'_, AnyRow> for StoredGrant {
    fn from_row(row: &AnyRow) -> sqlx::Result<Self> {
        let grant = Grant {
            tool: row.try_get("tool")?,
            targets: row.list("targets")?,
            definition: row.try_get("definition")?,
            destination: row.nullable("destination", Columns::json)?,
            contexts: row.json("contexts")?,
            expires_at: row.time("expires_at")?,
        };
        let (created_by, created_at) = (row.try_get("created_by")?, row.time("created_at")?);
        let tag = row.nullable("tag", Columns::parsed)?;
        Ok(Self { id: row.parsed("id")?, grant, tag, created_by, created_at })
    }
}

impl Store {
    /// Returns it as it will be read from now on.
    pub async fn add_grant(&self, stored: &StoredGrant) -> Result<StoredGrant, StoreError> {
        let StoredGrant { id, grant, tag, created_by, created_at } = stored;
        let sql = "INSERT INTO grants (id, tool, targets, contexts, created_by, created_at, expires_at, \
                   definition, destination, tag) VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10) RETURNING *";
        let mut transaction = self.exclusive().await?;
        let added = query_as(sql)
            .bind(id.to_string())
            .bind(&grant.tool)
            .bind(list(&grant.targets)?)
            .bind(json(&grant.contexts)?)
            .bind(created_by)
            .bind(created_at.as_millisecond())
            .bind(grant.expires_at.as_millisecond())
            .bind(grant.definition.clone())
            .bind(grant.destination.as_ref().map(json).transpose()?)
            .bind(tag.as_ref().map(ToString::to_string))
            .fetch_one(&mut *transaction)
            .await?;
        for target in each_or_none(&grant.targets) {
            let event = Event::Grant {
                grant_id: *id,
                tool: grant.tool.clone(),
                target: target.cloned(),
                definition: grant.definition.clone(),
                destination: grant.destination.clone(),
                contexts: grant.contexts.clone(),
                expires_at: grant.expires_at,
                created_by: created_by.clone(),
            };
            transaction.log(event, *created_at).await?;
        }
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
    StoredGrant { id, grant: Grant { tool, targets, .. }, .. }: StoredGrant,
    now: Timestamp,
) -> sqlx::Result<()> {
    query("DELETE FROM grants WHERE id = $1")
        .bind(id.to_string())
        .execute(&mut **transaction)
        .await?;
    revocations::note(transaction, &id.to_string()).await?;
    for target in each_or_none(&targets) {
        let (tool, target) = (tool.clone(), target.cloned());
        transaction.log(Event::GrantRevocation { grant_id: id, tool, target }, now).await?;
    }
    Ok(())
}
