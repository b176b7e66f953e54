//! Which conversation a sender is in, for those who name none: a node that is spoken to, say.

use jiff::Timestamp;
use sqlx::any::AnyRow;
use sqlx::query;
use uuid::Uuid;

use crate::row::Columns;
use crate::{Store, StoreError};

impl Store {
    /// Its conversation, if it has been in that `since`.
    pub async fn conversation_of(
        &self,
        sender: &str,
        since: Timestamp,
    ) -> Result<Option<Uuid>, StoreError> {
        let sql = "SELECT conversation_id FROM senders WHERE id = $1 AND last_at >= $2";
        let found = query(sql).bind(sender).bind(since.as_millisecond());
        Ok(found
            .try_map(|row: AnyRow| row.parsed("conversation_id"))
            .fetch_optional(&self.reader)
            .await?)
    }

    /// Does nothing if the conversation has been deleted.
    pub async fn place_sender(
        &self,
        sender: &str,
        conversation: Uuid,
        now: Timestamp,
    ) -> Result<(), StoreError> {
        let sql = "INSERT INTO senders (id, conversation_id, last_at) \
                   SELECT $1, id, $3 FROM conversations WHERE id = $2 ON CONFLICT (id) \
                   DO UPDATE SET conversation_id = excluded.conversation_id, last_at = excluded.last_at";
        let upsert = query(sql).bind(sender).bind(conversation.to_string());
        Ok(upsert.bind(now.as_millisecond()).execute(&self.writer).await.map(drop)?)
    }
}
