//! The messages that wait to be sent.

use hexis_contract::{Attachment, Channel};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use sqlx::any::AnyRow;
use sqlx::{AnyConnection, Row, query};
use uuid::Uuid;

use crate::row::{Columns, json, storable};
use crate::{Store, StoreError};

/// Where on a channel a message goes.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Address {
    pub chat: String,
    pub thread: Option<String>,
    /// For a private chat, the one person who may read it.
    pub person: Option<String>,
}

/// Stored as this JSON, so a field is only ever added, with a default.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Outgoing {
    pub to: Address,
    /// What it answers or tells of. A chat gets one message for each subject.
    pub subject: String,
    pub markdown: String,
    pub buttons: Vec<Button>,
    /// It goes in the place of the words.
    #[serde(default)]
    pub file: Option<Attachment>,
    /// After this it is of no use, and is not sent.
    pub until: Option<Timestamp>,
    /// It is deleted with this.
    #[serde(skip)]
    pub conversation: Option<Uuid>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Button {
    pub label: String,
    /// The words that pressing it stands for.
    pub says: String,
}

pub struct Queued {
    pub id: Uuid,
    pub message: Outgoing,
    pub parts_sent: usize,
    pub created_at: Timestamp,
}

#[derive(Debug, PartialEq, Eq)]
pub enum Delivery {
    Waiting,
    Sent,
    Failed(String),
}

impl Outgoing {
    pub fn new(to: &Address, subject: impl ToString, markdown: impl Into<String>) -> Self {
        let (to, subject, markdown) = (to.clone(), subject.to_string(), markdown.into());
        Self {
            to,
            subject,
            markdown,
            buttons: Vec::new(),
            file: None,
            until: None,
            conversation: None,
        }
    }
}

impl Store {
    /// Does nothing if the chat has had a message on that subject.
    pub async fn queue_message(
        &self,
        channel: Channel,
        message: &Outgoing,
        now: Timestamp,
    ) -> Result<(), StoreError> {
        add(&mut *self.writer.acquire().await?, channel, message, now).await?;
        self.channel_changes.send_replace(());
        Ok(())
    }

    /// The oldest unsent message of each chat.
    pub async fn next_messages(&self, channel: Channel) -> Result<Vec<Queued>, StoreError> {
        let sql = "SELECT * FROM channel_outbox WHERE seq IN (SELECT MIN(seq) FROM channel_outbox \
                   WHERE channel = $1 AND body IS NOT NULL GROUP BY chat) ORDER BY seq";
        let read = |row: AnyRow| {
            Ok(Queued {
                id: row.parsed("id")?,
                message: row.json("body")?,
                parts_sent: row.count("parts_sent")? as usize,
                created_at: row.time("created_at")?,
            })
        };
        Ok(query(sql).bind(channel.to_string()).try_map(read).fetch_all(&self.reader).await?)
    }

    pub async fn note_part_sent(&self, message: Uuid) -> Result<(), StoreError> {
        let update = query("UPDATE channel_outbox SET parts_sent = parts_sent + 1 WHERE id = $1");
        Ok(update.bind(message.to_string()).execute(&self.writer).await.map(drop)?)
    }

    /// Drops its words. With a `failure`, it was given up.
    pub async fn close_message(
        &self,
        message: Uuid,
        failure: Option<&str>,
    ) -> Result<(), StoreError> {
        let update = query("UPDATE channel_outbox SET body = NULL, failure = $2 WHERE id = $1");
        update.bind(message.to_string()).bind(failure.map(storable)).execute(&self.writer).await?;
        self.channel_changes.send_replace(());
        Ok(())
    }

    /// That of the newest message to a chat.
    pub async fn last_subject(
        &self,
        channel: Channel,
        chat: &str,
    ) -> Result<Option<String>, StoreError> {
        let sql = "SELECT subject FROM channel_outbox WHERE channel = $1 AND chat = $2 ORDER BY seq DESC LIMIT 1";
        let found = sqlx::query_scalar(sql).bind(channel.to_string()).bind(storable(chat));
        Ok(found.fetch_optional(&self.reader).await?)
    }

    /// `None` if the chat has had no message on that subject.
    pub async fn delivery(
        &self,
        channel: Channel,
        chat: &str,
        subject: &str,
    ) -> Result<Option<Delivery>, StoreError> {
        let sql = "SELECT failure, CASE WHEN body IS NULL THEN 0 ELSE 1 END AS waits FROM channel_outbox \
                   WHERE channel = $1 AND chat = $2 AND subject = $3";
        let read = |row: AnyRow| {
            let ended = row.try_get::<Option<String>, _>("failure")?;
            let waits = row.flag("waits")?;
            Ok(ended
                .map_or(if waits { Delivery::Waiting } else { Delivery::Sent }, Delivery::Failed))
        };
        let found = query(sql).bind(channel.to_string()).bind(storable(chat)).bind(subject);
        Ok(found.try_map(read).fetch_optional(&self.reader).await?)
    }
}

pub(super) async fn add(
    database: &mut AnyConnection,
    channel: Channel,
    message: &Outgoing,
    now: Timestamp,
) -> sqlx::Result<()> {
    let sql = "INSERT INTO channel_outbox (id, channel, chat, subject, body, created_at, conversation_id) \
               VALUES ($1, $2, $3, $4, $5, $6, $7) ON CONFLICT DO NOTHING";
    let insert = query(sql).bind(Uuid::new_v4().to_string()).bind(channel.to_string());
    let insert =
        insert.bind(storable(&message.to.chat)).bind(&message.subject).bind(json(message)?);
    insert
        .bind(now.as_millisecond())
        .bind(message.conversation.map(String::from))
        .execute(database)
        .await
        .map(drop)
}

/// Gives up each message that waits and has words which are to be forgotten.
pub(crate) async fn drop_unsent(
    database: &mut AnyConnection,
    has_words: impl Fn(&str) -> bool,
) -> sqlx::Result<()> {
    for row in query("SELECT id, body FROM channel_outbox WHERE body IS NOT NULL")
        .fetch_all(&mut *database)
        .await?
    {
        let Outgoing { markdown, .. } = row.json("body")?;
        if has_words(&markdown) || has_words(&markdown.replace('\\', "")) {
            let update = query(
                "UPDATE channel_outbox SET body = NULL, failure = 'it was forgotten' WHERE id = $1",
            );
            update.bind(row.try_get::<String, _>("id")?).execute(&mut *database).await?;
        }
    }
    Ok(())
}
