//! Changes that the agent has proposed to its plugins and skills.

use hexis_audit::Event;
use hexis_contract::Patch;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use uuid::Uuid;

use crate::{Record, Store, StoreError};

/// Stored as this JSON, so a field is only ever added, with a default.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct StoredPatch {
    pub shown: Patch,
    /// The whole file.
    pub before: String,
    pub after: String,
}

impl Record for StoredPatch {
    const TABLE: &str = "patches";
    const MISSING: fn(String) -> StoreError = StoreError::NoPatch;

    fn id(&self) -> Uuid {
        self.shown.id
    }
}

impl Store {
    /// `digest` is that of the file as it is now.
    pub async fn log_patch(
        &self,
        patch: &Patch,
        decision: &str,
        digest: String,
        now: Timestamp,
    ) -> Result<(), StoreError> {
        let (patch_id, file, decision) = (patch.id, patch.file(), decision.to_owned());
        let mut transaction = self.exclusive().await?;
        transaction.log(Event::Patch { patch_id, file, decision, digest }, now).await?;
        Ok(transaction.commit().await?)
    }
}
