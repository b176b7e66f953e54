//! Taking a forgotten memory's words out of wherever else they were written down.

use std::collections::HashSet;
use std::future::ready;

use futures_util::TryStreamExt;
use hexis_contract::Conversation;
use hexis_text as text;
use regex::bytes::{Captures, Regex as ByteRegex};
use regex::{NoExpand, Regex};
use serde_json::{Value, json};
use sqlx::any::AnyRow;
use sqlx::{AssertSqlSafe, FromRow, query, query_as};

use crate::audit::Exclusive;
use crate::{Corpus, Memory, Store, StoreError, channels, erasure, search};

const FORGOTTEN: &str = "[forgotten]";
/// A shorter memory, such as "Berlin", is also a part of much that has nothing to do with it.
const DISTINCTIVE_CHARACTERS: usize = 16;
/// The same for one that is private or has a digit, as a password has.
const DISTINCTIVE_IN_A_SECRET: usize = 6;
const SENTENCE_ENDS: [char; 8] = ['.', '!', '?', '…', '。', '！', '？', '।'];
const OUTPUTS: [&str; 4] = ["stdout_head", "stdout_tail", "stderr_head", "stderr_tail"];
/// The tools whose argument `content` or `replaces` is a memory's text.
const KEEPERS: [&str; 3] = ["remember", "correct_memory", "forget_memory"];
/// The fields of a stored message that are not prose.
const NAMES: [&str; 4] = ["role", "id", "call_id", "tool"];
/// Fields that may hold a word of Hexis's own, without which their record could not be read.
const LABELS: [&str; 7] = ["kind", "outcome", "section", "state", "status", "strategy", "type"];
/// Each table, its column, and which of its rows only quote, or nobody waits for any more.
const NOTES: [(&str, &str, &str); 11] = [
    ("deliberations", "body", "TRUE"),
    ("background_results", "text", "TRUE"),
    ("beats", "summary", "TRUE"),
    ("news", "text", "TRUE"),
    (
        "inbox",
        "text",
        "(closed_at IS NOT NULL OR conversation_id IS NOT NULL OR sender = 'the weekly digest')",
    ),
    ("inbox", "answer", "TRUE"),
    ("mind_records", "body", "section IN ('episodes', 'clusters', 'raw_units', 'in_flight_work')"),
    ("memories", "extra", "TRUE"),
    ("mind_entries", "body", "kind IN ('proposal', 'skill proposal')"),
    ("staged_records", "body", "TRUE"),
    ("analysis_records", "body", "TRUE"),
];

/// The rows that may have a memory's words. They are looked for before the write begins, since
/// that reads whole tables.
pub(crate) struct Traces {
    content: String,
    is_distinctive: bool,
    /// The words, as they are and as they stand within quotes.
    anywhere: Regex,
    /// As a list of memories has them.
    listed: Regex,
    calls: Vec<(String, Option<String>, String, String)>,
    messages: Vec<(i64, String)>,
    notes: Vec<(usize, i64, String)>,
    /// Without the words, a diff would not be true.
    patches: Vec<(String, String)>,
    jobs: Vec<(String, String)>,
    /// Each column and job, with what is to stand there.
    outputs: Vec<(&'static str, String, Vec<u8>)>,
    /// The audit entries that have their words inside, which outlast their jobs.
    entries: Vec<(String, String)>,
}

impl Store {
    pub(crate) async fn find_traces(&self, memory: &Memory) -> Result<Traces, StoreError> {
        let content = memory.content.as_str();
        let sentence = Some(content.trim_end_matches(SENTENCE_ENDS)).filter(|it| !it.is_empty());
        let sentence = sentence.unwrap_or(content);
        // A piece that no quoting changes. SQL would know the cases of too few letters.
        let pieces = sentence.split(|it| matches!(it, '"' | '\\') || text::is_hidden(it));
        let piece = pieces.max_by_key(|piece| piece.len()).unwrap_or_default();
        let piece = pattern(&format!("(?i){}", regex::escape(piece)))?;
        let has_piece = |(_, text): &(String, String)| piece.is_match(text);
        let is_secret = memory.marks.private || content.contains(char::is_numeric);
        let enough = if is_secret { DISTINCTIVE_IN_A_SECRET } else { DISTINCTIVE_CHARACTERS };

        let calls = "SELECT id, conversation_id, tool, arguments FROM calls";
        let messages = "SELECT seq, body FROM messages";
        let mut traces = Traces {
            content: content.to_owned(),
            is_distinctive: content.chars().count() >= enough,
            anywhere: anywhere(sentence)?,
            listed: pattern(&format!("(?m)^- {}", regex::escape(&text::quote(content))))?,
            calls: self.sift(calls, |it: &(_, _, _, String)| piece.is_match(&it.3)).await?,
            messages: self.sift(messages, |it: &(_, String)| piece.is_match(&it.1)).await?,
            notes: Vec::new(),
            patches: Vec::new(),
            jobs: Vec::new(),
            outputs: Vec::new(),
            entries: Vec::new(),
        };
        if !traces.is_distinctive {
            return Ok(traces);
        }
        for (place, (table, column, only)) in NOTES.into_iter().enumerate() {
            let sql =
                format!("SELECT seq, {column} FROM {table} WHERE {only} AND {column} IS NOT NULL");
            let found = self.sift(&sql, |it: &(_, String)| piece.is_match(&it.1)).await?;
            traces.notes.extend(found.into_iter().map(|(seq, text)| (place, seq, text)));
        }
        traces.patches = self.sift("SELECT id, body FROM patches", has_piece).await?;
        let jobs = "SELECT id, args FROM jobs WHERE finished_at IS NOT NULL";
        traces.jobs = self.sift(jobs, has_piece).await?;
        let entries = "SELECT subject, entry FROM audit_texts JOIN audit USING (seq) \
                       WHERE audit_texts.packed IS NULL";
        traces.entries = self.sift(entries, has_piece).await?;
        let words = ByteRegex::new(traces.anywhere.as_str()).map_err(too_long)?;
        for column in OUTPUTS {
            let sql = format!("SELECT id, {column} FROM jobs WHERE length({column}) > 0");
            let found = self.sift(&sql, |it: &(_, Vec<u8>)| words.is_match(&it.1)).await?;
            let blot = |(id, output): (_, Vec<u8>)| (column, id, blot_out(&output, &words));
            traces.outputs.extend(found.into_iter().map(blot));
        }
        Ok(traces)
    }

    pub(crate) async fn sift<T>(&self, sql: &str, keep: impl Fn(&T) -> bool) -> sqlx::Result<Vec<T>>
    where
        T: for<'row> FromRow<'row, AnyRow> + Send + Unpin,
    {
        let rows = query_as(AssertSqlSafe(sql.to_owned())).fetch(&self.reader);
        rows.try_filter(|row| ready(keep(row))).try_collect().await
    }
}

impl Traces {
    /// A short memory is taken only out of lists of memories, and of the conversations that made it.
    pub async fn erase(&self, transaction: &mut Exclusive<'_>) -> sqlx::Result<()> {
        let mut sources = HashSet::new();
        for (id, conversation, tool, arguments) in &self.calls {
            let said: Value = serde_json::from_str(arguments).unwrap_or_default();
            let made_it = KEEPERS.contains(&tool.as_str())
                && [&said["content"], &said["replaces"]]
                    .iter()
                    .any(|it| it.as_str().map(str::trim) == Some(&self.content));
            sources.extend(conversation.as_ref().filter(|_| made_it));
            if made_it || (self.is_distinctive && self.is_in(said)) {
                let mark = query("UPDATE calls SET erasing = 1 WHERE id = $1").bind(id);
                mark.execute(&mut **transaction).await?;
            }
        }
        for &(seq, _) in &self.messages {
            self.erase_in_message(transaction, seq, &sources).await?;
        }
        for (place, seq, note) in &self.notes {
            let (table, column, _) = NOTES[*place];
            let update = AssertSqlSafe(format!("UPDATE {table} SET {column} = $2 WHERE seq = $1"));
            let kept = match serde_json::from_str(note) {
                Ok(mut record) if matches!(column, "body" | "extra") => {
                    if !replace(&mut record, &self.anywhere, FORGOTTEN) {
                        continue;
                    }
                    record.to_string()
                }
                _ => self.anywhere.replace_all(note, FORGOTTEN).into_owned(),
            };
            query(update).bind(seq).bind(kept).execute(&mut **transaction).await?;
        }
        for (id, patch) in &self.patches {
            if self.is_in(serde_json::from_str(patch).unwrap_or_default()) {
                query("DELETE FROM patches WHERE id = $1")
                    .bind(id)
                    .execute(&mut **transaction)
                    .await?;
            }
        }
        if self.is_distinctive {
            channels::drop_unsent(transaction, |text| self.anywhere.is_match(text)).await?;
        }
        for (column, id, output) in &self.outputs {
            let sql =
                format!("UPDATE jobs SET {column} = $2 WHERE id = $1 AND {column} IS NOT NULL");
            query(AssertSqlSafe(sql)).bind(id).bind(output).execute(&mut **transaction).await?;
        }
        for (subject, entry) in &self.entries {
            if self.is_in(serde_json::from_str(entry).unwrap_or_default()) {
                transaction.erase_audit_texts(subject).await?;
            }
        }
        for (id, args) in &self.jobs {
            if self.is_in(serde_json::from_str(args).unwrap_or_default()) {
                erasure::erase_job(transaction, id).await?;
            }
        }
        Ok(())
    }

    async fn erase_in_message(
        &self,
        transaction: &mut Exclusive<'_>,
        seq: i64,
        sources: &HashSet<&String>,
    ) -> sqlx::Result<()> {
        // A sub-agent's calls are its parent's.
        let sql = "SELECT id, COALESCE(parent, id), body FROM messages \
                   JOIN conversations ON id = conversation_id WHERE seq = $1";
        let found = query_as(sql).bind(seq);
        let Some((conversation, caller, body)): Option<(String, String, String)> =
            found.fetch_optional(&mut **transaction).await?
        else {
            return Ok(());
        };
        let mut body: Value = serde_json::from_str(&body).unwrap_or_default();
        let is_changed = match self.is_distinctive || sources.contains(&caller) {
            true => replace(&mut body, &self.anywhere, FORGOTTEN),
            false => replace(&mut body, &self.listed, &format!("- \"{FORGOTTEN}\"")),
        };
        if !is_changed {
            return Ok(());
        }
        // A provider takes back only the very reasoning that it signed.
        body.get_mut("thoughts").map(Value::take);
        let update = query("UPDATE messages SET body = $2 WHERE seq = $1").bind(seq);
        update.bind(body.to_string()).execute(&mut **transaction).await?;
        search::remove(transaction, Corpus::Messages, &[seq]).await?;
        let retitle = "UPDATE conversations SET title = $3 WHERE id = $1 \
                       AND $2 = (SELECT MIN(seq) FROM messages WHERE conversation_id = $1) \
                       AND NOT EXISTS (SELECT 1 FROM beats WHERE beats.id = $1)";
        let title = Conversation::title_of(body["text"].as_str().unwrap_or_default());
        query(retitle)
            .bind(conversation)
            .bind(seq)
            .bind(title)
            .execute(&mut **transaction)
            .await
            .map(drop)
    }

    fn is_in(&self, mut value: Value) -> bool {
        replace(&mut value, &self.anywhere, FORGOTTEN)
    }
}

/// In either case, and not as a part of a longer word.
fn anywhere(sentence: &str) -> sqlx::Result<Regex> {
    let within_quotes = |quoted: String| quoted[1..quoted.len() - 1].to_owned();
    let mut forms = vec![
        within_quotes(text::quote(sentence)),
        within_quotes(json!(sentence).to_string()),
        sentence.to_owned(),
    ];
    forms.dedup();
    let forms: Vec<_> = forms.iter().map(|form| regex::escape(form)).collect();
    let edge = |letter: Option<char>| match letter.is_some_and(|it| it.is_ascii_alphanumeric()) {
        true => r"(?-u:\b)",
        false => "",
    };
    let (start, end) = (edge(sentence.chars().next()), edge(sentence.chars().next_back()));
    // Within quotes, a line break before it ends in a letter.
    pattern(&format!(r"(?i)(?:\\n|{start})(?:{}){end}", forms.join("|")))
}

fn pattern(source: &str) -> sqlx::Result<Regex> {
    Regex::new(source).map_err(too_long)
}

fn too_long(error: regex::Error) -> sqlx::Error {
    sqlx::Error::Encode(error.into())
}

/// The length stays, since a job's record counts its bytes.
fn blot_out(output: &[u8], words: &ByteRegex) -> Vec<u8> {
    words.replace_all(output, |found: &Captures<'_>| "*".repeat(found[0].len())).into_owned()
}

/// Replaces in each string, and says whether any had a match.
fn replace(value: &mut Value, words: &Regex, with: &str) -> bool {
    let inner: Vec<_> = match value {
        Value::String(text) if words.is_match(text) && !is_id_or_time(text) => {
            *text = words.replace_all(text, NoExpand(with)).into_owned();
            return true;
        }
        Value::Array(items) => items.iter_mut().collect(),
        Value::Object(fields) => {
            let prose = fields.iter_mut().filter(|(name, field)| is_prose(name, field));
            prose.map(|(_, field)| field).collect()
        }
        _ => Vec::new(),
    };
    inner.into_iter().filter_map(|it| replace(it, words, with).then_some(())).count() > 0
}

fn is_prose(name: &str, field: &Value) -> bool {
    let is_word = |text: &str| text.bytes().all(|it| it.is_ascii_lowercase() || it == b'_');
    !(NAMES.contains(&name) || (LABELS.contains(&name) && field.as_str().is_some_and(is_word)))
}

fn is_id_or_time(text: &str) -> bool {
    (text.contains('-') && text.parse::<uuid::Uuid>().is_ok())
        || text.parse::<jiff::Timestamp>().is_ok()
}
