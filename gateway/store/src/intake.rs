//! What a conversation has taken in, which decides what it may send out.

use hexis_policy::flow::Marks;
use hexis_policy::links::{Link, Links};
use sqlx::query;
use uuid::Uuid;

use crate::row::{Columns, bits, json};
use crate::{Store, StoreError};

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Intake {
    pub marks: Marks,
    /// The URLs that it may fetch unasked.
    pub links: Links,
}

impl Store {
    /// Nothing, for a conversation that has not begun.
    pub async fn intake(&self, conversation: Uuid) -> Result<Intake, StoreError> {
        let (id, mut intake) = (conversation.to_string(), Intake::default());
        let marks = query("SELECT marks FROM conversations WHERE id = $1").bind(&id);
        if let Some(row) = marks.fetch_optional(&self.reader).await? {
            intake.marks = row.marks()?;
        }
        let links = query("SELECT digests FROM links WHERE conversation_id = $1").bind(&id);
        for row in links.fetch_all(&self.reader).await? {
            intake.links.extend(row.json::<Vec<Link>>("digests")?);
        }
        Ok(intake)
    }

    /// Adds to what it has taken in. Nothing is ever taken away.
    pub async fn take_in(&self, conversation: Uuid, more: &Intake) -> Result<(), StoreError> {
        let (id, mut transaction) = (conversation.to_string(), self.writer.begin().await?);
        let mark = query("UPDATE conversations SET marks = marks | $2 WHERE id = $1").bind(&id);
        if mark.bind(bits(more.marks)).execute(&mut *transaction).await?.rows_affected() == 0 {
            return Err(StoreError::NoConversation(id));
        }
        if !more.links.is_empty() {
            let insert = query("INSERT INTO links (conversation_id, digests) VALUES ($1, $2)");
            insert.bind(&id).bind(json(&more.links)?).execute(&mut *transaction).await?;
        }
        Ok(transaction.commit().await?)
    }
}
