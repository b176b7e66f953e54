//! The files that gateways on one database keep alike. Only PostgreSQL has these, and only sealed.

use sqlx::{query, query_as};

use crate::{Store, StoreError};

impl Store {
    /// Each one's name, version and sealed contents.
    pub async fn shared_files(&self) -> Result<Vec<(String, i64, Vec<u8>)>, StoreError> {
        Ok(query_as("SELECT name, version, sealed FROM shared_files")
            .fetch_all(&self.reader)
            .await?)
    }

    /// Replaces the version `earlier`, which is 0 for none, and says whether that was still the one.
    pub async fn share_file(
        &self,
        name: &str,
        earlier: i64,
        version: i64,
        sealed: Vec<u8>,
    ) -> Result<bool, StoreError> {
        let sql = "INSERT INTO shared_files (name, version, sealed) VALUES ($1, $2, $3) ON CONFLICT (name) \
                   DO UPDATE SET version = $2, sealed = $3 WHERE shared_files.version = $4";
        let upsert = query(sql).bind(name).bind(version).bind(sealed).bind(earlier);
        Ok(upsert.execute(&self.writer).await?.rows_affected() == 1)
    }
}
