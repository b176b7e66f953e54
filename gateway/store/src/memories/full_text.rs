//! Which memories hold a word, in any of its forms. Ranking is left to the caller: the engines
//! rank differently, and both would visit every row that holds a common word.

use hexis_contract::MemoryKind;
use sqlx::{AssertSqlSafe, query_scalar};

use crate::{Store, StoreError};

impl Store {
    /// The numbers of up to `limit` memories that hold all of `words`. They are whichever come
    /// first, since PostgreSQL would have to read them all to pick any others.
    pub async fn memories_with_words(
        &self,
        words: &[&str],
        kind: Option<MemoryKind>,
        limit: u32,
    ) -> Result<Vec<i64>, StoreError> {
        if words.is_empty() {
            return Ok(Vec::new());
        }
        let of_kind = super::of_kind(kind);
        // The numbers come as one text, since the driver spends more on a row than the engine does.
        let (sql, asked) = if self.postgres {
            // MATERIALIZED hides the limit from the planner, and the inner SELECT hides the words.
            // Seeing either, it bets on reading the table in order, and loses on a rare word.
            let sql = format!(
                "WITH holders AS MATERIALIZED (SELECT seq FROM memories \
                     WHERE stems @@ (SELECT plainto_tsquery('english', $1)) {of_kind}) \
                 SELECT COALESCE(string_agg(seq::text, ','), '') \
                 FROM (SELECT seq FROM holders LIMIT $2) AS found"
            );
            (sql, words.join(" "))
        } else {
            let join = kind.map_or("", |_| "CROSS JOIN memories ON seq = memory_words.rowid");
            let sql = format!(
                "SELECT COALESCE(group_concat(found), '') FROM ( \
                     SELECT memory_words.rowid AS found FROM memory_words {join} \
                     WHERE memory_words MATCH $1 {of_kind} LIMIT $2)"
            );
            (sql, words.iter().map(|word| fts5_string(word)).collect())
        };
        let found = query_scalar(AssertSqlSafe(sql)).bind(asked.replace('\0', " "));
        let found: String = found.bind(i64::from(limit)).fetch_one(&self.reader).await?;
        Ok(found.split(',').filter_map(|seq| seq.parse().ok()).collect())
    }
}

/// Within quotes, nothing is an operator.
fn fts5_string(word: &str) -> String {
    format!("\"{}\" ", word.replace('"', "\"\""))
}
