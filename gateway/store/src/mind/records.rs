//! Records as HMX has them, and goals with theirs.

use hexis_contract::Goal;
use serde::{Deserialize, Serialize};
use sqlx::any::AnyRow;
use sqlx::{AssertSqlSafe, Row, query};
use uuid::Uuid;

use super::{MindTransaction, ROWS_AT_ONCE, Result};
use crate::goals;
use crate::row::{Columns, Stored, tuples};

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct RecordRow {
    pub id: Uuid,
    pub body: String,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct GoalRow {
    pub goal: Goal,
    /// The record that it was imported as.
    pub extra: Option<String>,
}

impl MindTransaction<'_> {
    /// Up to `limit` after the one numbered `after`, each with its number.
    pub async fn records(
        &mut self,
        section: &str,
        after: i64,
        limit: i64,
    ) -> Result<Vec<(i64, RecordRow)>> {
        let sql =
            "SELECT * FROM mind_records WHERE section = $1 AND seq > $2 ORDER BY seq LIMIT $3";
        let read = |row: AnyRow| {
            Ok((
                row.try_get("seq")?,
                RecordRow { id: row.parsed("id")?, body: row.try_get("body")? },
            ))
        };
        let page = query(sql).bind(section).bind(after).bind(limit).try_map(read);
        Ok(page.fetch_all(self.connection()).await?)
    }

    pub async fn record(&mut self, id: Uuid) -> Result<Option<String>> {
        let found = sqlx::query_scalar("SELECT body FROM mind_records WHERE id = $1");
        Ok(found.bind(id.to_string()).fetch_optional(self.connection()).await?)
    }

    /// Passes over those whose id is taken, and returns how many it added.
    pub async fn add_records(&mut self, section: &str, rows: &[RecordRow]) -> Result<u64> {
        let mut added = 0;
        for rows in rows.chunks(ROWS_AT_ONCE) {
            let values = tuples(rows.len(), 3);
            let mut insert = query(AssertSqlSafe(format!(
                "INSERT INTO mind_records (id, section, body) VALUES {values} ON CONFLICT DO NOTHING"
            )));
            for RecordRow { id, body } in rows {
                insert = insert.bind(id.to_string()).bind(section).bind(body);
            }
            added += insert.execute(self.connection()).await?.rows_affected();
        }
        Ok(added)
    }

    pub async fn replace_records(&mut self, section: &str, rows: &[RecordRow]) -> Result {
        let delete = query("DELETE FROM mind_records WHERE section = $1").bind(section);
        delete.execute(self.connection()).await?;
        self.add_records(section, rows).await.map(drop)
    }

    /// Oldest first.
    pub async fn goals(&mut self) -> Result<Vec<GoalRow>> {
        let read = |row: AnyRow| {
            Ok(GoalRow {
                goal: Goal::from_row(&row)?,
                extra: row.nullable("extra", AnyRow::parsed)?,
            })
        };
        let all = query("SELECT * FROM goals ORDER BY seq").try_map(read);
        Ok(all.fetch_all(self.connection()).await?)
    }

    pub async fn replace_goals(&mut self, rows: &[GoalRow]) -> Result {
        query("DELETE FROM goals").execute(self.connection()).await?;
        for GoalRow { goal, extra } in rows {
            goals::insert(self.connection(), goal).await?;
            let update =
                query("UPDATE goals SET extra = $2 WHERE id = $1").bind(goal.id.to_string());
            update.bind(extra).execute(self.connection()).await?;
        }
        Ok(())
    }
}
