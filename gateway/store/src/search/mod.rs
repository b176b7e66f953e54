//! What a search reads and keeps. The same tables serve memories, passages and messages.
//!
//! A corpus's items are numbered, and [`SEGMENT`] numbers make a segment. Once a segment is full, the
//! index of its words is stored, or *sealed*. A change to one of its items opens it again.

mod items;
mod nearest;
mod said;
mod vectors;

use std::collections::BTreeSet;

use sqlx::{AnyConnection, AssertSqlSafe, query, query_as, query_scalar};

pub use self::items::Item;
pub use self::said::Said;
pub use self::vectors::StoredVector;
use crate::row::{numbers, tuples};
use crate::{Store, StoreError};

pub const SEGMENT: i64 = 8192;
const ROWS_AT_ONCE: usize = 128;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Corpus {
    Memories = 0,
    Passages = 1,
    /// What users and the agent have said in conversations.
    Messages = 2,
}

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct CorpusState {
    /// The number of the last item, or 0.
    pub newest: i64,
    /// The number of the last change to its vectors.
    pub change: i64,
    /// Those that have been sealed or changed, in order.
    pub segments: Vec<SegmentState>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct SegmentState {
    pub number: i64,
    pub version: i64,
    pub is_sealed: bool,
}

impl CorpusState {
    pub fn segment(&self, number: i64) -> SegmentState {
        let found = self.segments.binary_search_by_key(&number, |segment| segment.number);
        found.map_or(SegmentState { number, ..SegmentState::default() }, |at| self.segments[at])
    }
}

impl Store {
    pub async fn corpus_state(&self, corpus: Corpus) -> Result<CorpusState, StoreError> {
        // The first row is no segment's. One statement sees one moment.
        let sql = format!(
            "SELECT CAST(-1 AS BIGINT), COALESCE(({}), 0), \
                 COALESCE((SELECT MAX(change) FROM vectors WHERE corpus = $1), 0) \
             UNION ALL SELECT number, version, sealed FROM search_segments WHERE corpus = $1 ORDER BY 1",
            corpus.newest()
        );
        let rows = query_as(AssertSqlSafe(sql)).bind(corpus as i64).fetch_all(&self.reader);
        let rows: Vec<(i64, i64, i64)> = rows.await?;
        let segment = |&(number, version, sealed): &(i64, i64, i64)| SegmentState {
            number,
            version,
            is_sealed: sealed != 0,
        };
        let (_, newest, change) = rows.first().copied().unwrap_or_default();
        Ok(CorpusState { newest, change, segments: rows.iter().skip(1).map(segment).collect() })
    }

    /// Stores a segment's buckets, numbered from 0, unless it has changed since it had this version.
    pub async fn seal_segment(
        &self,
        corpus: Corpus,
        SegmentState { number, version, .. }: SegmentState,
        buckets: Vec<Vec<u8>>,
    ) -> Result<bool, StoreError> {
        let mut transaction = self.lock().await?;
        let sql = "INSERT INTO search_segments (corpus, number, version, sealed) VALUES ($1, $2, $3, 1) \
                   ON CONFLICT (corpus, number) DO UPDATE SET sealed = 1 \
                   WHERE search_segments.version = $3 AND search_segments.sealed = 0";
        let seal = query(sql).bind(corpus as i64).bind(number).bind(version);
        if seal.execute(&mut *transaction).await?.rows_affected() == 0 {
            return Ok(false);
        }
        let buckets: Vec<_> = buckets.iter().zip(0_i64..).collect();
        for rows in buckets.chunks(ROWS_AT_ONCE) {
            let values = tuples(rows.len(), 4);
            let sql = format!(
                "INSERT INTO search_words (corpus, bucket, segment, bytes) VALUES {values}"
            );
            let mut insert = query(AssertSqlSafe(sql));
            for &(bytes, bucket) in rows {
                insert = insert.bind(corpus as i64).bind(bucket).bind(number).bind(bytes);
            }
            insert.execute(&mut *transaction).await?;
        }
        transaction.commit().await?;
        Ok(true)
    }

    /// One bucket of one segment, if that is sealed.
    pub async fn bucket(
        &self,
        corpus: Corpus,
        segment: i64,
        bucket: i64,
    ) -> Result<Option<Vec<u8>>, StoreError> {
        let sql =
            "SELECT bytes FROM search_words WHERE corpus = $1 AND bucket = $2 AND segment = $3";
        let found = query_scalar(sql).bind(corpus as i64).bind(bucket).bind(segment);
        Ok(found.fetch_optional(&self.reader).await?)
    }

    /// These buckets of every sealed segment, each with its segment and its own number.
    pub async fn buckets(
        &self,
        corpus: Corpus,
        buckets: &[i64],
    ) -> Result<Vec<(i64, i64, Vec<u8>)>, StoreError> {
        let sql = format!(
            "SELECT segment, bucket, bytes FROM search_words WHERE corpus = $1 AND bucket IN ({})",
            numbers(buckets.iter().copied())
        );
        let found = query_as(AssertSqlSafe(sql)).persistent(false).bind(corpus as i64);
        Ok(found.fetch_all(&self.reader).await?)
    }
}

/// For items that have come into a search, or have left it. Their vectors stay.
pub(crate) async fn reopen(
    database: &mut AnyConnection,
    corpus: Corpus,
    items: impl IntoIterator<Item = i64>,
) -> sqlx::Result<()> {
    let segments: BTreeSet<i64> = items.into_iter().map(|item| item / SEGMENT).collect();
    for segment in segments {
        for sql in [
            "INSERT INTO search_segments (corpus, number, version, sealed) VALUES ($1, $2, 1, 0) \
             ON CONFLICT (corpus, number) DO UPDATE SET version = search_segments.version + 1, sealed = 0",
            "DELETE FROM search_words WHERE corpus = $1 AND segment = $2",
        ] {
            query(sql).bind(corpus as i64).bind(segment).execute(&mut *database).await?;
        }
    }
    Ok(())
}

/// For items whose text is deleted or changed. Nothing that was made from it stays.
pub(crate) async fn remove(
    database: &mut AnyConnection,
    corpus: Corpus,
    items: &[i64],
) -> sqlx::Result<()> {
    for items in items.chunks(SEGMENT as usize) {
        let items = numbers(items.iter().copied());
        let sql = format!("DELETE FROM vectors WHERE corpus = $1 AND item IN ({items})");
        query(AssertSqlSafe(sql))
            .persistent(false)
            .bind(corpus as i64)
            .execute(&mut *database)
            .await?;
    }
    reopen(database, corpus, items.iter().copied()).await
}
