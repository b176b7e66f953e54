//! The cabinet: documents, their originals and their passages.

mod deleting;
mod filing;
mod passages;

use hexis_contract::{CabinetStatus, Document, DocumentDetail, DocumentQuery};
use hexis_text as text;
use sqlx::any::AnyRow;
use sqlx::{AssertSqlSafe, FromRow, Row, query_as, query_scalar};
use uuid::Uuid;

pub use self::filing::{Original, Place, Text};
pub use self::passages::Extent;
use crate::row::{Columns, id_range, storable, unmatched};
use crate::{Store, StoreError};

/// Takes a pattern for any of its paths as `$1`, and a type or nothing as `$2`. Both engines know the
/// cases of ASCII only, here.
const FILTER: &str = r"($2 = '' OR kind = $2) AND (lower(path) LIKE $1 ESCAPE '\' OR EXISTS
    (SELECT 1 FROM document_paths AS other WHERE document = documents.id AND lower(other.path) LIKE $1 ESCAPE '\'))";

#[derive(Debug, Clone, PartialEq)]
pub struct StoredDocument {
    pub seq: i64,
    /// The number of its first passage in the index.
    pub first: i64,
    pub replaced_by: Option<Uuid>,
    pub shown: Document,
}

impl std::ops::Deref for StoredDocument {
    type Target = Document;

    fn deref(&self) -> &Document {
        &self.shown
    }
}

impl FromRow<'_, AnyRow> for StoredDocument {
    fn from_row(row: &AnyRow) -> sqlx::Result<Self> {
        let state = serde_json::Value::String(row.try_get("state")?);
        let shown = Document {
            id: row.parsed("id")?,
            sha256: row.try_get("sha256")?,
            path: row.try_get("path")?,
            title: row.try_get("title")?,
            kind: row.try_get("kind")?,
            state: serde_json::from_value(state).map_err(|why| sqlx::Error::Decode(why.into()))?,
            error: row.nullable("error", AnyRow::parsed)?,
            warnings: row.list("warnings")?,
            bytes: row.count("bytes")?.into(),
            characters: row.count("characters")?,
            pages: row.nullable("pages", AnyRow::count)?,
            passages: row.count("passages")?,
            studied: row.count("studied")?,
            added_by: row.try_get("added_by")?,
            created_at: row.time("created_at")?,
        };
        let replaced_by = row.nullable("replaced_by", AnyRow::parsed)?;
        Ok(Self { seq: row.try_get("seq")?, first: row.try_get("first")?, replaced_by, shown })
    }
}

impl Store {
    /// Up to `limit` documents, newest first. Those that were replaced are left out.
    pub async fn documents(
        &self,
        asked: &DocumentQuery,
        limit: u32,
    ) -> Result<Vec<StoredDocument>, StoreError> {
        let read = if asked.unread == Some(true) { "" } else { ", 'read'" };
        let sql = format!(
            "SELECT * FROM documents WHERE {FILTER} AND state IN ('pending', 'failed'{read}) AND seq < $3 \
             ORDER BY seq DESC LIMIT $4"
        );
        let [path, kind] = filter(asked.path.as_deref(), asked.kind.as_deref());
        let page = query_as(AssertSqlSafe(sql))
            .bind(path)
            .bind(kind)
            .bind(asked.cursor.unwrap_or(i64::MAX));
        Ok(page.bind(i64::from(limit)).fetch_all(&self.reader).await?)
    }

    /// The first and last numbers of the passages of each document that fits.
    pub async fn passage_spans(
        &self,
        path: Option<&str>,
        kind: Option<&str>,
    ) -> Result<Vec<(i64, i64)>, StoreError> {
        let sql = format!(
            "SELECT first, first + passages - 1 FROM documents WHERE {FILTER} AND state = 'read'"
        );
        let [path, kind] = filter(path, kind);
        Ok(query_as(AssertSqlSafe(sql)).bind(path).bind(kind).fetch_all(&self.reader).await?)
    }

    pub async fn document(&self, id: Uuid) -> Result<StoredDocument, StoreError> {
        let found = query_as("SELECT * FROM documents WHERE id = $1").bind(id.to_string());
        found
            .fetch_optional(&self.reader)
            .await?
            .ok_or_else(|| StoreError::NoDocument(id.to_string()))
    }

    pub async fn document_with_hash(
        &self,
        sha256: &str,
    ) -> Result<Option<StoredDocument>, StoreError> {
        let found = query_as("SELECT * FROM documents WHERE sha256 = $1").bind(storable(sha256));
        Ok(found.fetch_optional(&self.reader).await?)
    }

    /// By the start of its id or its hash, by its path, or else by the end of its path.
    pub async fn find_document(&self, asked: &str) -> Result<StoredDocument, StoreError> {
        let (path, (first, last)) = (storable(asked), id_range(asked.trim()).unwrap_or_default());
        for (condition, one, other) in [
            ("(id >= $1 AND id < $2) OR (sha256 >= $1 AND sha256 < $2)", first, last),
            (
                "id IN (SELECT document FROM document_paths WHERE path IN ($1, $2))",
                path.clone(),
                path.clone(),
            ),
            ("path IN ($1, $2) AND state <> 'replaced'", path.clone(), path.clone()),
            (
                "state <> 'replaced' AND substr(path, length(path) - length($1) + 1) IN ($1, $2)",
                format!("/{path}"),
                format!(r"\{path}"),
            ),
        ] {
            let sql =
                format!("SELECT * FROM documents WHERE {condition} ORDER BY seq DESC LIMIT 5");
            let found = query_as(AssertSqlSafe(sql)).bind(one).bind(other).fetch_all(&self.reader);
            let mut found: Vec<StoredDocument> = found.await?;
            if found.len() > 1 {
                let named =
                    |it: &StoredDocument| format!("{} ({})", it.short_id(), text::escape(&it.path));
                let (asked, matches) = (text::quote(asked), text::join(found.iter().map(named)));
                return Err(StoreError::Ambiguous { asked, matches });
            } else if let Some(document) = found.pop() {
                return Ok(document);
            }
        }
        Err(StoreError::NoDocument(unmatched(asked)))
    }

    pub async fn document_detail(
        &self,
        document: StoredDocument,
    ) -> Result<DocumentDetail, StoreError> {
        let id = document.id.to_string();
        let texts =
            async |sql| query_scalar::<_, String>(sql).bind(&id).fetch_all(&self.reader).await;
        let paths =
            texts("SELECT DISTINCT path FROM document_paths WHERE document = $1 ORDER BY path")
                .await?;
        let earlier =
            texts("SELECT id FROM documents WHERE replaced_by = $1 ORDER BY seq DESC").await?;
        let facts =
            texts("SELECT DISTINCT memory FROM memory_passages WHERE document = $1").await?;
        Ok(DocumentDetail {
            paths,
            facts: facts.len() as u32,
            replaced_by: document.replaced_by,
            earlier: earlier.iter().flat_map(|id| id.parse()).collect(),
            document: document.shown,
        })
    }

    /// It knows nothing of vectors or of Tesseract.
    pub async fn cabinet_status(&self) -> Result<CabinetStatus, StoreError> {
        let sql = "SELECT state, COUNT(*), CAST(SUM(passages) AS BIGINT), CAST(SUM(bytes) AS BIGINT) \
                   FROM documents GROUP BY state";
        let rows: Vec<(String, i64, i64, i64)> = query_as(sql).fetch_all(&self.reader).await?;
        let mut status = CabinetStatus::default();
        for (state, count, passages, bytes) in rows {
            let [count, passages, bytes] = [count, passages, bytes].map(i64::unsigned_abs);
            status.originals += count;
            status.original_bytes += bytes;
            match state.as_str() {
                "read" => (status.documents, status.passages) = (count, passages),
                "pending" => status.pending = count,
                "failed" => status.failed = count,
                _ => {}
            }
        }
        Ok(status)
    }

    pub async fn has_documents(&self) -> Result<bool, StoreError> {
        let any = query_scalar::<_, i64>("SELECT seq FROM documents WHERE state = 'read' LIMIT 1");
        Ok(any.fetch_optional(&self.reader).await?.is_some())
    }
}

fn filter(path: Option<&str>, kind: Option<&str>) -> [String; 2] {
    let kind = storable(kind.unwrap_or_default()).trim_start_matches('.').to_lowercase();
    let kind = match kind.as_str() {
        "md" => "markdown",
        "txt" => "text",
        "eml" | "mbox" | "email" => "mail",
        "ipynb" => "notebook",
        kind => kind,
    };
    [
        format!("%{}%", escape_like(&storable(path.unwrap_or_default()).to_ascii_lowercase())),
        kind.to_owned(),
    ]
}

fn escape_like(text: &str) -> String {
    text.replace('\\', r"\\").replace('%', r"\%").replace('_', r"\_")
}
