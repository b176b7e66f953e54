//! The jobs that a node holds. They outlive the link that they came over.

mod environment;
mod job;
mod pipe;
mod process;
mod session;
mod supervise;

use std::collections::HashMap;
use std::fs::File;
use std::sync::Arc;
use std::time::Duration;

use hexis_files::FileError;
use hexis_protocol::limits::{MAX_HELD_JOBS, MAX_RUNNING_JOBS};
use hexis_protocol::message::Start;
use hexis_protocol::output::Record;
use hexis_protocol::{JobId, JobState, Outcome, text};
use tokio::sync::{OwnedSemaphorePermit, Semaphore, watch};
use tokio::task::spawn_blocking;

pub(crate) use self::job::Job;
pub(crate) use self::session::Leader;
use crate::LivePolicy;
use crate::capability::Work;
use crate::journal::{Entry, Journal, Page};

/// A result that the gateway commits within this time is durable there, and needs no sync here.
const SYNC_AFTER: Duration = Duration::from_millis(100);
/// Jobs that hold an input at once. It bounds the disk and the cores that recordings take.
const MAX_INPUTS: usize = 2;

/// A job's stdin: a file with no name, which goes when the job ends.
pub(crate) struct Input {
    pub file: File,
    pub _room: Option<OwnedSemaphorePermit>,
}

pub(crate) struct Runner {
    journal: Journal,
    policy: Arc<LivePolicy>,
    jobs: watch::Sender<HashMap<JobId, Arc<Job>>>,
    slots: Semaphore,
    inputs: Arc<Semaphore>,
}

impl Runner {
    /// Takes over from an earlier daemon: keeps its results, and ends what it left running.
    pub async fn recover(journal: Journal, policy: Arc<LivePolicy>) -> Result<Self, FileError> {
        let recover = |(id, recovered): (JobId, crate::journal::Recovered)| async move {
            if let Some((outcome, record)) = recovered.result {
                return (id, Job::finished(outcome, &record));
            }
            tracing::warn!(
                "Job {id} was under way when the last daemon died. Ending what is left."
            );
            session::end_orphans(id, recovered.leader).await;
            let reason = "the node's daemon died while the job was under way, so it may have run \
                          in part or in whole. It was not run again.";
            (id, Job::finished(Outcome::new(JobState::Unknown, reason), &Record::default()))
        };
        let jobs =
            futures_util::future::join_all(journal.recover()?.into_iter().map(recover)).await;
        let jobs = watch::Sender::new(jobs.into_iter().collect());
        let inputs = Arc::new(Semaphore::new(MAX_INPUTS));
        Ok(Self { journal, policy, jobs, slots: Semaphore::new(MAX_RUNNING_JOBS), inputs })
    }

    pub fn journal_id(&self) -> u64 {
        self.journal.id()
    }

    pub fn held(&self) -> Vec<JobId> {
        self.jobs.borrow().keys().copied().collect()
    }

    pub fn get(&self, id: JobId) -> Option<Arc<Job>> {
        self.jobs.borrow().get(&id).cloned()
    }

    pub async fn room_for_input(&self) -> Option<OwnedSemaphorePermit> {
        Arc::clone(&self.inputs).acquire_owned().await.ok()
    }

    /// Starts a job, unless it is already held.
    pub fn start(self: &Arc<Self>, start: Start, input: Option<Input>) -> Arc<Job> {
        if let Some(held) = self.get(start.job) {
            return held;
        }
        if self.jobs.borrow().len() >= MAX_HELD_JOBS {
            let reason = format!("it already holds {MAX_HELD_JOBS} jobs. Try again later.");
            return Job::finished(Outcome::new(JobState::Refused, reason), &Record::default());
        }
        let job = Job::new(start.live);
        self.jobs.send_modify(|jobs| drop(jobs.insert(start.job, Arc::clone(&job))));
        tokio::spawn(Arc::clone(self).run(start, input, Arc::clone(&job)));
        job
    }

    /// Drops a job that the gateway has no further use for, ending it first if need be.
    pub fn forget(self: &Arc<Self>, id: JobId) {
        let Some(job) = self.get(id).filter(|job| job.release()) else { return };
        job.stop("the gateway has no such job");
        let runner = Arc::clone(self);
        tokio::spawn(async move {
            job.ended().await;
            if let Err(error) = runner.journal.forget(id) {
                tracing::warn!("{error}");
            }
            runner.jobs.send_modify(|jobs| drop(jobs.remove(&id)));
        });
    }

    /// Ends every job that is under way, and waits for that.
    pub async fn stop_all(&self, reason: &'static str) {
        let jobs: Vec<_> = self.jobs.borrow().values().cloned().collect();
        jobs.iter().for_each(|job| job.stop(reason));
        for job in jobs {
            job.ended().await;
        }
    }

    /// Waits until the gateway has every result.
    pub async fn emptied(&self) {
        let _ = self.jobs.subscribe().wait_for(HashMap::is_empty).await;
    }

    async fn run(self: Arc<Self>, start: Start, input: Option<Input>, job: Arc<Job>) {
        let id = start.job;
        let slot = tokio::select! {
            biased;
            reason = job.stopped() => return job.finish(Outcome::new(JobState::Cancelled, reason)),
            slot = self.slots.acquire() => slot,
        };
        let (work, page) = match self.admit(&start).await {
            Ok(admitted) => admitted,
            Err(reason) => {
                tracing::warn!("Refused job {id}: {}", text::escape(&reason));
                return job.finish(Outcome::new(JobState::Refused, reason));
            }
        };
        tracing::info!("Job {id} runs {}", text::argv(work.permit.argv()));
        let timeout = work.permit.timeout(Duration::from_millis(start.timeout_ms));
        let stdin = input.as_ref().map(|input| &input.file);
        let outcome = supervise::run(id, &work, stdin, timeout, &job, &page).await;
        drop((slot, input));

        let record = job.record();
        let outcome = (work.explain)(outcome, &record.stderr.head);
        if let Err(error) = page.append(&Entry::Finished(outcome.clone(), record)) {
            tracing::warn!("The result of job {id} is in memory only: {error}");
        }
        job.finish(outcome);
        if tokio::time::timeout(SYNC_AFTER, job.released()).await.is_err() {
            let _ = spawn_blocking(move || page.sync()).await;
        }
    }

    /// Asks the policy, and journals the job if it may run.
    async fn admit(&self, start: &Start) -> Result<(Work, Page), String> {
        let mut work = self.policy.decide(&start.call)?;
        work.permit =
            work.permit.as_seen(&start.rule_hash).map_err(|refusal| refusal.to_string())?;
        let (journal, id, argv) = (self.journal.clone(), start.job, work.permit.argv().to_vec());
        match spawn_blocking(move || journal.begin(id, argv)).await {
            Ok(Ok(page)) => Ok((work, page)),
            Ok(Err(error)) => Err(format!("nothing was run, since it {error}")),
            Err(error) => Err(error.to_string()),
        }
    }
}
