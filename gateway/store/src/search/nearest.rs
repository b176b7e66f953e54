//! The passages nearest to a query, by pgvector's index over their vectors' signs. Where there is
//! none, each gateway keeps the signs in its own memory.

use hexis_contract::EmbeddingModel;
use sqlx::{AssertSqlSafe, Connection, Executor, query_scalar};

use crate::{Store, StoreError};

/// pgvector has compared bits since 0.7.
const IS_AVAILABLE: &str = "SELECT 1::bigint FROM pg_available_extensions WHERE name = 'vector' AND \
    string_to_array(COALESCE(installed_version, default_version), '.')::int[] >= ARRAY[0, 7]";
const IS_READY: &str = "SELECT 1::bigint FROM pg_index WHERE indexrelid = to_regclass('vectors_by_signs') AND indisvalid";
/// Any number will do that is not the one in `database.rs`.
const IS_FIRST: &str = "SELECT 1::bigint WHERE pg_try_advisory_lock(448378988916)";
/// The index is made beside other writes. An earlier attempt may have left half of one.
const STEPS: [&str; 4] = [
    "CREATE EXTENSION IF NOT EXISTS vector",
    "CREATE OR REPLACE FUNCTION hexis_bits(signs bytea) RETURNS bit(384) LANGUAGE sql IMMUTABLE PARALLEL SAFE \
     AS $$ SELECT ('x' || encode(signs, 'hex'))::bit(384) $$",
    "DROP INDEX CONCURRENTLY IF EXISTS vectors_by_signs",
    "CREATE INDEX CONCURRENTLY vectors_by_signs ON vectors USING hnsw ((hexis_bits(signs)::bit(384)) bit_hamming_ops) WHERE corpus = 1",
];
/// Up to this many passages are each compared. Of more, the index finds the nearest in all documents.
const FEW: i64 = 30_000;
/// The most that pgvector finds at once.
const MAX_FOUND: usize = 1000;

impl Store {
    pub async fn has_vector_index(&self) -> Result<bool, StoreError> {
        Ok(self.postgres
            && query_scalar::<_, i64>(IS_READY).fetch_optional(&self.reader).await?.is_some())
    }

    /// Makes the index if the server has pgvector, which takes minutes for a million passages. It
    /// fails for a user who may not install the extension.
    pub async fn make_vector_index(&self) -> Result<(), StoreError> {
        if !self.postgres {
            return Ok(());
        }
        // The lock ends with this connection.
        let mut own = self.writer.acquire().await?.detach();
        for (sql, is_wanted) in [(IS_AVAILABLE, true), (IS_FIRST, true), (IS_READY, false)] {
            if query_scalar::<_, i64>(sql).fetch_optional(&mut own).await?.is_some() != is_wanted {
                return Ok(own.close().await?);
            }
        }
        for step in STEPS {
            own.execute(step).await?;
        }
        Ok(own.close().await?)
    }

    /// About the `most` nearest. With `spans`, which must not overlap, some may lie outside them.
    pub async fn nearest_passages(
        &self,
        model: EmbeddingModel,
        signs: &[u8],
        spans: &[(i64, i64)],
        most: usize,
    ) -> Result<Vec<i64>, StoreError> {
        let of_model = format!("corpus = 1 AND model = {} AND signs IS NOT NULL", model as i64);
        let is_wide = spans.iter().map(|(first, last)| last - first + 1).sum::<i64>() > FEW;
        let from = if is_wide {
            format!("vectors WHERE {of_model}")
        } else {
            let values: Vec<_> = spans
                .iter()
                .chain(&[(-1, -1)])
                .map(|(first, last)| format!("({first}, {last})"))
                .collect();
            // OFFSET keeps the planner from the index, which knows nothing of the spans.
            format!(
                "(SELECT item, signs FROM (VALUES {}) AS spans (first, last) \
                 JOIN vectors ON item BETWEEN first AND last WHERE {of_model} OFFSET 0) AS few",
                values.join(", ")
            )
        };
        let (most, signs) = (most.min(MAX_FOUND), hex::encode(signs));
        // The planner does not know that sorting all of them would take a second. A few must be sorted,
        // and forbidding that would make their plan look so costly that it is compiled first.
        let may_sort = !is_wide;
        let begin = format!(
            "BEGIN READ ONLY; SET LOCAL enable_sort = {may_sort}; SET LOCAL hnsw.ef_search = {most}"
        );
        let mut transaction = self.reader.begin_with(AssertSqlSafe(begin)).await?;
        let sql = format!(
            "SELECT item FROM {from} ORDER BY hexis_bits(signs)::bit(384) <~> X'{signs}'::bit(384) LIMIT {most}"
        );
        let items =
            query_scalar(AssertSqlSafe(sql)).persistent(false).fetch_all(&mut *transaction).await?;
        transaction.commit().await?;
        Ok(items)
    }
}
