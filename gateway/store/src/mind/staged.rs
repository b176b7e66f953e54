//! Imported records that are kept away from the agent.

use sqlx::any::AnyRow;
use sqlx::{AssertSqlSafe, Row, query};
use uuid::Uuid;

use super::{MindTransaction, ROWS_AT_ONCE, Result};
use crate::StoreError;
use crate::row::{Columns, Stored, find, stored, tuples};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Area {
    Review,
    Analysis,
}

#[derive(Debug, Clone)]
pub struct StagedRow {
    /// It is given when the row is added.
    pub seq: i64,
    pub id: Uuid,
    pub state: String,
    pub section: String,
    pub about: String,
    pub body: String,
}

impl Area {
    fn table(self) -> &'static str {
        match self {
            Self::Review => "staged_records",
            Self::Analysis => "analysis_records",
        }
    }
}

impl Stored for StagedRow {
    fn from_row(row: &AnyRow) -> sqlx::Result<Self> {
        Ok(Self {
            seq: row.try_get("seq")?,
            id: row.parsed("id")?,
            state: row.try_get("state")?,
            section: row.try_get("section")?,
            about: row.try_get("about")?,
            body: row.try_get("body")?,
        })
    }
}

impl MindTransaction<'_> {
    /// Passes over those whose id is taken, and returns how many it added.
    pub async fn stage(&mut self, area: Area, rows: &[StagedRow]) -> Result<u64> {
        let mut added = 0;
        for rows in rows.chunks(ROWS_AT_ONCE) {
            let (table, values) = (area.table(), tuples(rows.len(), 5));
            let mut insert = query(AssertSqlSafe(format!(
                "INSERT INTO {table} (id, state, section, about, body) VALUES {values} \
                 ON CONFLICT DO NOTHING"
            )));
            for StagedRow { id, state, section, about, body, .. } in rows {
                insert =
                    insert.bind(id.to_string()).bind(state).bind(section).bind(about).bind(body);
            }
            added += insert.execute(self.connection()).await?.rows_affected();
        }
        Ok(added)
    }

    /// Adds it, or replaces the one with its id.
    pub async fn restage(&mut self, area: Area, row: &StagedRow) -> Result {
        if self.stage(area, std::slice::from_ref(row)).await? == 0 {
            let table = area.table();
            let sql = format!("UPDATE {table} SET state = $2, about = $3, body = $4 WHERE id = $1");
            let update = query(AssertSqlSafe(sql)).bind(row.id.to_string()).bind(&row.state);
            update.bind(&row.about).bind(&row.body).execute(self.connection()).await?;
        }
        Ok(())
    }

    /// Up to `limit` after the one numbered `after`.
    pub async fn staged(
        &mut self,
        area: Area,
        state: &str,
        after: i64,
        limit: u32,
    ) -> Result<Vec<StagedRow>> {
        let table = area.table();
        let sql =
            format!("SELECT * FROM {table} WHERE state = $1 AND seq > $2 ORDER BY seq LIMIT $3");
        let page = query(AssertSqlSafe(sql)).bind(state).bind(after).bind(i64::from(limit));
        Ok(page.try_map(stored).fetch_all(self.connection()).await?)
    }

    /// The one whose id begins with `asked`.
    pub async fn find_staged(&mut self, area: Area, asked: &str) -> Result<StagedRow> {
        let missing: fn(String) -> StoreError = match area {
            Area::Review => |asked| StoreError::NoMindEntry(format!("staged record {asked}")),
            Area::Analysis => |asked| StoreError::NoMindEntry(format!("analysis record {asked}")),
        };
        find(self.connection(), area.table(), asked, |row: &StagedRow| row.id, missing).await
    }
}
