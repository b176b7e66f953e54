//! What the agent has done, for those who judge it or learn from it.

use hexis_policy::flow::Marks;
use jiff::Timestamp;
use sqlx::any::AnyRow;
use sqlx::{AssertSqlSafe, query};
use uuid::Uuid;

use super::{MindTransaction, Result};
use crate::Message;
use crate::row::Columns;

/// Something that can be counted.
#[derive(Debug, Clone, Copy)]
pub enum Evidence {
    /// The beats since then in which the model replied.
    BeatsSince(Timestamp),
    FailedBeatsInARow,
    BeatsThatSpent,
    /// Turns that were given a memory.
    Recalls,
    SucceededJobs,
    /// Calls that an operator or a grant decided.
    DecidedCalls,
    /// Calls that the gate or an operator stopped.
    StoppedCalls,
    Calls,
    EmbeddedMemories,
}

/// Something that the user asked, and what the agent did about it.
#[derive(Debug)]
pub struct PastTurn {
    pub conversation: Uuid,
    pub marks: Marks,
    pub messages: Vec<Message>,
}

impl MindTransaction<'_> {
    pub async fn count(&mut self, evidence: Evidence) -> Result<u64> {
        let rows = match evidence {
            Evidence::BeatsSince(time) => &format!(
                "beats WHERE started_at >= {} AND ending IN ('completed', 'waiting', 'bounded') \
                 AND steps > 0",
                time.as_millisecond()
            ),
            Evidence::FailedBeatsInARow => {
                "beats WHERE ending = 'failed' \
                 AND seq > (SELECT COALESCE(MAX(seq), 0) FROM beats WHERE ending <> 'failed')"
            }
            Evidence::BeatsThatSpent => "beats WHERE spent > 0",
            Evidence::Recalls => {
                r#"messages WHERE body LIKE '{"role":"briefing"%Memories that may bear%'"#
            }
            Evidence::SucceededJobs => "jobs WHERE state = 'succeeded'",
            Evidence::DecidedCalls => "calls WHERE decision IN ('approved', 'denied', 'granted')",
            Evidence::StoppedCalls => "calls WHERE decision IN ('denied', 'refused')",
            Evidence::Calls => "calls",
            Evidence::EmbeddedMemories => "vectors WHERE corpus = 0",
        };
        let sql = AssertSqlSafe(format!("SELECT COUNT(*) AS found FROM {rows}"));
        let found = query(sql).persistent(false).fetch_one(self.connection()).await?;
        Ok(found.count("found")?.into())
    }

    /// The latest `limit` turns since then, newest first. None is a beat's, a sub-agent's or private.
    pub async fn past_turns(&mut self, since: Timestamp, limit: i64) -> Result<Vec<PastTurn>> {
        let sql = r#"SELECT seq, conversation_id, marks FROM messages JOIN conversations ON id = conversation_id
                     WHERE messages.created_at >= $1 AND body LIKE '{"role":"user"%' AND marks & 2 = 0
                     AND parent IS NULL AND NOT EXISTS (SELECT 1 FROM beats WHERE beats.id = conversation_id)
                     ORDER BY seq DESC LIMIT $2"#;
        let asked = query(sql).bind(since.as_millisecond()).bind(limit);
        let mut turns = Vec::new();
        for row in asked.fetch_all(self.connection()).await? {
            let conversation: Uuid = row.parsed("conversation_id")?;
            let sql = "SELECT body FROM messages WHERE conversation_id = $1 AND seq >= $2 \
                       ORDER BY seq LIMIT 40";
            let seq: i64 = sqlx::Row::try_get(&row, "seq")?;
            let following = query(sql).bind(conversation.to_string()).bind(seq);
            let following = following.try_map(|row: AnyRow| row.json("body"));
            let mut messages: Vec<Message> = following.fetch_all(self.connection()).await?;
            let next = messages.iter().skip(1).position(|it| matches!(it, Message::User { .. }));
            messages.truncate(next.map_or(messages.len(), |place| place + 1));
            turns.push(PastTurn { conversation, marks: row.marks()?, messages });
        }
        Ok(turns)
    }
}
