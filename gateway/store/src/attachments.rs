//! The images that came with a user's messages, and the files that tools showed. They go with their conversation.

use hexis_contract::Attachment;
use sqlx::{query, query_as};
use uuid::Uuid;

use crate::{Store, StoreError};

impl Store {
    pub async fn add_attachment(
        &self,
        conversation: Uuid,
        attachment: &Attachment,
        bytes: Vec<u8>,
    ) -> Result<(), StoreError> {
        let sql = "INSERT INTO attachments (id, conversation_id, media_type, bytes) VALUES ($1, $2, $3, $4)";
        let insert = query(sql).bind(attachment.id.to_string()).bind(conversation.to_string());
        Ok(insert.bind(&attachment.media_type).bind(bytes).execute(&self.writer).await.map(drop)?)
    }

    /// Its media type and its bytes.
    pub async fn attachment(&self, id: Uuid) -> Result<Option<(String, Vec<u8>)>, StoreError> {
        let found = query_as("SELECT media_type, bytes FROM attachments WHERE id = $1");
        Ok(found.bind(id.to_string()).fetch_optional(&self.reader).await?)
    }
}
