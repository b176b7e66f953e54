//! Learning that the database has gone back in time.

use hexis_protocol::NodeId;
use hexis_store::{Rollback, StoreError};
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
        }
        Ok(())
    }

    /// For a database that was away, and may have come back as an older replica.
    pub(crate) async fn check_for_rollback(&self) -> Result<(), StoreError> {
        self.heed_checkpoint(&self.store.checkpoint(Timestamp::now()).await?, None).await
    }
}
