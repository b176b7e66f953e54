//! Deleting a conversation, a memory or a document, with all that has its words.

use std::time::Duration;

use hexis_memory::{Memory, MemoryError};
use hexis_store::{StoreError, StoredDocument};

use crate::{Brain, BrainError};

/// Above the time that a node takes to end a job. What a slower turn writes is erased later.
const TURN_PATIENCE: Duration = Duration::from_secs(10);

impl Brain {
    /// Ends its turns first. A whole id also finds the calls of a conversation that is gone already.
    pub async fn delete_conversation(&self, asked: &str) -> Result<(), BrainError> {
        let id = match (self.store().find_own_conversation(asked).await, asked.trim().parse()) {
            (Err(StoreError::NoConversation(_)), Ok(id)) => id,
            (found, _) => found?.id,
        };
        let _ = tokio::time::timeout(TURN_PATIENCE, self.turns.end_all_in(id)).await;
        self.store().delete_conversation(id, self.now()).await?;
        self.turns.forget_ended();
        Ok(self.finish_deleting().await?)
    }

    pub async fn forget(&self, asked: &str) -> Result<Memory, MemoryError> {
        let memory = self.services.memories.forget(asked).await?;
        self.turns.forget_ended();
        self.finish_deleting().await?;
        Ok(memory)
    }

    pub async fn delete_document(&self, document: &StoredDocument) -> Result<(), StoreError> {
        self.store().delete_document(document).await?;
        self.turns.forget_ended();
        self.finish_deleting().await
    }

    pub async fn delete_deliberation(&self, asked: &str) -> Result<(), StoreError> {
        self.store().delete_deliberation(&self.store().find_deliberation(asked).await?).await?;
        self.turns.forget_ended();
        self.finish_deleting().await
    }

    /// Does what is left of deletions, as after a crash, or once a job has ended.
    pub async fn finish_deleting(&self) -> Result<(), StoreError> {
        for job in self.store().finish_erasing(self.now()).await? {
            self.mesh.remove_artifact(job).await;
        }
        self.decided.send_replace(());
        // The deletion stands, and a full disk must not make it look as if it had failed.
        if let Err(error) = self.store().compact().await {
            tracing::warn!("Cannot yet clear what was deleted out of the database's file: {error}");
        }
        Ok(())
    }
}
