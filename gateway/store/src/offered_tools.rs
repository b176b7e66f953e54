//! The tools on offer, whose every change goes into the audit chain.

use std::collections::BTreeMap;

use hexis_audit::Event;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use sqlx::any::AnyRow;
use sqlx::{AnyExecutor, query};

use crate::row::{Columns, json};
use crate::{Store, StoreError};

/// Stored as this JSON, so a field is only ever added, with a default.
#[derive(Debug, Serialize, Deserialize)]
pub struct OfferedTools {
    /// The terms of each, in words.
    pub tools: BTreeMap<String, String>,
    /// When they last changed, or were first noted.
    pub since: Timestamp,
}

impl Store {
    pub async fn offered_tools(&self, machine: &str) -> Result<Option<OfferedTools>, StoreError> {
        Ok(load(&self.reader, machine).await?)
    }

    /// A machine's first list is no change.
    pub async fn note_offered_tools(
        &self,
        machine: &str,
        tools: BTreeMap<String, String>,
        now: Timestamp,
    ) -> Result<(), StoreError> {
        let mut transaction = self.exclusive().await?;
        if let Some(OfferedTools { tools: before, .. }) = load(&mut *transaction, machine).await? {
            if before == tools {
                return Ok(());
            }
            let differing = tools.clone().into_iter();
            let differing = differing.filter(|(name, terms)| before.get(name) != Some(terms));
            let (changed, added) = differing.partition(|(name, _)| before.contains_key(name));
            let removed = before.into_keys().filter(|name| !tools.contains_key(name)).collect();
            transaction.log(Event::Tools { added, changed, removed }, now).await?;
        }
        let sql = "INSERT INTO offered_tools (machine, body) VALUES ($1, $2) \
                   ON CONFLICT (machine) DO UPDATE SET body = $2";
        let body = json(&OfferedTools { tools, since: now })?;
        query(sql).bind(machine).bind(body).execute(&mut *transaction).await?;
        Ok(transaction.commit().await?)
    }
}

async fn load(database: impl AnyExecutor<'_>, machine: &str) -> sqlx::Result<Option<OfferedTools>> {
    let found = query("SELECT body FROM offered_tools WHERE machine = $1").bind(machine.to_owned());
    found.try_map(|row: AnyRow| row.json("body")).fetch_optional(database).await
}
