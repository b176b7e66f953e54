//! Deleting a conversation or a memory, with all that has its words.

use std::time::Duration;

use hexis_memory::{Memory, MemoryError};
use hexis_store::StoreError;

use crate::{Brain, BrainError, lock};

/// Above the time that a node takes to end a job. What a slower turn writes is erased later.
const TURN_PATIENCE: Duration = Duration::from_secs(10);
const POLL: Duration = Duration::from_millis(20);

impl Brain {
    /// Ends its turn first. A whole id also finds the calls of a conversation that is gone already.
    pub async fn delete_conversation(&self, asked: &str) -> Result<(), BrainError> {
        let id = match asked.trim().parse() {
            Ok(id) => id,
            Err(_) => self.store().find_conversation(asked).await?.id,
        };
        self.cancel_turn(id);
        let ended = async {
            while lock(&self.turns).contains_key(&id) {
                tokio::time::sleep(POLL).await;
            }
        };
        let _ = tokio::time::timeout(TURN_PATIENCE, ended).await;
        self.store().delete_conversation(id, self.now()).await?;
        Ok(self.finish_deleting().await?)
    }

    pub async fn forget(&self, asked: &str) -> Result<Memory, MemoryError> {
        let memory = self.memories.forget(asked).await?;
        self.finish_deleting().await?;
        Ok(memory)
    }

    /// Does what is left of deletions, as after a crash, or once a job has ended.
    pub async fn finish_deleting(&self) -> Result<(), StoreError> {
        for job in self.store().finish_erasing(self.now()).await? {
            // Most jobs are not captures.
            let _ = tokio::fs::remove_file(self.mesh.capture_path(job)).await;
        }
        self.decided.send_replace(());
        // The deletion stands, and a full disk must not make it look as if it had failed.
        if let Err(error) = self.store().compact(false).await {
            tracing::warn!("Cannot yet clear what was deleted out of the database's file: {error}");
        }
        Ok(())
    }
}
