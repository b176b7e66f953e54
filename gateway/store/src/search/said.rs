//! The messages that a search of conversations has found.

use hexis_contract::Conversation;
use jiff::Timestamp;
use sqlx::any::AnyRow;
use sqlx::{AssertSqlSafe, Row, query, query_scalar};
use uuid::Uuid;

use crate::row::{Columns, Stored, numbers};
use crate::{Message, Store, StoreError};

pub struct Said {
    pub seq: i64,
    pub conversation: Conversation,
    pub message: Message,
    pub at: Timestamp,
}

impl Store {
    pub async fn messages_numbered(&self, seqs: &[i64]) -> Result<Vec<Said>, StoreError> {
        let sql = format!(
            "SELECT conversations.*, seq, body, messages.created_at AS said_at \
             FROM messages JOIN conversations ON id = conversation_id WHERE seq IN ({})",
            numbers(seqs.iter().copied())
        );
        let read = |row: AnyRow| {
            Ok(Said {
                seq: row.try_get("seq")?,
                conversation: Conversation::from_row(&row)?,
                message: row.json("body")?,
                at: row.time("said_at")?,
            })
        };
        Ok(query(AssertSqlSafe(sql))
            .persistent(false)
            .try_map(read)
            .fetch_all(&self.reader)
            .await?)
    }

    /// The number of the first message from this time on.
    pub async fn first_message_since(&self, time: Timestamp) -> Result<Option<i64>, StoreError> {
        let sql =
            "SELECT seq FROM messages WHERE created_at >= $1 ORDER BY created_at, seq LIMIT 1";
        Ok(query_scalar(sql).bind(time.as_millisecond()).fetch_optional(&self.reader).await?)
    }

    /// The number of the last thing that the user said in a conversation.
    pub async fn last_request(&self, conversation: Uuid) -> Result<Option<i64>, StoreError> {
        let sql = r#"SELECT seq FROM messages WHERE conversation_id = $1 AND body LIKE '{"role":"user"%'
                     ORDER BY seq DESC LIMIT 1"#;
        Ok(query_scalar(sql).bind(conversation.to_string()).fetch_optional(&self.reader).await?)
    }
}
