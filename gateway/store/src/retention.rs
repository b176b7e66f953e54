//! What keeps a wrong clock from having new records pruned.

use jiff::Timestamp;
use sqlx::{AssertSqlSafe, query_scalar};

use crate::{Store, StoreError};

impl Store {
    /// The `seq` in `table` from which on nothing is older than `cutoff`, whatever time it bears. A
    /// gateway whose clock is behind writes such times, and another gateway would prune by them.
    /// Rows from the future, which a clock that was ahead has left among old ones, do not count.
    pub(crate) async fn first_young(
        &self,
        table: &'static str,
        cutoff: Timestamp,
        now: Timestamp,
    ) -> Result<i64, StoreError> {
        let sql = format!(
            "SELECT seq FROM {table} WHERE created_at BETWEEN $1 AND $2 ORDER BY created_at LIMIT 1"
        );
        let oldest = query_scalar(AssertSqlSafe(sql))
            .bind(cutoff.as_millisecond())
            .bind(now.as_millisecond());
        Ok(oldest.fetch_optional(&self.reader).await?.unwrap_or(i64::MAX))
    }
}
