//! Deleted means gone: from the record of calls, from their jobs, from beside the audit chain, and
//! from SQLite's files.

use hexis_contract::{Binding, ToolCall};
use hexis_protocol::{JobId, JobState};
use jiff::Timestamp;
use serde_json::json;
use sqlx::{AnyConnection, Executor, query, query_as, query_scalar};
use uuid::Uuid;

use crate::audit::Exclusive;
use crate::row::{Columns, list, stored};
use crate::{Corpus, JobFile, Store, StoreError, job_files, search};

/// What a record shows in place of its words.
pub(crate) const DELETED: &str = "[deleted]";

impl Store {
    /// Deletes a conversation with its sub-agents' and its deliberations, and the words of its calls.
    /// [`Self::finish_erasing`] must follow.
    pub async fn delete_conversation(&self, id: Uuid, now: Timestamp) -> Result<(), StoreError> {
        let sql = "SELECT 'chat:' || substr($1, 1, 8) \
                   UNION SELECT 'chat:' || substr(id, 1, 8) FROM conversations WHERE parent = $1 \
                   UNION SELECT 'council:' || substr(id, 1, 8) FROM deliberations WHERE conversation_id = $1";
        let sources = query_scalar(sql).bind(id.to_string()).fetch_all(&self.reader).await?;
        let quotes = self.find_quotes(sources).await?;
        let (id, mut transaction) = (id.to_string(), self.exclusive().await?);
        quotes.erase(&mut transaction).await?;
        let mut found = 0;
        let messages =
            query_scalar("SELECT seq FROM messages WHERE conversation_id = $1").bind(&id);
        let messages: Vec<i64> = messages.fetch_all(&mut *transaction).await?;
        search::remove(&mut transaction, Corpus::Messages, &messages).await?;
        for sql in [
            "DELETE FROM conversations WHERE id = $1 OR parent = $1",
            "DELETE FROM deliberations WHERE conversation_id = $1",
            "DELETE FROM news WHERE conversation_id = $1",
            "DELETE FROM inbox WHERE conversation_id = $1",
            "UPDATE channel_outbox SET body = NULL, failure = 'it was deleted' WHERE conversation_id = $1 AND body IS NOT NULL",
            r#"UPDATE calls SET erasing = 1 WHERE conversation_id = $1 AND arguments <> '"[deleted]"'"#,
        ] {
            found += query(sql).bind(&id).execute(&mut *transaction).await?.rows_affected();
        }
        if found == 0 {
            return Err(StoreError::NoConversation(id));
        }
        // A beat that has ended here cannot leave a note afterwards.
        let sql = "UPDATE beats SET summary = NULL, ending = COALESCE(ending, 'cancelled'), \
                   ended_at = COALESCE(ended_at, $2) WHERE id = $1";
        query(sql).bind(&id).bind(now.as_millisecond()).execute(&mut *transaction).await?;
        self.note_deletion(&mut transaction).await?;
        Ok(transaction.commit().await?)
    }

    /// Erases the calls that are marked for it, and returns the jobs that went with them. A job that
    /// is under way is left for a later call.
    pub async fn finish_erasing(&self, now: Timestamp) -> Result<Vec<JobId>, StoreError> {
        let marked = "SELECT * FROM calls WHERE erasing = 1 ORDER BY seq";
        let (calls, mut jobs): (Vec<ToolCall>, _) =
            (query(marked).try_map(stored).fetch_all(&self.reader).await?, Vec::new());
        if calls.is_empty() {
            return Ok(jobs);
        }
        let (mut transaction, mut has_erased) = (self.exclusive().await?, false);
        for call in calls {
            let mut is_over = true;
            for &Binding { job, .. } in call.bindings.iter() {
                let state = query("SELECT state FROM jobs WHERE id = $1").bind(job.to_string());
                let state = state.fetch_optional(&mut *transaction).await?;
                let state: Option<JobState> = state.map(|row| row.parsed("state")).transpose()?;
                // A late result would bring its output and its receipt.
                is_over &= state.is_none_or(|it| it.is_settled() && it != JobState::Unknown);
                if state.is_none_or(JobState::is_settled) {
                    has_erased |= erase_job(&mut transaction, &job.to_string()).await?;
                    if self.postgres {
                        job_files::remove(&mut *transaction, JobFile::Artifact(job)).await?;
                    }
                    jobs.push(job);
                }
            }
            has_erased |= call.arguments != DELETED;
            erase_call(&mut transaction, call, is_over, now).await?;
        }
        if has_erased {
            self.note_deletion(&mut transaction).await?;
        }
        transaction.commit().await?;
        Ok(jobs)
    }

    /// Leaves nothing that was deleted in SQLite's files. It overwrites a deleted row, but not the
    /// copies that it left when it moved that row between pages, so the file is written anew. Every
    /// other write waits for that.
    pub async fn compact(&self) -> Result<(), StoreError> {
        if self.postgres {
            return Ok(());
        }
        let mut writer = self.writer.acquire().await?;
        let has_deleted: i64 = query_scalar("PRAGMA user_version").fetch_one(&mut *writer).await?;
        let mut rewritten = Ok(());
        if has_deleted != 0 {
            rewritten = writer.execute("VACUUM; PRAGMA user_version = 0").await.map(drop);
        }
        // The log holds pages as they were. Emptying it waits for readers, and holds up writes
        // meanwhile, so it is not tried behind one as slow as a backup.
        let moved = query_as("PRAGMA wal_checkpoint(PASSIVE)").fetch_one(&mut *writer);
        let (_, logged, moved): (i64, i64, i64) = moved.await?;
        if logged > 0 && (has_deleted != 0 || logged == moved) {
            writer.execute("PRAGMA wal_checkpoint(TRUNCATE)").await?;
        }
        Ok(rewritten?)
    }

    /// For [`Self::compact`], in the deleting transaction, so that no crash comes between.
    pub(crate) async fn note_deletion(&self, database: &mut AnyConnection) -> sqlx::Result<()> {
        if !self.postgres {
            database.execute("PRAGMA user_version = 1").await?;
        }
        Ok(())
    }
}

/// What is no longer to be seen must not run, so one that has not run yet is withdrawn. A refused
/// one may have any words for its tool's name.
async fn erase_call(
    transaction: &mut Exclusive<'_>,
    call: ToolCall,
    is_over: bool,
    now: Timestamp,
) -> sqlx::Result<()> {
    let mut bindings = call.bindings.to_vec();
    bindings
        .iter_mut()
        .for_each(|binding| (binding.argv, binding.stdin) = (vec![DELETED.to_owned()], None));
    let sql = "UPDATE calls SET arguments = $2, bindings = $3, skipped = NULL, destination = NULL, erasing = $4, \
               tool = CASE WHEN decision = 'refused' THEN '[deleted]' ELSE tool END, \
               reason = CASE WHEN decision IN ('approved', 'granted') THEN reason END, \
               decision = CASE WHEN decision = 'waiting' OR (decision = 'approved' AND deferred = 'filed') \
               THEN 'withdrawn' ELSE decision END, \
               deferred = NULL, decided_at = COALESCE(decided_at, $5) WHERE id = $1";
    let update = query(sql).bind(call.id.to_string()).bind(json!(DELETED).to_string());
    let update = update.bind(list(&bindings)?);
    update.bind(i64::from(!is_over)).bind(now.as_millisecond()).execute(&mut **transaction).await?;
    transaction.erase_audit_texts(&call.id.to_string()).await.map(drop)
}

/// Erases a settled job's arguments and output, and says whether it had any. A job that had arguments
/// keeps one, so that its late receipt is not taken for one without words.
pub(crate) async fn erase_job(transaction: &mut Exclusive<'_>, id: &str) -> sqlx::Result<bool> {
    let words = "UPDATE jobs SET args = $2, argv = $2, reason = NULL \
                 WHERE id = $1 AND args <> '[]' AND (args <> $2 OR reason IS NOT NULL) RETURNING id";
    let words = query_scalar::<_, String>(words).bind(id).bind(json!([DELETED]).to_string());
    let had_words = !words.fetch_all(&mut **transaction).await?.is_empty();
    let output = "UPDATE jobs SET stdout_head = NULL, stdout_tail = NULL, stderr_head = NULL, \
                  stderr_tail = NULL WHERE id = $1 AND stdout_head IS NOT NULL";
    let had_output = query(output).bind(id).execute(&mut **transaction).await?.rows_affected() > 0;
    Ok(transaction.erase_audit_texts(id).await? || had_words || had_output)
}
