//! Learning that the database has gone back in time.

use hexis_protocol::NodeId;
use hexis_store::{Revoked, Rollback, StoreError};
use jiff::Timestamp;

use crate::Mesh;

impl Mesh {
    /// Takes a checkpoint that the node `holder` has kept.
    pub(crate) async fn heed_checkpoint(
        &self,
        checkpoint: &str,
        holder: Option<NodeId>,
    ) -> Result<(), StoreError> {
        let found = self.store.heed_checkpoint(checkpoint, holder, Timestamp::now()).await?;
        if let Some(Rollback { notice, settled }) = found {
            tracing::warn!("{notice}");
            settled.into_iter().for_each(|job| self.feeds.finish(job));
            self.rollbacks.notify_one();
        }
        Ok(())
    }

    /// Waits until the database is found to have gone back in time. For one caller.
    pub async fn rolled_back(&self) {
        self.rollbacks.notified().await;
    }

    /// Revokes whichever of them a rollback has brought back.
    pub async fn revoke_again(&self, revoked: &Revoked) -> Result<(), StoreError> {
        for name in self.store.revoke_again(revoked, Timestamp::now()).await? {
            tracing::warn!("Revoked {name} again");
        }
        self.presence.ring_all();
        Ok(())
    }

    /// For a database that was away, and may have come back as an older replica.
    pub(crate) async fn check_for_rollback(&self) -> Result<(), StoreError> {
        self.heed_checkpoint(&self.store.checkpoint(Timestamp::now()).await?, None).await
    }
}
