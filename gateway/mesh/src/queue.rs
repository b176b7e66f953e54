//! Jobs that wait for a node or for a free slot. The queue itself is the store.

use std::sync::Arc;
use std::sync::atomic::Ordering::SeqCst;
use std::time::Duration;

use hexis_policy::deadline;
use hexis_protocol::limits::MAX_RUNNING_JOBS;
use hexis_protocol::{JobState, NodeId, NodeName, Outcome};
use hexis_store::{StoreError, Waiting};
use jiff::Timestamp;

use crate::Mesh;
use crate::presence::Lane;

const RETRY: Duration = Duration::from_secs(1);

impl Mesh {
    /// Has the node's queued jobs sent, in order, as it and its slots allow.
    pub(crate) fn wake_queue(self: &Arc<Self>, node: NodeId) {
        let lane = self.presence.lane(node);
        if lane.wakes.fetch_add(1, SeqCst) == 0 {
            self.spawn(Arc::clone(self).dispatch(node, lane));
        }
    }

    async fn dispatch(self: Arc<Self>, node: NodeId, lane: Arc<Lane>) {
        while let Ok(slot) = Arc::clone(&lane.slots).acquire_owned().await {
            let link = lane.open_link(true).await;
            let wakes = lane.wakes.load(SeqCst);
            match self.store.claim_job(node, link.journal, Timestamp::now()).await {
                Ok(Some(job)) => self.launch(job, link, slot),
                Ok(None) if lane.wakes.compare_exchange(wakes, 0, SeqCst, SeqCst).is_ok() => return,
                Ok(None) => {}
                Err(error) => {
                    tracing::error!("Cannot send a queued job: {error}");
                    tokio::time::sleep(RETRY).await;
                }
            }
        }
    }

    /// Gives up the jobs that have waited long enough, and has the others sent.
    pub(crate) async fn expire(self: &Arc<Self>, queued: &[Waiting]) -> Result<(), StoreError> {
        let now = Timestamp::now();
        for job in queued {
            let seat = self.presence.lane(job.node_id).seat.borrow().clone();
            let away_since = (!seat.is_serving()).then(|| self.presence.away_since(&seat));
            if !deadline::has_expired(job.expires_at, job.waits_for_node, away_since, now) {
                self.wake_queue(job.node_id);
                continue;
            }
            let why = if seat.is_serving() { "had no free slot" } else { "was offline or paused" };
            let reason = format!("the node {why} for too long, and the job never ran");
            let outcome = Outcome::new(JobState::Expired, reason);
            if let Some(expired) = self.store.withdraw_job(job.id, &outcome, now).await? {
                self.feeds.finish(expired);
            }
        }
        Ok(())
    }
}

/// What a caller is told while its job waits behind others.
pub(crate) fn no_slot(node: &NodeName) -> String {
    format!("The job waits for a free slot on {node}, which runs {MAX_RUNNING_JOBS} at once.")
}
