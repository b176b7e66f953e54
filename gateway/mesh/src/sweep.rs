//! What no event brings about: expiry, and taking up jobs that nothing sees through.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;
use std::time::{Duration, Instant};

use hexis_store::{GatewayId, StoreError};
use jiff::Timestamp;

use crate::Mesh;

const SWEEP: Duration = Duration::from_secs(1);
const PATIENCE: Duration = Duration::from_secs(60);
/// Every so many sweeps, the store is searched for a job whose commit succeeded though it seemed
/// to fail.
const SWEEPS_PER_SEARCH: u64 = 30;
const SWEEPS_PER_ROLL_CALL: u64 = 60;
/// How long output waits for the callers that a restart cut off.
const CALLERS_RETURN: Duration = Duration::from_secs(3);
/// How long a gateway must be gone before another takes its jobs. One that restarts takes them
/// itself, and has their files.
const ABSENCE: Duration = Duration::from_secs(5);

type Absences = HashMap<GatewayId, Instant>;

impl Mesh {
    /// Takes up what earlier gateway processes had under way.
    pub(crate) async fn take_over(self: &Arc<Self>) -> Result<(), StoreError> {
        self.succeed_absent(&mut Absences::new(), Duration::ZERO).await?;
        self.take_up(true).await
    }

    pub(crate) async fn sweep(self: Arc<Self>) {
        let (mut failing, mut absences) = (false, Absences::new());
        for round in 1.. {
            tokio::time::sleep(SWEEP).await;
            self.feeds.tidy();
            let swept = tokio::time::timeout(PATIENCE, self.sweep_once(round, &mut absences)).await;
            let swept = swept.unwrap_or_else(|late| Err(std::io::Error::from(late).into()));
            if let (Err(error), false) = (&swept, failing) {
                tracing::error!("Cannot look after the queue: {error}");
            }
            failing = swept.is_err();
        }
    }

    /// Stores that the online nodes were seen now, for whoever reads that after a crash or a restore.
    pub async fn note_presence(&self) -> Result<(), StoreError> {
        self.store.still_see(&self.presence.online(), Timestamp::now()).await
    }

    async fn sweep_once(
        self: &Arc<Self>,
        round: u64,
        absences: &mut Absences,
    ) -> Result<(), StoreError> {
        if self.succeed_absent(absences, ABSENCE).await? {
            self.take_up(true).await?;
        } else if round.is_multiple_of(SWEEPS_PER_SEARCH) {
            self.take_up(false).await?;
            self.sweep_inputs().await?;
        }
        let queued = self.store.queued_jobs().await?;
        self.expire(&queued).await?;

        // Callers here may wait for a job that another gateway has sent or settled.
        let queued: HashSet<_> = queued.iter().map(|job| job.id).collect();
        for id in self.feeds.undriven().into_iter().filter(|id| !queued.contains(id)) {
            match self.store.job(id).await? {
                Some(job) if job.state.is_settled() => self.conclude(job).await?,
                Some(job) => self.observe(&job),
                None => {}
            }
        }
        if round.is_multiple_of(SWEEPS_PER_ROLL_CALL) {
            self.note_presence().await?;
        }
        Ok(())
    }

    async fn take_up(self: &Arc<Self>, await_callers: bool) -> Result<(), StoreError> {
        for job in self.store.running_jobs().await? {
            let feed = self.feeds.open(job.asked.id);
            if await_callers && !job.asked.detached && !feed.is_driven() {
                feed.expect_caller(CALLERS_RETURN);
            }
            self.resume(job);
        }
        Ok(())
    }

    /// Takes the jobs of each gateway that has been gone for `patience`. Says whether there was one.
    async fn succeed_absent(
        &self,
        absences: &mut Absences,
        patience: Duration,
    ) -> Result<bool, StoreError> {
        let Some(present) = self.peers.borrow().clone() else {
            absences.clear();
            return Ok(false);
        };
        let mut absent = self.store.busy_gateways().await?;
        absent.retain(|gateway| !present.contains(gateway));
        absences.retain(|gateway, _| absent.contains(gateway));
        absent.retain(|gateway| {
            absences.entry(*gateway).or_insert_with(Instant::now).elapsed() >= patience
        });
        for &gateway in &absent {
            self.store.succeed(gateway, Timestamp::now()).await?;
            tracing::info!("Took over the jobs of gateway {gateway}");
        }
        Ok(!absent.is_empty())
    }
}
