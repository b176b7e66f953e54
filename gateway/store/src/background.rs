//! Calls whose jobs run in the background, and their results on the way back. Each step of that way
//! is one commit, so a result arrives once, whichever gateways stop or race.

use hexis_contract::{BackgroundResult, ToolCall};
use hexis_policy::flow::Marks;
use hexis_policy::gate::Context;
use jiff::Timestamp;
use sqlx::any::AnyRow;
use sqlx::{AnyConnection, AnyExecutor, Row, query};
use uuid::Uuid;

use crate::row::{Columns, Stored, bits, json, storable, stored};
use crate::{Job, Message, NewItem, Store, StoreError, inbox, news};

const SENDER: &str = "a background job";

/// What came of a call's jobs.
pub struct Report {
    pub text: String,
    /// The same with no output, for when the call's words have been deleted.
    pub bare: String,
    pub failed: bool,
}

impl Stored for BackgroundResult {
    fn from_row(row: &AnyRow) -> sqlx::Result<Self> {
        Ok(Self {
            id: row.parsed("call_id")?,
            tool: row.try_get("tool")?,
            ok: !row.flag("failed")?,
            text: row.try_get("text")?,
        })
    }
}

const UNCLAIMED: &str =
    "SELECT * FROM background_results WHERE conversation_id = $1 AND shown = 0 ORDER BY seq";

impl Store {
    /// Notes that a call's jobs are about to start. [`Self::release_background`] must follow.
    pub async fn begin_background(&self, call: Uuid) -> Result<(), StoreError> {
        let update = query("UPDATE calls SET background = 'held', gateway = $2 WHERE id = $1");
        update.bind(call.to_string()).bind(self.gateway.0).execute(&self.writer).await?;
        Ok(())
    }

    /// Keeps a call's result from coming back until [`Self::release_background`], unless it has.
    pub async fn hold_background(&self, call: Uuid) -> Result<bool, StoreError> {
        let sql = "UPDATE calls SET background = 'held', gateway = $2 \
                   WHERE id = $1 AND background = 'running'";
        let update = query(sql).bind(call.to_string()).bind(self.gateway.0);
        Ok(update.execute(&self.writer).await?.rows_affected() > 0)
    }

    /// Its result comes back once its jobs have ended, if it `is_awaited`, and otherwise never.
    pub async fn release_background(&self, call: Uuid, is_awaited: bool) -> Result<(), StoreError> {
        let update =
            query("UPDATE calls SET background = $2 WHERE id = $1 AND background = 'held'");
        let update = update.bind(call.to_string()).bind(is_awaited.then(|| "running".to_owned()));
        Ok(update.execute(&self.writer).await.map(drop)?)
    }

    /// Those whose jobs have been started, and whose result has not come back. Oldest first.
    pub async fn background_calls(&self) -> Result<Vec<ToolCall>, StoreError> {
        let sql = "SELECT * FROM calls WHERE background IS NOT NULL AND background = 'running' ORDER BY seq";
        Ok(query(sql).try_map(stored).fetch_all(&self.reader).await?)
    }

    /// The call that made a job, if a tool did.
    pub async fn call_of_job(&self, job: &Job) -> Result<Option<ToolCall>, StoreError> {
        let found = query("SELECT * FROM calls WHERE bindings LIKE $1 ORDER BY seq DESC LIMIT 1");
        let found = found.bind(format!(r#"%"job":"{}"%"#, job.asked.id));
        Ok(found.try_map(stored).fetch_optional(&self.reader).await?)
    }

    /// Sends a call's result on: to its chat or spoken conversation, or else to the inbox. A later
    /// beat hears of a beat's too.
    pub async fn report_background(
        &self,
        call: &ToolCall,
        Report { text, bare, failed }: &Report,
        now: Timestamp,
    ) -> Result<(), StoreError> {
        let mut transaction = self.exclusive().await?;
        let sql = r#"UPDATE calls SET background = NULL WHERE id = $1 AND background = 'running'
                     RETURNING CAST(CASE WHEN erasing = 1 OR arguments = '"[deleted]"' THEN 1 ELSE 0 END AS BIGINT) AS erased"#;
        let claimed = query(sql).bind(call.id.to_string()).fetch_all(&mut *transaction).await?;
        let Some(claimed) = claimed.into_iter().next() else { return Ok(()) };
        let text = if claimed.flag("erased")? { bare } else { text };
        let (marks, mut conversation) = (call.marks | Marks::FOREIGN, None);
        if let Some(id) = call.conversation {
            let sql = "UPDATE conversations SET marks = marks | $2, updated_at = $3 WHERE id = $1";
            let mark = query(sql).bind(id.to_string()).bind(bits(marks)).bind(now.as_millisecond());
            if mark.execute(&mut *transaction).await?.rows_affected() > 0 {
                conversation = Some(id);
            }
        }
        match (call.context, conversation) {
            (Context::Chat | Context::Voice | Context::Channel, Some(conversation)) => {
                let (id, tool, text) = (call.id, call.tool.clone(), text.clone());
                let result = BackgroundResult { id, tool, ok: !failed, text };
                add_result(
                    &mut transaction,
                    &conversation.to_string(),
                    &result,
                    now.as_millisecond(),
                )
                .await?;
            }
            (context, conversation) => {
                let item = NewItem::message(SENDER, text, marks);
                inbox::file_quoting(&mut transaction, &item, conversation, now).await?;
                if let (Context::Heartbeat, Some(beat)) = (context, conversation) {
                    let told = format!("The user has been told by {SENDER}: {text:?}");
                    news::add(&mut transaction, &told, marks, Some(beat.to_string()), now).await?;
                }
            }
        }
        Ok(transaction.commit().await?)
    }

    /// Leaves a note in a conversation, which reaches it as a result does. It says whether it did: a
    /// conversation that others than an operator read or hear gets none.
    pub async fn leave_note(
        &self,
        conversation: Uuid,
        note: &BackgroundResult,
        marks: Marks,
        now: Timestamp,
    ) -> Result<bool, StoreError> {
        let (id, now) = (conversation.to_string(), now.as_millisecond());
        let mut transaction = self.exclusive().await?;
        let sql = "UPDATE conversations SET marks = marks | $2, updated_at = $3 WHERE id = $1 \
                   AND parent IS NULL AND NOT EXISTS (SELECT 1 FROM beats WHERE beats.id = $1) \
                   AND NOT EXISTS (SELECT 1 FROM senders WHERE conversation_id = $1 AND NOT EXISTS \
                   (SELECT 1 FROM channel_senders AS own WHERE own.role = 'approver' AND own.channel <> 'alexa' \
                   AND senders.id LIKE own.channel || ':' || own.id || ':%'))";
        let mark = query(sql).bind(&id).bind(bits(marks)).bind(now);
        if mark.execute(&mut *transaction).await?.rows_affected() == 0 {
            return Ok(false);
        }
        add_result(&mut transaction, &id, note, now).await?;
        transaction.commit().await?;
        Ok(true)
    }

    /// The results that have come for a conversation since its last turn. They are not among its
    /// messages yet, since only a turn knows where one may go between a call and its result.
    pub async fn unheard_results(
        &self,
        conversation: Uuid,
    ) -> Result<Vec<BackgroundResult>, StoreError> {
        Ok(unheard(&self.reader, conversation).await?)
    }

    /// Makes the oldest `most` of those its next messages.
    pub async fn hear_results(
        &self,
        conversation: Uuid,
        most: usize,
        now: Timestamp,
    ) -> Result<Vec<BackgroundResult>, StoreError> {
        if unheard(&self.reader, conversation).await?.is_empty() {
            return Ok(Vec::new());
        }
        let mut transaction = self.exclusive().await?;
        let mut results = unheard(&mut *transaction, conversation).await?;
        results.truncate(most);
        for result in &results {
            let sql =
                "INSERT INTO messages (conversation_id, created_at, body) VALUES ($1, $2, $3)";
            let insert = query(sql).bind(conversation.to_string()).bind(now.as_millisecond());
            insert.bind(json(&Message::from(result.clone()))?).execute(&mut *transaction).await?;
            let update = query("UPDATE background_results SET heard = 1 WHERE call_id = $1");
            update.bind(result.id.to_string()).execute(&mut *transaction).await?;
        }
        remove_finished(&mut transaction).await?;
        transaction.commit().await?;
        Ok(results)
    }

    /// A conversation's results that the user has not been shown.
    pub async fn unclaimed_results(
        &self,
        conversation: Uuid,
    ) -> Result<Vec<BackgroundResult>, StoreError> {
        Ok(query(UNCLAIMED)
            .bind(conversation.to_string())
            .try_map(stored)
            .fetch_all(&self.reader)
            .await?)
    }

    /// Like [`Self::unclaimed_results`], and they now count as shown.
    pub async fn claim_results(
        &self,
        conversation: Uuid,
    ) -> Result<Vec<BackgroundResult>, StoreError> {
        let id = conversation.to_string();
        if self.unclaimed_results(conversation).await?.is_empty() {
            return Ok(Vec::new());
        }
        let mut transaction = self.exclusive().await?;
        let results =
            query(UNCLAIMED).bind(&id).try_map(stored).fetch_all(&mut *transaction).await?;
        let update = query("UPDATE background_results SET shown = 1 WHERE conversation_id = $1");
        update.bind(&id).execute(&mut *transaction).await?;
        remove_finished(&mut transaction).await?;
        transaction.commit().await?;
        Ok(results)
    }

    /// The calls whose results the user has not been shown.
    pub async fn unshown_results(&self) -> Result<Vec<Uuid>, StoreError> {
        let all = query("SELECT call_id FROM background_results WHERE shown = 0 ORDER BY seq");
        Ok(all.try_map(|row: AnyRow| row.parsed("call_id")).fetch_all(&self.reader).await?)
    }

    /// Puts one of those into the inbox, unless it has been claimed meanwhile.
    pub async fn file_result(&self, call: Uuid, now: Timestamp) -> Result<(), StoreError> {
        let mut transaction = self.exclusive().await?;
        let sql = "UPDATE background_results SET shown = 1 WHERE call_id = $1 AND shown = 0 \
                   RETURNING text, conversation_id, \
                   (SELECT marks FROM conversations WHERE conversations.id = conversation_id) AS marks";
        for row in query(sql).bind(call.to_string()).fetch_all(&mut *transaction).await? {
            let item = NewItem::message(SENDER, &row.try_get::<String, _>("text")?, row.marks()?);
            let conversation = row.parsed("conversation_id")?;
            inbox::file_quoting(&mut transaction, &item, Some(conversation), now).await?;
        }
        remove_finished(&mut transaction).await?;
        Ok(transaction.commit().await?)
    }
}

async fn add_result(
    database: &mut AnyConnection,
    conversation: &str,
    BackgroundResult { id, tool, ok, text }: &BackgroundResult,
    now: i64,
) -> sqlx::Result<()> {
    let sql = "INSERT INTO background_results (call_id, conversation_id, tool, text, failed, created_at) \
               VALUES ($1, $2, $3, $4, $5, $6)";
    let insert = query(sql).bind(id.to_string()).bind(conversation).bind(tool);
    insert.bind(storable(text)).bind(i64::from(!ok)).bind(now).execute(database).await.map(drop)
}

async fn unheard(
    database: impl AnyExecutor<'_>,
    conversation: Uuid,
) -> sqlx::Result<Vec<BackgroundResult>> {
    let sql =
        "SELECT * FROM background_results WHERE conversation_id = $1 AND heard = 0 ORDER BY seq";
    query(sql).bind(conversation.to_string()).try_map(stored).fetch_all(database).await
}

async fn remove_finished(database: &mut AnyConnection) -> sqlx::Result<()> {
    let sql = "DELETE FROM background_results WHERE heard = 1 AND shown = 1";
    query(sql).execute(database).await.map(drop)
}
