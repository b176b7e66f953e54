//! Conversations, in a form that belongs to no provider.

use hexis_contract::{Attachment, BackgroundResult, CallEnd, Conversation, ToolRequest, Usage};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use sqlx::any::AnyRow;
use sqlx::{Row, query, query_scalar};
use uuid::Uuid;

use crate::row::{Columns, Stored, id_range, json, only_match, stored};
use crate::{Store, StoreError};

/// Stored as this JSON, so a field is only ever added, with a default.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "role", rename_all = "snake_case")]
pub enum Message {
    User {
        text: String,
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        attachments: Vec<Attachment>,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        turn: Option<Uuid>,
    },
    /// What Hexis added for the model to the user's message before it. It is kept so that later
    /// requests repeat it, and is no part of the API.
    Briefing {
        /// The time, and the memories that were recalled.
        text: String,
        /// The tier 2 tools that the message bore on.
        tools: Vec<String>,
    },
    Assistant {
        text: String,
        calls: Vec<ToolRequest>,
        thoughts: Option<Thoughts>,
        /// Of the request that it answered, if the provider counted them.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        usage: Option<Usage>,
    },
    Tool {
        call_id: String,
        tool: String,
        text: String,
        #[serde(default)]
        failed: bool,
        #[serde(flatten)]
        end: CallEnd,
    },
    /// What came of a call's jobs, after the call had returned.
    Background { call_id: Uuid, tool: String, text: String, failed: bool },
}

impl From<BackgroundResult> for Message {
    fn from(BackgroundResult { id, tool, ok, text }: BackgroundResult) -> Self {
        Self::Background { call_id: id, tool, text, failed: !ok }
    }
}

/// Reasoning that a provider wants back with the calls that it led to.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Thoughts {
    pub model: String,
    /// A digest of all that must be unchanged for the provider to take them.
    #[serde(default)]
    pub digest: String,
    /// In the order that the provider sent them.
    pub parts: Vec<Thought>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Thought {
    /// Reasoning, in the provider's own form.
    #[serde(alias = "signature", alias = "reasoning")]
    Opaque(Value),
    /// The place of the message's text from the byte `start` on, and the provider's fields on it.
    Text { start: usize, fields: Map<String, Value> },
    /// The place of the message's next call, and the provider's fields on it.
    Call(Map<String, Value>),
}

impl Message {
    pub fn user(text: impl Into<String>) -> Self {
        Self::User { text: text.into(), attachments: Vec::new(), turn: None }
    }

    /// As the API shows it. Briefings and thoughts are for the model alone.
    pub fn shown(self) -> Option<hexis_contract::Message> {
        use hexis_contract::Message as Shown;
        Some(match self {
            Self::Briefing { .. } => return None,
            Self::User { text, attachments, turn } => Shown::User { text, attachments, turn },
            Self::Assistant { text, calls, usage, .. } => {
                Shown::Assistant { text, calls, thoughts: (), usage }
            }
            Self::Tool { call_id, tool, text, failed, end } => {
                Shown::Tool { call_id, tool, text, failed, background: false, end }
            }
            Self::Background { call_id, tool, text, failed } => {
                let (call_id, end) = (call_id.to_string(), CallEnd::default());
                Shown::Tool { call_id, tool, text, failed, background: true, end }
            }
        })
    }
}

impl Stored for Conversation {
    fn from_row(row: &AnyRow) -> sqlx::Result<Self> {
        Ok(Self {
            id: row.parsed("id")?,
            title: row.try_get("title")?,
            marks: row.marks()?,
            parent: row.nullable("parent", |row, column| row.parsed(column))?,
            created_at: row.time("created_at")?,
            updated_at: row.time("updated_at")?,
        })
    }
}

impl Store {
    /// Adds a message. `title` is for a conversation that this message begins.
    pub async fn add_message(
        &self,
        conversation: Uuid,
        title: Option<&str>,
        message: &Message,
        now: Timestamp,
    ) -> Result<(), StoreError> {
        let (id, now) = (conversation.to_string(), now.as_millisecond());
        let touch = match title {
            Some(title) => query(
                "INSERT INTO conversations (title, id, created_at, updated_at) VALUES ($1, $2, $3, $3)",
            )
            .bind(title),
            None => query("UPDATE conversations SET updated_at = $2 WHERE id = $1"),
        };
        // The search reads on from the last of these that it saw, so they must commit in order.
        let mut transaction = match message {
            Message::User { .. } | Message::Assistant { .. } => self.lock().await?,
            _ => self.writer.begin().await?,
        };
        if touch.bind(&id).bind(now).execute(&mut *transaction).await?.rows_affected() == 0 {
            return Err(StoreError::NoConversation(id));
        }
        let sql = "INSERT INTO messages (conversation_id, created_at, body) VALUES ($1, $2, $3)";
        query(sql).bind(&id).bind(now).bind(json(message)?).execute(&mut *transaction).await?;
        Ok(transaction.commit().await?)
    }

    /// Begins a sub-agent's conversation, with no messages, unless its `parent` is gone.
    pub async fn begin_delegated(
        &self,
        id: Uuid,
        parent: Uuid,
        title: &str,
        now: Timestamp,
    ) -> Result<(), StoreError> {
        let sql = "INSERT INTO conversations (id, parent, title, marks, created_at, updated_at) \
                   SELECT $1, id, $3, marks, $4, $4 FROM conversations WHERE id = $2";
        let insert = query(sql).bind(id.to_string()).bind(parent.to_string()).bind(title);
        match insert.bind(now.as_millisecond()).execute(&self.writer).await?.rows_affected() {
            0 => Err(StoreError::NoConversation(parent.to_string())),
            _ => Ok(()),
        }
    }

    /// Like [`Self::find_conversation`], for what cannot be done to a sub-agent's.
    pub async fn find_own_conversation(&self, asked: &str) -> Result<Conversation, StoreError> {
        match self.find_conversation(asked).await? {
            Conversation { parent: Some(parent), .. } => Err(StoreError::Delegated(parent.into())),
            own => Ok(own),
        }
    }

    /// The last `limit` messages, oldest first.
    pub async fn messages(
        &self,
        conversation: Uuid,
        limit: u32,
    ) -> Result<Vec<Message>, StoreError> {
        let sql = "SELECT body FROM messages WHERE conversation_id = $1 ORDER BY seq DESC LIMIT $2";
        let found = query(sql).bind(conversation.to_string()).bind(i64::from(limit));
        let found = found.try_map(|row: AnyRow| row.json("body")).fetch_all(&self.reader).await?;
        Ok(found.into_iter().rev().collect())
    }

    /// The message that began a turn, and all after it. Empty if it is not in this conversation.
    pub async fn messages_from_turn(
        &self,
        conversation: Uuid,
        turn: Uuid,
    ) -> Result<Vec<Message>, StoreError> {
        let sql = "SELECT body FROM messages WHERE conversation_id = $1 AND seq >= \
                   (SELECT MIN(seq) FROM messages WHERE conversation_id = $1 AND body LIKE $2) ORDER BY seq";
        let start = format!(r#"{{"role":"user"%"turn":"{turn}"}}"#);
        let found = query(sql).bind(conversation.to_string()).bind(start);
        Ok(found.try_map(|row: AnyRow| row.json("body")).fetch_all(&self.reader).await?)
    }

    pub async fn count_messages(&self, conversation: Uuid) -> Result<u32, StoreError> {
        let sql = "SELECT COUNT(*) FROM messages WHERE conversation_id = $1";
        let count = query_scalar(sql).bind(conversation.to_string()).fetch_one(&self.reader);
        let count: i64 = count.await?;
        Ok(count.try_into().unwrap_or(u32::MAX))
    }

    /// Up to `limit` conversations after the first `skip`, the latest used first. Those of beats and
    /// sub-agents are left out.
    pub async fn conversations(
        &self,
        skip: u32,
        limit: u32,
    ) -> Result<Vec<Conversation>, StoreError> {
        let sql = "SELECT * FROM conversations WHERE parent IS NULL \
                   AND NOT EXISTS (SELECT 1 FROM beats WHERE beats.id = conversations.id) \
                   ORDER BY updated_at DESC, id LIMIT $1 OFFSET $2";
        let page = query(sql).bind(i64::from(limit)).bind(i64::from(skip));
        Ok(page.try_map(stored).fetch_all(&self.reader).await?)
    }

    /// The conversation whose id begins with `asked`.
    pub async fn find_conversation(&self, asked: &str) -> Result<Conversation, StoreError> {
        let (first, last) = id_range(asked.trim()).unwrap_or_default();
        let sql = "SELECT * FROM conversations WHERE id >= $1 AND id < $2 ORDER BY id LIMIT 5";
        let found =
            query(sql).bind(first).bind(last).try_map(stored).fetch_all(&self.reader).await?;
        only_match(asked, found, |found: &Conversation| found.id, StoreError::NoConversation)
    }

    /// The last `limit` things that a user said in any conversation, oldest first.
    pub async fn users_messages(&self, limit: u32) -> Result<Vec<Message>, StoreError> {
        let sql = r#"SELECT body FROM messages WHERE body LIKE '%"role":"user"%'
                     AND NOT EXISTS (SELECT 1 FROM beats WHERE beats.id = conversation_id)
                     AND NOT EXISTS (SELECT 1 FROM conversations WHERE id = conversation_id AND parent IS NOT NULL)
                     ORDER BY seq DESC LIMIT $1"#;
        let found = query(sql).bind(i64::from(limit)).try_map(|row: AnyRow| row.json("body"));
        Ok(found.fetch_all(&self.reader).await?.into_iter().rev().collect())
    }
}
