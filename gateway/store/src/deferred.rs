//! Approvals that beats have left behind, from their decision until their outcome is news.

use hexis_contract::ToolCall;
use jiff::Timestamp;
use sqlx::any::AnyRow;
use sqlx::{Row, query};
use uuid::Uuid;

use crate::prompts::Prompted;
use crate::row::Columns;
use crate::row::Stored;
use crate::{Store, StoreError, news};

pub struct Deferred {
    pub call: ToolCall,
    /// A gateway that has since stopped had begun to run it.
    pub interrupted: bool,
}

impl Store {
    /// Those that are decided or have expired, and that no gateway is seeing to.
    pub async fn ripe_calls(&self, now: Timestamp) -> Result<Vec<Deferred>, StoreError> {
        let sql = "SELECT * FROM calls WHERE deferred IS NOT NULL AND deferred <> 'running' \
                   AND (decision <> 'waiting' OR expires_at <= $1) ORDER BY seq";
        Ok(query(sql).bind(now.as_millisecond()).try_map(read).fetch_all(&self.reader).await?)
    }

    /// Takes one of those for this gateway, if it still stands as it was read. Of racers, one wins.
    pub async fn claim_call(
        &self,
        Deferred { call, interrupted }: &Deferred,
    ) -> Result<bool, StoreError> {
        let sql = "UPDATE calls SET deferred = 'running', gateway = $4, \
                   decision = CASE decision WHEN 'waiting' THEN 'expired' ELSE decision END \
                   WHERE id = $1 AND deferred = $2 AND decision = $3";
        let update = query(sql).bind(call.id.to_string()).bind(if *interrupted {
            "interrupted"
        } else {
            "filed"
        });
        let update = update.bind(call.decision.to_string()).bind(self.gateway.0);
        Ok(update.execute(&self.writer).await?.rows_affected() > 0)
    }

    /// Hands a claimed call's outcome to the next beat. If a schedule's prompt made the call, the
    /// user gets `for_user` too, since beats may be off.
    pub async fn report_call(
        &self,
        id: Uuid,
        succeeded: Option<bool>,
        report: &str,
        for_user: &str,
        now: Timestamp,
    ) -> Result<(), StoreError> {
        let mut transaction = self.exclusive().await?;
        // The beat took on the marks of the result when it made the call.
        let sql = "UPDATE calls SET deferred = NULL, succeeded = $2 WHERE id = $1 AND deferred IS NOT NULL \
                   RETURNING conversation_id, (SELECT marks FROM conversations WHERE conversations.id = conversation_id) AS marks";
        let update = query(sql).bind(id.to_string()).bind(succeeded.map(i64::from));
        for row in update.fetch_all(&mut *transaction).await? {
            if let Some(marks) = row.nullable("marks", |row, _| row.marks())? {
                news::add(&mut transaction, report, marks, row.try_get("conversation_id")?, now)
                    .await?;
                let beat = row.parsed("conversation_id")?;
                if let Some(prompted) = Prompted::of(&mut transaction, beat).await? {
                    prompted.tell(&mut transaction, for_user, now).await?;
                }
            }
        }
        Ok(transaction.commit().await?)
    }
}

fn read(row: AnyRow) -> sqlx::Result<Deferred> {
    let interrupted = row.try_get::<String, _>("deferred")? == "interrupted";
    Ok(Deferred { call: ToolCall::from_row(&row)?, interrupted })
}
