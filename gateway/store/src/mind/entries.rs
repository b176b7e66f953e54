//! Things that wait for a decision, or record one. They are few, so each is one JSON value.

use hexis_text as text;
use serde::Serialize;
use serde::de::DeserializeOwned;
use sqlx::any::AnyRow;
use sqlx::{AssertSqlSafe, query};
use uuid::Uuid;

use super::{MindTransaction, Result};
use crate::StoreError;
use crate::row::{Columns, id_range, json, only_match};

/// Stored as its JSON, so a field is only ever added, with a default.
pub trait Entry: Serialize + DeserializeOwned + Send + Sync + Unpin {
    /// What users call it. It is stored, and never changes.
    const KIND: &'static str;

    fn id(&self) -> Uuid;
    fn state(&self) -> String;
}

impl MindTransaction<'_> {
    /// Those in one of `states`, or all if none is named. Newest first.
    pub async fn entries<T: Entry>(&mut self, states: &[&str]) -> Result<Vec<T>> {
        let places = text::join((0..states.len()).map(|place| format!("${}", place + 2)));
        let only =
            if states.is_empty() { String::new() } else { format!("AND state IN ({places})") };
        let sql = format!("SELECT body FROM mind_entries WHERE kind = $1 {only} ORDER BY seq DESC");
        let all = query(AssertSqlSafe(sql)).bind(T::KIND);
        let all = states.iter().fold(all, |all, state| all.bind(*state));
        Ok(all.try_map(body).fetch_all(self.connection()).await?)
    }

    /// The one whose id begins with `asked`.
    pub async fn find_entry<T: Entry>(&mut self, asked: &str) -> Result<T> {
        let (first, last) = id_range(asked.trim()).unwrap_or_default();
        let sql = "SELECT body FROM mind_entries WHERE kind = $1 AND id >= $2 AND id < $3 LIMIT 5";
        let found = query(sql).bind(T::KIND).bind(first).bind(last).try_map(body);
        let missing = |asked| StoreError::NoMindEntry(format!("{} {asked}", T::KIND));
        only_match(asked, found.fetch_all(self.connection()).await?, T::id, missing)
    }

    pub async fn put_entry<T: Entry>(&mut self, entry: &T) -> Result {
        let sql = "INSERT INTO mind_entries (id, kind, state, body) VALUES ($1, $2, $3, $4) \
                   ON CONFLICT (id) DO UPDATE SET state = $3, body = $4";
        let put = query(sql).bind(entry.id().to_string()).bind(T::KIND).bind(entry.state());
        Ok(put.bind(json(entry)?).execute(self.connection()).await.map(drop)?)
    }

    pub async fn remove_entry(&mut self, id: Uuid) -> Result {
        let delete = query("DELETE FROM mind_entries WHERE id = $1").bind(id.to_string());
        Ok(delete.execute(self.connection()).await.map(drop)?)
    }
}

fn body<T: Entry>(row: AnyRow) -> sqlx::Result<T> {
    row.json("body")
}
