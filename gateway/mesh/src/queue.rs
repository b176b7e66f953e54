//! Jobs that wait for a node or for a free slot. The queue itself is the store.

use std::sync::Arc;
use std::sync::atomic::Ordering::SeqCst;
use std::time::Duration;

use hexis_policy::deadline;
use hexis_protocol::limits::MAX_RUNNING_JOBS;
use hexis_protocol::{JobId, JobState, NodeId, NodeName, Outcome, Queue};
use hexis_store::{StoreError, Waiting};
use jiff::Timestamp;

use crate::Mesh;
use crate::presence::PairedNode;

const RETRY: Duration = Duration::from_secs(1);

impl Mesh {
    /// Has the jobs in one of a node's queues sent, in order, as it and its slots allow.
    pub(crate) fn wake_queue(self: &Arc<Self>, node: NodeId, queue: Queue) {
        let paired = self.presence.paired(node);
        if paired.slots(queue).wakes.fetch_add(1, SeqCst) == 0 {
            self.spawn(Arc::clone(self).dispatch(node, queue, paired));
        }
    }

    async fn dispatch(self: Arc<Self>, node: NodeId, queue: Queue, paired: Arc<PairedNode>) {
        let slots = paired.slots(queue);
        while let Ok(slot) = Arc::clone(&slots.free).acquire_owned().await {
            let link = paired.open_link(true).await;
            let wakes = slots.wakes.load(SeqCst);
            match self.store.claim_job(node, queue, link.journal, Timestamp::now()).await {
                Ok(Some(job)) => self.launch(job, link, slot),
                Ok(None) if slots.wakes.compare_exchange(wakes, 0, SeqCst, SeqCst).is_ok() => {
                    return;
                }
                Ok(None) => {}
                Err(error) => {
                    tracing::error!("Cannot send a queued job: {error}");
                    tokio::time::sleep(RETRY).await;
                }
            }
        }
    }

    /// Cancels a job if its callers have all gone while it is still queued. One that was killed
    /// could not say so, and does not expect its job to start later.
    pub(crate) fn withdraw_if_abandoned(self: &Arc<Self>, id: JobId) {
        let (mesh, feed) = (Arc::clone(self), self.feeds.open(id));
        self.spawn(async move {
            let _ = feed.standing().wait_for(|standing| standing.callers == 0).await;
            let reason = "its caller went away while it waited for a slot, and it never ran";
            let outcome = Outcome::new(JobState::Cancelled, reason);
            if !feed.is_driven()
                && let Ok(Some(job)) = mesh.store.withdraw_job(id, &outcome, Timestamp::now()).await
            {
                mesh.feeds.finish(job);
            }
        });
    }

    /// Gives up the jobs that have waited long enough, and has the others sent or says why not.
    pub(crate) async fn expire(self: &Arc<Self>, queued: &[Waiting]) -> Result<(), StoreError> {
        let now = Timestamp::now();
        for job in queued {
            let paired = self.presence.paired(job.node_id);
            let online = paired.online.borrow().clone();
            let away_since = (!online.is_serving()).then(|| self.presence.away_since(&online));
            if !deadline::has_expired(job.expires_at, job.waits_for_node, away_since, now) {
                let is_full = paired.slots(job.queue).free.available_permits() == 0;
                if let Some(feed) = self.feeds.get(job.id).filter(|feed| !feed.is_driven()) {
                    feed.set_notice(
                        (is_full && online.is_serving()).then(|| no_slot(&job.node_name)),
                    );
                }
                self.wake_queue(job.node_id, job.queue);
                continue;
            }
            let why =
                if online.is_serving() { "had no free slot" } else { "was offline or paused" };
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
