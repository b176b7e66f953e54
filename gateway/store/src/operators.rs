//! The keys that may use the API from other machines, and the invites that enrol them.

use hexis_audit::Event;
use hexis_contract::Operator;
use hexis_protocol::{Fingerprint, Secret, TokenName};
use hexis_text as text;
use jiff::Timestamp;
use sqlx::any::AnyRow;
use sqlx::{AnyExecutor, Row, query};

use crate::audit::actor;
use crate::row::{Columns, Stored, stored};
use crate::{Store, StoreError};

/// Why a key is no operator, for whoever holds it.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum NoOperator {
    #[error(
        "this operator was revoked. For a new key, run `hexis logout`, and log in with a new invite."
    )]
    Revoked,
    #[error("this key is no operator's. On the gateway, run: hexis operator invite NAME")]
    Unknown,
    #[error(
        "that is no operator's invite, or it was used or has expired. On the gateway, run: hexis operator invite NAME"
    )]
    BadInvite,
    #[error(
        "another operator has taken that invite's name. On the gateway, run: hexis operator invite NAME"
    )]
    NameTaken,
    #[error("a node's key is never an operator's")]
    Node,
}

impl Stored for Operator {
    fn from_row(row: &AnyRow) -> sqlx::Result<Self> {
        Ok(Self {
            id: row.parsed("id")?,
            name: row.parsed("name")?,
            enrolled_at: row.time("enrolled_at")?,
            last_seen_at: row.time("last_seen_at")?,
            revoked: row.nullable("revoked_at", Columns::time)?.is_some(),
        })
    }
}

pub(crate) fn audit_event(operator: &Operator, decision: &str) -> Event {
    Event::Operator {
        operator_id: operator.id,
        operator: operator.name.clone(),
        decision: decision.to_owned(),
    }
}

impl Store {
    pub async fn invite_operator(
        &self,
        name: &TokenName,
        expires_at: Timestamp,
    ) -> Result<Secret, StoreError> {
        if self.operators().await?.iter().any(|operator| operator.name == *name) {
            return Err(StoreError::OperatorTaken(name.clone()));
        }
        let secret = Secret::random();
        let sql = "INSERT INTO operator_invites (digest, name, created_by, expires_at) VALUES ($1, $2, $3, $4)";
        let insert = query(sql).bind(secret.digest()).bind(name.to_string()).bind(actor());
        insert.bind(expires_at.as_millisecond()).execute(&self.writer).await?;
        Ok(secret)
    }

    /// The operator whose key this is, or whom `invite` makes of it.
    pub async fn admit_operator(
        &self,
        id: Fingerprint,
        invite: Option<&Secret>,
        now: Timestamp,
    ) -> Result<Result<Operator, NoOperator>, StoreError> {
        match (self.operator(id).await?, invite) {
            (Some(Operator { revoked: true, .. }), _) => Ok(Err(NoOperator::Revoked)),
            (Some(operator), _) => {
                // A full disk must not lock out those who would free it.
                let seen = query("UPDATE operators SET last_seen_at = $2 WHERE id = $1");
                let _ = seen
                    .bind(id.to_string())
                    .bind(now.as_millisecond())
                    .execute(&self.writer)
                    .await;
                Ok(Ok(operator))
            }
            (None, None) => Ok(Err(NoOperator::Unknown)),
            (None, Some(invite)) => self.enrol(id, invite, now).await,
        }
    }

    pub async fn operator(&self, id: Fingerprint) -> Result<Option<Operator>, StoreError> {
        Ok(get(&self.reader, id).await?)
    }

    /// Those that are not revoked, oldest first.
    pub async fn operators(&self) -> Result<Vec<Operator>, StoreError> {
        let sql = "SELECT * FROM operators WHERE revoked_at IS NULL ORDER BY enrolled_at, id";
        Ok(query(sql).try_map(stored).fetch_all(&self.reader).await?)
    }

    /// Bars its key for good, and voids the invites that it made and those for its name.
    pub async fn revoke_operator(
        &self,
        name: &TokenName,
        now: Timestamp,
    ) -> Result<(), StoreError> {
        let mut transaction = self.exclusive().await?;
        let unspent = query("DELETE FROM operator_invites WHERE name = $1").bind(name.to_string());
        let was_invited = unspent.execute(&mut *transaction).await?.rows_affected() > 0;
        let sql = "UPDATE operators SET revoked_at = $2 WHERE name = $1 AND revoked_at IS NULL RETURNING *";
        let revoke = query(sql).bind(name.to_string()).bind(now.as_millisecond());
        let revoked: Option<Operator> =
            revoke.try_map(stored).fetch_all(&mut *transaction).await?.pop();
        if let Some(operator) = revoked {
            for void in [
                "DELETE FROM operator_invites WHERE created_by = $1",
                "DELETE FROM invites WHERE created_by = $1",
            ] {
                query(void).bind(operator.actor()).execute(&mut *transaction).await?;
            }
            transaction.log(audit_event(&operator, "revoked"), now).await?;
        } else if !was_invited {
            return Err(StoreError::NoOperator(text::quote(name.as_str())));
        }
        Ok(transaction.commit().await?)
    }

    async fn enrol(
        &self,
        id: Fingerprint,
        invite: &Secret,
        now: Timestamp,
    ) -> Result<Result<Operator, NoOperator>, StoreError> {
        let _turn = self.strangers.lock().await;
        let mut transaction = self.exclusive().await?;
        let sql =
            "SELECT 1 FROM nodes WHERE id = $1 UNION SELECT 1 FROM pairings WHERE node_id = $1";
        if query(sql).bind(id.to_string()).fetch_optional(&mut *transaction).await?.is_some() {
            return Ok(Err(NoOperator::Node));
        }
        let sql = "DELETE FROM operator_invites WHERE digest = $1 AND expires_at > $2 RETURNING *";
        let spend = query(sql).bind(invite.digest()).bind(now.as_millisecond());
        let Some(terms) = spend.fetch_all(&mut *transaction).await?.pop() else {
            return Ok(Err(NoOperator::BadInvite));
        };
        let sql = "INSERT INTO operators (id, name, enrolled_at, last_seen_at) VALUES ($1, $2, $3, $3) \
                   ON CONFLICT DO NOTHING RETURNING *";
        let insert = query(sql).bind(id.to_string()).bind(terms.try_get::<String, _>("name")?);
        let Some(operator): Option<Operator> = insert
            .bind(now.as_millisecond())
            .try_map(stored)
            .fetch_all(&mut *transaction)
            .await?
            .pop()
        else {
            return Ok(Err(NoOperator::NameTaken));
        };
        transaction
            .log_by(audit_event(&operator, "enrolled"), terms.try_get("created_by")?, now)
            .await?;
        transaction.commit().await?;
        Ok(Ok(operator))
    }
}

pub(crate) async fn get(
    database: impl AnyExecutor<'_>,
    id: Fingerprint,
) -> sqlx::Result<Option<Operator>> {
    query("SELECT * FROM operators WHERE id = $1")
        .bind(id.to_string())
        .try_map(stored)
        .fetch_optional(database)
        .await
}
