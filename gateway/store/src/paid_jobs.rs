//! Work that a service has been paid for, so that a retry does not pay again.

use jiff::{SignedDuration, Timestamp};
use sqlx::any::AnyRow;
use sqlx::{Row, query};
use uuid::Uuid;

use crate::row::{Columns, Stored, storable, stored};
use crate::{Store, StoreError};

/// How long the same request counts as a retry.
const RETRIED_WITHIN: SignedDuration = SignedDuration::from_hours(24);
const KEPT_FOR: SignedDuration = SignedDuration::from_hours(30 * 24);

/// With neither a task nor a file, it is under way, or nobody knows whether it was begun.
pub struct PaidJob {
    pub id: Uuid,
    /// The service's id for it.
    pub task: Option<String>,
    /// In the workspace.
    pub file: Option<String>,
}

impl Stored for PaidJob {
    fn from_row(row: &AnyRow) -> sqlx::Result<Self> {
        Ok(Self { id: row.parsed("id")?, task: row.try_get("task")?, file: row.try_get("file")? })
    }
}

impl Store {
    /// Notes that the job `id` is about to begin, or returns the earlier one that it would repeat.
    pub async fn claim_paid_job(
        &self,
        id: Uuid,
        digest: &str,
        again: bool,
        now: Timestamp,
    ) -> Result<Option<PaidJob>, StoreError> {
        let mut transaction = self.lock().await?;
        let sql = "SELECT * FROM paid_jobs WHERE digest = $1 AND created_at > $2 \
                   ORDER BY created_at DESC LIMIT 1";
        let earlier = query(sql).bind(digest).bind((now - RETRIED_WITHIN).as_millisecond());
        let earlier = earlier.try_map(stored).fetch_optional(&mut *transaction).await?;
        if earlier.is_some() && !again {
            return Ok(earlier);
        }
        let forget = query("DELETE FROM paid_jobs WHERE created_at < $1");
        forget.bind((now - KEPT_FOR).as_millisecond()).execute(&mut *transaction).await?;
        query("INSERT INTO paid_jobs (id, digest, created_at) VALUES ($1, $2, $3)")
            .bind(id.to_string())
            .bind(digest)
            .bind(now.as_millisecond())
            .execute(&mut *transaction)
            .await?;
        transaction.commit().await?;
        Ok(None)
    }

    pub async fn paid_job(&self, id: Uuid) -> Result<Option<PaidJob>, StoreError> {
        let found = query("SELECT * FROM paid_jobs WHERE id = $1").bind(id.to_string());
        Ok(found.try_map(stored).fetch_optional(&self.reader).await?)
    }

    pub async fn update_paid_job(&self, job: &PaidJob) -> Result<(), StoreError> {
        query("UPDATE paid_jobs SET task = $2, file = $3 WHERE id = $1")
            .bind(job.id.to_string())
            .bind(job.task.as_deref().map(storable))
            .bind(job.file.clone())
            .execute(&self.writer)
            .await?;
        Ok(())
    }

    /// For one that is known to have come to nothing.
    pub async fn release_paid_job(&self, id: Uuid) -> Result<(), StoreError> {
        let delete = query("DELETE FROM paid_jobs WHERE id = $1").bind(id.to_string());
        Ok(delete.execute(&self.writer).await.map(drop)?)
    }
}
