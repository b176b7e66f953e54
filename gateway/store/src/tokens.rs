//! Named API tokens. Only their digests are stored.

use hexis_contract::Token;
use hexis_protocol::{Secret, TokenName};
use sqlx::any::AnyRow;
use sqlx::{query, query_scalar};

use crate::error::or_taken;
use crate::row::{Columns, Stored, json, stored};
use crate::{Store, StoreError, revocations};

impl Stored for Token {
    fn from_row(row: &AnyRow) -> sqlx::Result<Self> {
        let created_at = row.time("created_at")?;
        Ok(Self { name: row.parsed("name")?, scopes: row.json("scopes")?, created_at })
    }
}

impl Store {
    pub async fn create_token(&self, token: &Token) -> Result<Secret, StoreError> {
        let secret = Secret::random();
        query("INSERT INTO tokens (name, digest, scopes, created_at) VALUES ($1, $2, $3, $4)")
            .bind(token.name.to_string())
            .bind(secret.digest())
            .bind(json(&token.scopes)?)
            .bind(token.created_at.as_millisecond())
            .execute(&self.writer)
            .await
            .map_err(|error| or_taken(error, || StoreError::TokenTaken(token.name.clone())))?;
        Ok(secret)
    }

    pub async fn tokens(&self) -> Result<Vec<Token>, StoreError> {
        let sql = "SELECT * FROM tokens ORDER BY created_at, name";
        Ok(query(sql).try_map(stored).fetch_all(&self.reader).await?)
    }

    pub async fn token_for(&self, secret: &Secret) -> Result<Option<Token>, StoreError> {
        let digest = secret.digest();
        let found = query("SELECT * FROM tokens WHERE digest = $1").bind(digest.clone());
        match self
            .recent
            .get("tokens", &digest, found.try_map(stored).fetch_one(&self.reader))
            .await
        {
            Err(sqlx::Error::RowNotFound) => Ok(None),
            found => Ok(Some(found?)),
        }
    }

    pub async fn revoke_token(&self, name: &TokenName) -> Result<(), StoreError> {
        let mut transaction = self.exclusive().await?;
        let delete =
            query_scalar::<_, String>("DELETE FROM tokens WHERE name = $1 RETURNING digest");
        let digest = delete.bind(name.to_string()).fetch_all(&mut *transaction).await?.pop();
        let digest = digest.ok_or_else(|| StoreError::NoToken(name.clone()))?;
        revocations::note(&mut transaction, &digest).await?;
        Ok(transaction.commit().await?)
    }
}
