//! Items' vectors, as a log of changes. Every write to it is exclusive, so changes commit in the
//! order of their numbers and a reader that goes on from its last one misses none.

use hexis_contract::EmbeddingModel;
use sqlx::{AssertSqlSafe, query, query_as, query_scalar};

use super::{Corpus, CorpusState, ROWS_AT_ONCE};
use crate::row::{numbers, tuples};
use crate::{Store, StoreError};

const OF_MODEL: &str = "FROM vectors WHERE corpus = $1 AND model = $2";

pub struct StoredVector {
    pub item: i64,
    pub bytes: Vec<u8>,
    pub signs: Option<Vec<u8>>,
}

impl Store {
    /// Each one's change, its item, and its signs or else its bytes: up to `limit` of them, in order.
    pub async fn vector_changes(
        &self,
        corpus: Corpus,
        model: EmbeddingModel,
        after: i64,
        limit: u32,
    ) -> Result<Vec<(i64, i64, Vec<u8>)>, StoreError> {
        let sql = format!(
            "SELECT change, item, COALESCE(signs, vector) {OF_MODEL} AND change > $3 ORDER BY change LIMIT $4"
        );
        let found = query_as(AssertSqlSafe(sql)).bind(corpus as i64).bind(model as i64);
        Ok(found.bind(after).bind(i64::from(limit)).fetch_all(&self.reader).await?)
    }

    /// The items from `first` to `last` that have a vector, each with its signs or else its bytes.
    pub async fn vectors_between(
        &self,
        corpus: Corpus,
        model: EmbeddingModel,
        [first, last]: [i64; 2],
    ) -> Result<Vec<(i64, Vec<u8>)>, StoreError> {
        let sql =
            format!("SELECT item, COALESCE(signs, vector) {OF_MODEL} AND item BETWEEN $3 AND $4");
        let found = query_as(AssertSqlSafe(sql)).bind(corpus as i64).bind(model as i64);
        Ok(found.bind(first).bind(last).fetch_all(&self.reader).await?)
    }

    pub async fn vectors(
        &self,
        corpus: Corpus,
        model: EmbeddingModel,
        items: impl IntoIterator<Item = i64>,
    ) -> Result<Vec<(i64, Vec<u8>)>, StoreError> {
        let sql = format!("SELECT item, vector {OF_MODEL} AND item IN ({})", numbers(items));
        let found = query_as(AssertSqlSafe(sql)).persistent(false);
        Ok(found.bind(corpus as i64).bind(model as i64).fetch_all(&self.reader).await?)
    }

    /// Stores nothing if a text has been changed or deleted since the corpus was in the state
    /// `read_in`, since a vector tells something of its text.
    pub async fn put_vectors(
        &self,
        corpus: Corpus,
        model: EmbeddingModel,
        vectors: &[StoredVector],
        read_in: &CorpusState,
    ) -> Result<(), StoreError> {
        let mut transaction = self.lock().await?;
        let sql = "SELECT CAST(COALESCE(SUM(version), 0) AS BIGINT) FROM search_segments WHERE corpus = $1";
        let versions: i64 =
            query_scalar(sql).bind(corpus as i64).fetch_one(&mut *transaction).await?;
        if versions != read_in.segments.iter().map(|segment| segment.version).sum::<i64>() {
            return Ok(());
        }
        for rows in vectors.chunks(ROWS_AT_ONCE) {
            let items = numbers(rows.iter().map(|row| row.item));
            let sql = format!("DELETE FROM vectors WHERE corpus = $1 AND item IN ({items})");
            let delete = query(AssertSqlSafe(sql)).persistent(false).bind(corpus as i64);
            delete.execute(&mut *transaction).await?;
            let values = tuples(rows.len(), 5);
            let sql =
                format!("INSERT INTO vectors (corpus, item, model, vector, signs) VALUES {values}");
            let mut insert = query(AssertSqlSafe(sql));
            for StoredVector { item, bytes, signs } in rows {
                insert = insert
                    .bind(corpus as i64)
                    .bind(item)
                    .bind(model as i64)
                    .bind(bytes)
                    .bind(signs);
            }
            insert.execute(&mut *transaction).await?;
        }
        Ok(transaction.commit().await?)
    }
}
