//! What has happened since a beat last heard: answers, and the outcomes of approvals and schedules.

use hexis_policy::flow::Marks;
use jiff::Timestamp;
use sqlx::any::AnyRow;
use sqlx::{AnyConnection, Row, query};

use crate::row::{Columns, bits, storable};
use crate::{Store, StoreError};

#[derive(Debug, Clone)]
pub struct News {
    pub seq: i64,
    pub text: String,
    pub marks: Marks,
    pub created_at: Timestamp,
}

impl Store {
    /// The oldest `limit`.
    pub async fn news(&self, limit: u32) -> Result<Vec<News>, StoreError> {
        let oldest = query("SELECT * FROM news ORDER BY seq LIMIT $1").bind(i64::from(limit));
        let read = |row: AnyRow| {
            Ok(News {
                seq: row.try_get("seq")?,
                text: row.try_get("text")?,
                marks: row.marks()?,
                created_at: row.time("created_at")?,
            })
        };
        Ok(oldest.try_map(read).fetch_all(&self.reader).await?)
    }
}

/// `beat` is the one whose words it quotes.
pub(crate) async fn add(
    database: &mut AnyConnection,
    text: &str,
    marks: Marks,
    beat: Option<String>,
    now: Timestamp,
) -> sqlx::Result<()> {
    let sql = "INSERT INTO news (text, marks, conversation_id, created_at) VALUES ($1, $2, $3, $4)";
    let insert = query(sql).bind(storable(text)).bind(bits(marks)).bind(beat);
    insert.bind(now.as_millisecond()).execute(database).await.map(drop)
}

pub(crate) async fn remove(database: &mut AnyConnection, heard: &[i64]) -> sqlx::Result<()> {
    for seq in heard {
        query("DELETE FROM news WHERE seq = $1").bind(seq).execute(&mut *database).await?;
    }
    Ok(())
}
