//! Work that only one of a database's gateways may do at a time.

use jiff::Timestamp;
use sqlx::query;

use crate::{Store, StoreError};

impl Store {
    /// Says whether it was free. It is then taken until `until`, or until it is ended.
    pub async fn take_lease(
        &self,
        name: &str,
        now: Timestamp,
        until: Timestamp,
    ) -> Result<bool, StoreError> {
        let sql = "INSERT INTO leases (name, expires_at) VALUES ($1, $2) ON CONFLICT (name) \
                   DO UPDATE SET expires_at = $2 WHERE leases.expires_at <= $3";
        let take = query(sql).bind(name).bind(until.as_millisecond()).bind(now.as_millisecond());
        Ok(take.execute(&self.writer).await?.rows_affected() == 1)
    }

    pub async fn end_lease(&self, name: &str) -> Result<(), StoreError> {
        Ok(query("DELETE FROM leases WHERE name = $1")
            .bind(name)
            .execute(&self.writer)
            .await
            .map(drop)?)
    }
}
