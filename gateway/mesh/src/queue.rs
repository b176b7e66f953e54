//! Jobs that wait for a node or for a free slot. The queue itself is the store.

use std::sync::Arc;
use std::sync::atomic::Ordering::SeqCst;
use std::time::Duration;

use hexis_policy::deadline;
use hexis_protocol::{JobState, NodeId, Outcome};
use hexis_store::StoreError;
use jiff::Timestamp;

use crate::Mesh;
use crate::presence::Lane;

const SWEEP: Duration = Duration::from_secs(1);
/// Every so many sweeps, the store is searched for running jobs that nothing here drives.
const SWEEPS_PER_ADOPTION: u64 = 30;
/// How long output waits for the callers that a restart cut off.
const CALLERS_RETURN: Duration = Duration::from_secs(3);

impl Mesh {
    /// Takes up what the previous gateway process had under way.
    pub(crate) async fn take_over(self: &Arc<Self>) -> Result<(), StoreError> {
        for job in self.store.running_jobs().await? {
            if !job.asked.detached {
                self.feeds.open(job.asked.id).expect_caller(CALLERS_RETURN);
            }
            self.resume(job);
        }
        Ok(())
    }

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
                Ok(Some(job)) => self.launch(job, slot),
                Ok(None) if lane.wakes.compare_exchange(wakes, 0, SeqCst, SeqCst).is_ok() => return,
                Ok(None) => {}
                Err(error) => {
                    tracing::error!("Cannot send a queued job: {error}");
                    tokio::time::sleep(SWEEP).await;
                }
            }
        }
    }

    /// Expires queued jobs, and picks up any job whose commit succeeded though it seemed to fail.
    pub(crate) async fn sweep(self: Arc<Self>) {
        let mut failing = false;
        for round in 1.. {
            tokio::time::sleep(SWEEP).await;
            let swept = async {
                if round % SWEEPS_PER_ADOPTION == 0 {
                    self.store.running_jobs().await?.into_iter().for_each(|job| self.resume(job));
                    self.sweep_inputs().await?;
                }
                self.expire(Timestamp::now()).await
            };
            let swept = swept.await;
            if let (Err(error), false) = (&swept, failing) {
                tracing::error!("Cannot look after the queue: {error}");
            }
            failing = swept.is_err();
        }
    }

    async fn expire(self: &Arc<Self>, now: Timestamp) -> Result<(), StoreError> {
        for job in self.store.queued_jobs().await? {
            let seat = self.presence.lane(job.node_id).seat.borrow().clone();
            let away_since = (!seat.serving).then_some(seat.since);
            if !deadline::has_expired(job.expires_at, job.waits_for_node, away_since, now) {
                self.wake_queue(job.node_id);
                continue;
            }
            let why = if seat.serving { "had no free slot" } else { "was offline or paused" };
            let reason = format!("the node {why} for too long, and the job never ran");
            let outcome = Outcome::new(JobState::Expired, reason);
            if let Some(expired) = self.store.withdraw_job(job.id, &outcome, now).await? {
                self.feeds.finish(expired);
            }
        }
        Ok(())
    }
}
