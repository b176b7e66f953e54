//! The texts that a search goes by.

use hexis_contract::{Locator, MemoryKind, file_name};
use sqlx::any::AnyRow;
use sqlx::{AssertSqlSafe, Row, query};

use super::Corpus;
use crate::row::{Columns, numbers};
use crate::{Message, Store, StoreError};

const SPOKEN: &str = r#"(body LIKE '{"role":"user"%' OR body LIKE '{"role":"assistant"%')"#;
const DAY: i64 = 24 * 60 * 60 * 1000;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Item {
    pub seq: i64,
    pub text: String,
    /// A memory's type.
    pub kind: Option<MemoryKind>,
    /// Whether it is a private memory.
    pub is_private: bool,
    /// The same for items that belong together, as a conversation's messages do.
    pub thread: String,
}

impl Corpus {
    /// The query for the number of its last item.
    pub(super) fn newest(self) -> String {
        match self {
            Self::Memories => "SELECT MAX(seq) FROM memories".to_owned(),
            Self::Passages => "SELECT MAX(seq) FROM passages".to_owned(),
            Self::Messages => {
                format!("SELECT seq FROM messages WHERE {SPOKEN} ORDER BY seq DESC LIMIT 1")
            }
        }
    }

    /// It calls its table `item`, and ends in a WHERE clause.
    fn select(self, is_postgres: bool) -> String {
        match self {
            Self::Memories => {
                "SELECT seq, content, kind, source, marks, created_at FROM memories AS item \
                               WHERE status = 'active'"
                    .to_owned()
            }
            // Both of these look up each passage's document. Left to choose while its statistics lag
            // behind an ingest, PostgreSQL goes through the passages of every document.
            Self::Passages if is_postgres => {
                "SELECT seq, text, locator, document, path, title FROM passages AS item, LATERAL \
                 (SELECT path, title, state FROM documents WHERE id = document OFFSET 0) AS own \
                 WHERE state = 'read'"
                    .to_owned()
            }
            Self::Passages => {
                "SELECT item.seq, text, locator, document, path, title FROM passages AS item \
                               CROSS JOIN documents WHERE id = document AND state = 'read'"
                    .to_owned()
            }
            Self::Messages => format!(
                "SELECT seq, conversation_id, body FROM messages AS item WHERE {SPOKEN} \
                 AND NOT EXISTS (SELECT 1 FROM beats WHERE beats.id = conversation_id) \
                 AND NOT EXISTS (SELECT 1 FROM conversations WHERE id = conversation_id AND parent IS NOT NULL)"
            ),
        }
    }

    fn item(self, row: &AnyRow) -> sqlx::Result<Item> {
        let get = |column: &str| row.try_get::<String, _>(column);
        let (text, kind, thread) = match self {
            Self::Memories => {
                let day = row.try_get::<i64, _>("created_at")? / DAY;
                (get("content")?, Some(row.parsed("kind")?), format!("{day} {}", get("source")?))
            }
            // A passage seldom repeats what its document and its section are about.
            Self::Passages => {
                let (path, title, locator): (_, _, Locator) =
                    (get("path")?, get("title")?, row.json("locator")?);
                let name = Some(file_name(&path)).filter(|name| *name != title).map(str::to_owned);
                let parts = [
                    name,
                    Some(title),
                    locator.heading,
                    locator.sheet,
                    locator.columns,
                    Some(get("text")?),
                ];
                (parts.into_iter().flatten().collect::<Vec<_>>().join("\n"), None, get("document")?)
            }
            Self::Messages => match row.json("body")? {
                Message::User { text, .. } | Message::Assistant { text, .. } => {
                    (text, None, get("conversation_id")?)
                }
                _ => Default::default(),
            },
        };
        let is_private = self == Self::Memories && row.marks()?.private;
        Ok(Item { seq: row.try_get("seq")?, text, kind, is_private, thread })
    }
}

impl Store {
    /// Those with the numbers from `first` to `last` that a search may find, in order.
    pub async fn items_between(
        &self,
        corpus: Corpus,
        first: i64,
        last: i64,
    ) -> Result<Vec<Item>, StoreError> {
        let sql = format!(
            "{} AND item.seq BETWEEN $1 AND $2 ORDER BY item.seq",
            corpus.select(self.postgres)
        );
        let found = query(AssertSqlSafe(sql)).bind(first).bind(last);
        Ok(found.try_map(|row| corpus.item(&row)).fetch_all(&self.reader).await?)
    }

    pub async fn items(&self, corpus: Corpus, seqs: &[i64]) -> Result<Vec<Item>, StoreError> {
        let sql = format!(
            "{} AND item.seq IN ({})",
            corpus.select(self.postgres),
            numbers(seqs.iter().copied())
        );
        let found = query(AssertSqlSafe(sql)).persistent(false);
        Ok(found.try_map(|row| corpus.item(&row)).fetch_all(&self.reader).await?)
    }
}
