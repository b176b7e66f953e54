//! Putting a document in. Its original is committed first, and its text in a second step.

use hexis_contract::{DocumentState, Locator, Warning};
use jiff::Timestamp;
use sqlx::{AnyConnection, AssertSqlSafe, query, query_as, query_scalar};
use uuid::Uuid;

use super::StoredDocument;
use crate::memories::{delete_facts, settle_facts};
use crate::row::{json, list, storable, tuples};
use crate::{Corpus, Store, StoreError, search};

const PIECE: usize = 1 << 20;
const PASSAGES_AT_ONCE: usize = 100;

pub struct Original<'a> {
    pub sha256: &'a str,
    pub path: &'a str,
    pub title: &'a str,
    pub bytes: &'a [u8],
    pub added_by: &'a str,
}

/// What was read from an original.
#[derive(Default)]
pub struct Text {
    pub kind: String,
    pub title: String,
    pub pages: Option<u32>,
    pub warnings: Vec<Warning>,
    pub passages: Vec<(Locator, String)>,
}

/// Where a file stands, so that its next content can replace this one.
pub struct Place<'a> {
    pub path: &'a str,
    pub machine: &'a str,
}

impl Store {
    /// Returns the document that has this content, whether it is new or not.
    pub async fn add_original(
        &self,
        original: Original<'_>,
        now: Timestamp,
    ) -> Result<StoredDocument, StoreError> {
        let (id, mut transaction) = (Uuid::new_v4().to_string(), self.writer.begin().await?);
        let sql = "INSERT INTO documents (id, sha256, path, title, kind, state, bytes, added_by, created_at) \
                   VALUES ($1, $2, $3, $4, '', 'pending', $5, $6, $7) ON CONFLICT (sha256) DO NOTHING";
        let insert = query(sql).bind(&id).bind(original.sha256).bind(storable(original.path));
        let insert = insert.bind(storable(original.title)).bind(original.bytes.len() as i64);
        let insert = insert.bind(storable(original.added_by)).bind(now.as_millisecond());
        if insert.execute(&mut *transaction).await?.rows_affected() == 1 {
            for (piece, place) in original.bytes.chunks(PIECE).zip(0_i64..) {
                let insert =
                    query("INSERT INTO originals (document, place, bytes) VALUES ($1, $2, $3)");
                insert.bind(&id).bind(place).bind(piece).execute(&mut *transaction).await?;
            }
        }
        let document = query_as("SELECT * FROM documents WHERE sha256 = $1").bind(original.sha256);
        let document = document.fetch_one(&mut *transaction).await?;
        transaction.commit().await?;
        Ok(document)
    }

    /// A piece of an original, counting from 0.
    pub async fn original_piece(
        &self,
        document: Uuid,
        place: i64,
    ) -> Result<Option<Vec<u8>>, StoreError> {
        let piece = query_scalar("SELECT bytes FROM originals WHERE document = $1 AND place = $2");
        Ok(piece.bind(document.to_string()).bind(place).fetch_optional(&self.reader).await?)
    }

    /// Whether a search finds what was last read from this place.
    pub async fn has_read_from(&self, place: &Place<'_>) -> Result<bool, StoreError> {
        let found = query("SELECT document FROM document_paths WHERE path = $1 AND machine = $2");
        let found = found.bind(storable(place.path)).bind(storable(place.machine));
        Ok(found.fetch_optional(&self.reader).await?.is_some())
    }

    pub async fn note_unreadable(&self, document: Uuid, why: &str) -> Result<(), StoreError> {
        let sql = "UPDATE documents SET state = 'failed', error = $2 WHERE id = $1 AND kind = ''";
        let update = query(sql).bind(document.to_string()).bind(storable(why));
        Ok(update.execute(&self.writer).await.map(drop)?)
    }

    /// For an original that turned out to be no document.
    pub async fn discard_original(&self, document: Uuid) -> Result<(), StoreError> {
        let delete = query("DELETE FROM documents WHERE id = $1 AND state = 'pending'");
        Ok(delete.bind(document.to_string()).execute(&self.writer).await.map(drop)?)
    }

    /// Makes a document current, with `text` if that is more than it has. Says whether that has replaced
    /// another document at `place`.
    pub async fn file_document(
        &self,
        document: Uuid,
        text: Option<&Text>,
        place: Option<Place<'_>>,
    ) -> Result<(StoredDocument, bool), StoreError> {
        let (id, mut transaction) = (document.to_string(), self.lock().await?);
        let before = load(&mut transaction, &id).await?;
        if let Some(text) =
            text.filter(|it| before.kind.is_empty() || it.passages.len() > before.passages as usize)
        {
            if before.passages > 0 {
                drop_text(&mut transaction, &before).await?;
            }
            add_text(&mut transaction, &id, text).await?;
        }
        if before.state == DocumentState::Replaced {
            set_successor(&mut transaction, &before, None).await?;
            if let Some(place) = &place {
                rename(&mut transaction, &before, &storable(place.path)).await?;
            }
        }
        let mut has_replaced = false;
        if let Some(place) = place {
            has_replaced = take_place(&mut transaction, &id, &place).await?;
        }
        let document = load(&mut transaction, &id).await?;
        transaction.commit().await?;
        Ok((document, has_replaced))
    }
}

async fn load(database: &mut AnyConnection, id: &str) -> Result<StoredDocument, StoreError> {
    let found = query_as("SELECT * FROM documents WHERE id = $1").bind(id).fetch_optional(database);
    found.await?.ok_or_else(|| StoreError::NoDocument(id.to_owned()))
}

/// With all that goes by the numbers of its passages.
async fn drop_text(database: &mut AnyConnection, document: &StoredDocument) -> sqlx::Result<()> {
    let id = document.id.to_string();
    delete_facts(database, &id).await?;
    search::remove(database, Corpus::Passages, &document.seqs().collect::<Vec<_>>()).await?;
    for table in ["memory_passages", "desk", "passages"] {
        let delete = query(AssertSqlSafe(format!("DELETE FROM {table} WHERE document = $1")));
        delete.bind(&id).execute(&mut *database).await?;
    }
    Ok(())
}

async fn add_text(database: &mut AnyConnection, id: &str, text: &Text) -> sqlx::Result<()> {
    let (mut start, mut number) = (0, 0_i64);
    for rows in text.passages.chunks(PASSAGES_AT_ONCE) {
        let values = tuples(rows.len(), 7);
        let sql = format!(
            "INSERT INTO passages (document, number, start, length, page, locator, text) VALUES {values}"
        );
        let mut insert = query(AssertSqlSafe(sql)).persistent(rows.len() == PASSAGES_AT_ONCE);
        for (locator, text) in rows {
            let (length, page) = (text.chars().count() as i64, locator.page.or(locator.slide));
            number += 1;
            insert = insert.bind(id).bind(number).bind(start).bind(length);
            insert =
                insert.bind(page.map_or(0, i64::from)).bind(json(locator)?).bind(storable(text));
            start += length;
        }
        insert.execute(&mut *database).await?;
    }
    let sql = "UPDATE documents SET state = 'read', error = NULL, studied = 0, kind = $2, title = $3, \
               pages = $4, warnings = $5, characters = $6, passages = $7, \
               first = COALESCE((SELECT seq FROM passages WHERE document = $1 AND number = 1), 0) WHERE id = $1";
    let update = query(sql).bind(id).bind(storable(&text.kind)).bind(storable(&text.title));
    let update = update.bind(text.pages.map(i64::from)).bind(list(&text.warnings)?);
    update.bind(start).bind(number).execute(database).await.map(drop)
}

/// What stood there before is replaced, unless it still stands somewhere else.
async fn take_place(
    database: &mut AnyConnection,
    id: &str,
    place: &Place<'_>,
) -> sqlx::Result<bool> {
    let (path, machine) = (storable(place.path), storable(place.machine));
    let sql = "SELECT * FROM documents WHERE id <> $3 AND \
               (id = (SELECT document FROM document_paths WHERE path = $1 AND machine = $2) \
                OR (path = $1 AND state = 'failed'))";
    let earlier = query_as(sql).bind(&path).bind(&machine).bind(id).fetch_all(&mut *database);
    let earlier: Vec<StoredDocument> = earlier.await?;
    let sql = "INSERT INTO document_paths (path, machine, document) VALUES ($1, $2, $3) \
               ON CONFLICT (path, machine) DO UPDATE SET document = $3 WHERE document_paths.document <> $3";
    query(sql).bind(&path).bind(&machine).bind(id).execute(&mut *database).await?;
    for document in &earlier {
        let elsewhere = query_scalar(
            "SELECT path FROM document_paths WHERE document = $1 ORDER BY path LIMIT 1",
        );
        match elsewhere.bind(document.id.to_string()).fetch_optional(&mut *database).await? {
            Some::<String>(other) if document.path == path => {
                rename(database, document, &other).await?
            }
            Some(_) => {}
            None => set_successor(database, document, Some(id)).await?,
        }
    }
    Ok(earlier.iter().any(|document| document.state == DocumentState::Read))
}

/// The index has the file's name with each passage.
async fn rename(
    database: &mut AnyConnection,
    document: &StoredDocument,
    path: &str,
) -> sqlx::Result<()> {
    let update =
        query("UPDATE documents SET path = $2 WHERE id = $1").bind(document.id.to_string());
    update.bind(path).execute(&mut *database).await?;
    search::reopen(database, Corpus::Passages, document.seqs()).await
}

/// Takes a document out of searches, or with `None` brings it back.
async fn set_successor(
    database: &mut AnyConnection,
    document: &StoredDocument,
    successor: Option<&str>,
) -> sqlx::Result<()> {
    let id = document.id.to_string();
    match successor {
        // Each earlier version names the newest, so that one look finds them all.
        Some(successor) => {
            let sql = "UPDATE documents SET state = 'replaced', replaced_by = $2 WHERE id = $1 OR replaced_by = $1";
            query(sql).bind(&id).bind(successor).execute(&mut *database).await?;
            // A part of it is no part of its successor.
            query("DELETE FROM desk WHERE document = $1 AND (part <> '' OR pinned = 0)")
                .bind(&id)
                .execute(&mut *database)
                .await?;
            let sql = "UPDATE desk SET document = $2, last = (SELECT passages FROM documents WHERE id = $2) \
                       WHERE document = $1 AND NOT EXISTS (SELECT 1 FROM desk WHERE document = $2 AND part = '')";
            query(sql).bind(&id).bind(successor).execute(&mut *database).await?;
        }
        None => {
            let sql = "UPDATE documents SET state = 'read', replaced_by = NULL WHERE id = $1";
            query(sql).bind(&id).execute(&mut *database).await?;
        }
    }
    search::remove(database, Corpus::Passages, &document.seqs().collect::<Vec<_>>()).await?;
    settle_facts(database, &id).await
}

impl StoredDocument {
    /// The numbers of its passages in the index.
    pub fn seqs(&self) -> std::ops::Range<i64> {
        self.first..self.first + i64::from(self.passages)
    }
}
