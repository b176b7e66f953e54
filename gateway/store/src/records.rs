//! Short lists that are read and edited whole: the contacts, the to-do list and the patches.

use std::collections::HashMap;

use hexis_contract::{Contact, Todo};
use serde::Serialize;
use serde::de::DeserializeOwned;
use sqlx::any::AnyRow;
use sqlx::{AnyExecutor, AssertSqlSafe, query};
use uuid::Uuid;

use crate::row::{Columns, json, only_match};
use crate::{Store, StoreError};

pub trait Record: Serialize + DeserializeOwned + Clone + PartialEq + Send + Sync + Unpin {
    const TABLE: &str;
    const MISSING: fn(String) -> StoreError;

    fn id(&self) -> Uuid;

    /// The place of the one whose id begins with `asked`.
    fn find(all: &[Self], asked: &str) -> Result<usize, StoreError> {
        let start = crate::row::id_range(asked.trim()).map(|(start, _)| start);
        let is_it = |it: &(usize, Uuid)| {
            start.as_ref().is_some_and(|start| it.1.to_string().starts_with(start))
        };
        let found = all.iter().map(Self::id).enumerate().filter(is_it).collect();
        Ok(only_match(asked, found, |it| it.1, Self::MISSING)?.0)
    }
}

impl Record for Contact {
    const TABLE: &str = "contacts";
    const MISSING: fn(String) -> StoreError = StoreError::NoContact;

    fn id(&self) -> Uuid {
        self.id
    }
}

impl Record for Todo {
    const TABLE: &str = "backlog";
    const MISSING: fn(String) -> StoreError = StoreError::NoTodo;

    fn id(&self) -> Uuid {
        self.id
    }
}

impl Store {
    /// The oldest first.
    pub async fn records<T: Record>(&self) -> Result<Vec<T>, StoreError> {
        Ok(load(&self.reader).await?)
    }

    /// Stores what `edit` makes of the list, unless it fails.
    pub async fn edit_records<T: Record, R, E: From<StoreError>>(
        &self,
        edit: impl FnOnce(&mut Vec<T>) -> Result<R, E>,
    ) -> Result<R, E> {
        let mut transaction = self.lock().await.map_err(StoreError::from)?;
        let mut all: Vec<T> = load(&mut *transaction).await.map_err(StoreError::from)?;
        let mut before: HashMap<_, _> = all.iter().map(|it| (it.id(), it.clone())).collect();
        let (result, table) = (edit(&mut all)?, T::TABLE);
        let save = async {
            for record in all
                .iter()
                .filter(|it| before.remove(&it.id()).as_ref() != Some(*it))
                .collect::<Vec<_>>()
            {
                let sql = format!(
                    "INSERT INTO {table} (id, body) VALUES ($1, $2) ON CONFLICT (id) DO UPDATE SET body = $2"
                );
                query(AssertSqlSafe(sql))
                    .bind(record.id().to_string())
                    .bind(json(record)?)
                    .execute(&mut *transaction)
                    .await?;
            }
            for id in before.keys() {
                let sql = format!("DELETE FROM {table} WHERE id = $1");
                query(AssertSqlSafe(sql)).bind(id.to_string()).execute(&mut *transaction).await?;
            }
            transaction.commit().await
        };
        save.await.map_err(StoreError::from)?;
        Ok(result)
    }
}

async fn load<T: Record>(database: impl AnyExecutor<'_>) -> sqlx::Result<Vec<T>> {
    let sql = format!("SELECT body FROM {} ORDER BY seq", T::TABLE);
    query(AssertSqlSafe(sql)).try_map(|row: AnyRow| row.json("body")).fetch_all(database).await
}
