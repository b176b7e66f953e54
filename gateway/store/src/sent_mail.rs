//! Which mails have gone out, so that none goes twice.

use jiff::{SignedDuration, Timestamp};
use sqlx::any::AnyRow;
use sqlx::{AnyExecutor, query};
use uuid::Uuid;

use crate::row::Columns;
use crate::{Store, StoreError};

/// How long a mail is not repeated in its conversation, or anywhere while it is in doubt.
const REMEMBERED: SignedDuration = SignedDuration::from_hours(30 * 24);
/// Elsewhere. It is under a day, so that a daily mail may say the same each time.
const RECENT: SignedDuration = SignedDuration::from_hours(12);

pub struct MailClaim {
    pub call: Uuid,
    pub digest: String,
    pub conversation: Option<Uuid>,
    pub now: Timestamp,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct SentMail {
    pub at: Timestamp,
    pub is_sure: bool,
}

impl Store {
    /// The last time that the same mail went out, if that still counts.
    pub async fn sent_mail(&self, claim: &MailClaim) -> Result<Option<SentMail>, StoreError> {
        Ok(earlier(&self.reader, claim).await?)
    }

    /// Notes that the mail is about to go, unless it has gone before and is not to go `again`.
    pub async fn claim_mail(
        &self,
        claim: &MailClaim,
        again: bool,
    ) -> Result<Option<SentMail>, StoreError> {
        let mut transaction = self.lock().await?;
        if let Some(sent) = earlier(&mut *transaction, claim).await?.filter(|_| !again) {
            return Ok(Some(sent));
        }
        let forget = query("DELETE FROM sent_mail WHERE created_at < $1");
        forget.bind((claim.now - REMEMBERED).as_millisecond()).execute(&mut *transaction).await?;
        query("INSERT INTO sent_mail (id, digest, conversation, is_sure, created_at) VALUES ($1, $2, $3, 0, $4)")
            .bind(claim.call.to_string())
            .bind(&claim.digest)
            .bind(claim.conversation.map(|id| id.to_string()))
            .bind(claim.now.as_millisecond())
            .execute(&mut *transaction)
            .await?;
        transaction.commit().await?;
        Ok(None)
    }

    /// For a mail that its server has taken, or has refused.
    pub async fn settle_mail(&self, call: Uuid, is_sent: bool) -> Result<(), StoreError> {
        let sql = match is_sent {
            true => "UPDATE sent_mail SET is_sure = 1 WHERE id = $1",
            false => "DELETE FROM sent_mail WHERE id = $1",
        };
        Ok(query(sql).bind(call.to_string()).execute(&self.writer).await.map(drop)?)
    }
}

async fn earlier(
    database: impl AnyExecutor<'_>,
    claim: &MailClaim,
) -> sqlx::Result<Option<SentMail>> {
    let sql = "SELECT created_at, is_sure FROM sent_mail WHERE digest = $1 AND created_at > $2 \
               AND (is_sure = 0 OR conversation = $3 OR created_at > $4) ORDER BY created_at DESC LIMIT 1";
    query(sql)
        .bind(claim.digest.clone())
        .bind((claim.now - REMEMBERED).as_millisecond())
        .bind(claim.conversation.map(|id| id.to_string()).unwrap_or_default())
        .bind((claim.now - RECENT).as_millisecond())
        .try_map(|row: AnyRow| {
            Ok(SentMail { at: row.time("created_at")?, is_sure: row.flag("is_sure")? })
        })
        .fetch_optional(database)
        .await
}
