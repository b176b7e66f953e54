//! Jobs' inputs and artifacts, where several gateways must find them. Only PostgreSQL has these.

use hexis_protocol::JobId;
use jiff::Timestamp;
use sqlx::any::AnyRow;
use sqlx::{AnyExecutor, query, query_scalar};
use tokio::io::{AsyncRead, AsyncReadExt};

use crate::row::Columns;
use crate::{Store, StoreError};

const PIECE: u64 = 1 << 20;

#[derive(Debug, Clone, Copy)]
pub enum JobFile {
    Input(JobId),
    Artifact(JobId),
}

impl JobFile {
    fn key(self) -> (String, &'static str) {
        match self {
            Self::Input(job) => (job.to_string(), "input"),
            Self::Artifact(job) => (job.to_string(), "artifact"),
        }
    }
}

impl Store {
    /// Replaces the file, whole or not at all.
    pub async fn put_job_file(
        &self,
        file: JobFile,
        mut source: impl AsyncRead + Unpin,
        now: Timestamp,
    ) -> Result<(), StoreError> {
        let ((job, role), mut transaction) = (file.key(), self.writer.begin().await?);
        remove(&mut *transaction, file).await?;
        for place in 0_i64.. {
            let mut piece = Vec::new();
            let length = (&mut source).take(PIECE).read_to_end(&mut piece).await?;
            let sql = "INSERT INTO job_files (job_id, role, place, created_at, bytes) VALUES ($1, $2, $3, $4, $5)";
            let insert = query(sql).bind(&job).bind(role).bind(place).bind(now.as_millisecond());
            insert.bind(piece).execute(&mut *transaction).await?;
            if (length as u64) < PIECE {
                break;
            }
        }
        Ok(transaction.commit().await?)
    }

    /// The piece with this number, and whether it is the last.
    pub async fn job_file_piece(
        &self,
        file: JobFile,
        place: i64,
    ) -> Result<Option<(Vec<u8>, bool)>, StoreError> {
        let (job, role) = file.key();
        let sql = "SELECT bytes FROM job_files WHERE job_id = $1 AND role = $2 AND place = $3";
        let found = query_scalar::<_, Vec<u8>>(sql).bind(job).bind(role).bind(place);
        Ok(found.fetch_optional(&self.reader).await?.map(|piece| {
            let is_last = (piece.len() as u64) < PIECE;
            (piece, is_last)
        }))
    }

    pub async fn remove_job_file(&self, file: JobFile) -> Result<(), StoreError> {
        Ok(remove(&self.writer, file).await?)
    }

    /// Each file, with when it was stored.
    pub async fn job_files(&self) -> Result<Vec<(JobFile, Timestamp)>, StoreError> {
        let read = |row: AnyRow| {
            let is_input = row.parsed::<String>("role")? == "input";
            let file = if is_input { JobFile::Input } else { JobFile::Artifact };
            Ok((file(row.parsed("job_id")?), row.time("created_at")?))
        };
        let all = query("SELECT job_id, role, created_at FROM job_files WHERE place = 0");
        Ok(all.try_map(read).fetch_all(&self.reader).await?)
    }
}

pub(crate) async fn remove(database: impl AnyExecutor<'_>, file: JobFile) -> sqlx::Result<()> {
    let ((job, role), sql) = (file.key(), "DELETE FROM job_files WHERE job_id = $1 AND role = $2");
    query(sql).bind(job).bind(role).execute(database).await.map(drop)
}
