//! The jobs that a node holds. They outlive the link that they came over.

mod admit;
pub(crate) mod environment;
mod errand;
mod expected;
mod files;
mod job;
mod notary;
mod pipe;
mod quota;
mod stdin;
mod supervise;
#[cfg_attr(unix, path = "unix/mod.rs")]
#[cfg_attr(windows, path = "windows/mod.rs")]
mod system;
mod withdrawal;

use std::collections::{HashMap, VecDeque};
use std::fs::File;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use hexis_files::FileError;
use hexis_policy::Task;
use hexis_protocol::capability::Returns;
use hexis_protocol::limits::{MAX_HELD_JOBS, MAX_RUNNING_JOBS};
use hexis_protocol::message::Start;
use hexis_protocol::output::{Record, Stream};
use hexis_protocol::receipt::Statement;
use hexis_protocol::{JobId, JobState, Outcome, Queue};
use hexis_text as text;
use tokio::sync::{OwnedSemaphorePermit, Semaphore, watch};
use tokio::task::spawn_blocking;

use self::admit::Admitted;
use self::expected::{Expected, Reserving};
pub(crate) use self::job::{Ending, Job};
pub(crate) use self::notary::Notary;
use self::quota::Quotas;
pub(crate) use self::system::{Leader, boot_id};
use crate::journal::{Journal, Recovered};
use crate::owner::desktop::{Indicator, notify};
use crate::owner::{Activity, Stage};
use crate::{LivePolicy, NodeHome, shares};

/// A result that the gateway commits within this time is durable there, and needs no sync here.
const SYNC_AFTER: Duration = Duration::from_millis(100);
/// Jobs that hold an input at once. It bounds the disk and the cores that recordings take.
const MAX_INPUTS: usize = 2;
/// With more results than this uncommitted, further ones keep only their record in memory.
const MAX_RESUMABLE: usize = 8;
/// How many forgotten jobs are known by their ids, also those that never began. Where gateways take
/// a job over from each other, the first one's start can arrive after the second has cancelled it.
const RECENT: usize = 4096;
/// The pause before a failed write to the ledger is tried again.
const RETRY: Duration = Duration::from_secs(1);

/// A job's stdin: a file with no name, which goes when the job ends.
pub(crate) struct Input {
    pub file: File,
    pub _room: Option<OwnedSemaphorePermit>,
}

pub(crate) struct Runner {
    pub journal: Journal,
    pub notary: Notary,
    pub activity: Arc<Activity>,
    pub indicator: Indicator,
    home: NodeHome,
    policy: Arc<LivePolicy>,
    quotas: Quotas,
    forgotten: Mutex<VecDeque<JobId>>,
    expected: Arc<Expected>,
    jobs: watch::Sender<HashMap<JobId, Arc<Job>>>,
    slots: [Semaphore; Queue::ALL.len()],
    inputs: Arc<Semaphore>,
    pub servers: hexis_mcp::Pool,
}

impl Runner {
    /// Takes over from an earlier daemon: keeps its results, and ends what it left running.
    pub async fn recover(
        home: &NodeHome,
        journal: Journal,
        notary: Notary,
        policy: Arc<LivePolicy>,
    ) -> Result<Self, FileError> {
        let recover = async |(id, recovered): (JobId, Recovered)| {
            if let Some((outcome, receipt, record)) = recovered.result {
                receipt.iter().for_each(|receipt| notary.restore(receipt));
                return (id, Job::finished((outcome, receipt), &record));
            }
            tracing::warn!(
                "Job {id} was under way when the last daemon died. Ending what is left."
            );
            system::end_orphans(id, recovered.leader).await;
            let reason = "the node's daemon died while the job was under way, so it may have run \
                          in part or in whole. It was not run again.";
            let outcome = Outcome::new(JobState::Unknown, reason);
            let receipt = recovered.begun.map(|begun| notary.sign(begun, &outcome, None, &[]));
            // So that a further restart does not log it again.
            let _ = journal
                .reopen(id)
                .and_then(|page| page.finish(&outcome, receipt.clone(), Record::default()));
            (id, Job::finished((outcome, receipt), &Record::default()))
        };
        let jobs =
            futures_util::future::join_all(journal.recover()?.into_iter().map(recover)).await;
        Ok(Self {
            jobs: watch::Sender::new(jobs.into_iter().collect()),
            journal,
            activity: Arc::clone(&notary.activity),
            notary,
            indicator: Indicator::default(),
            home: home.clone(),
            quotas: Quotas::new(home.folder()),
            policy,
            forgotten: Mutex::default(),
            expected: Arc::default(),
            slots: Queue::ALL.map(|_| Semaphore::new(MAX_RUNNING_JOBS)),
            inputs: Arc::new(Semaphore::new(MAX_INPUTS)),
            servers: hexis_mcp::Pool::default(),
        })
    }

    pub fn held(&self) -> Vec<JobId> {
        self.jobs.borrow().keys().copied().collect()
    }

    /// The jobs whose results no gateway has yet said to forget.
    pub fn uncommitted(&self) -> Vec<JobId> {
        self.jobs.borrow().iter().filter(|(_, job)| job.has_ended()).map(|(id, _)| *id).collect()
    }

    pub fn get(&self, id: JobId) -> Option<Arc<Job>> {
        self.jobs.borrow().get(&id).cloned()
    }

    pub async fn room_for_input(&self) -> Option<OwnedSemaphorePermit> {
        Arc::clone(&self.inputs).acquire_owned().await.ok()
    }

    /// Prepares for a job that is about to be started. It is not held by that.
    pub fn expect(&self, id: JobId) {
        if self.get(id).is_none() {
            self.expected.add(&self.journal, id);
        }
    }

    /// Starts a job, unless it is already held. `None` if it has been and gone.
    pub fn start(self: &Arc<Self>, start: Start, input: Option<Input>) -> Option<Arc<Job>> {
        let (held, reserving) = (self.get(start.job), self.expected.take(start.job));
        if held.is_some() || self.forgotten().contains(&start.job) {
            return held;
        }
        let refusal = match self.journal.ledger.contains(start.job) {
            Ok(true) => return None,
            Ok(false) => (self.jobs.borrow().len() >= MAX_HELD_JOBS)
                .then(|| format!("it already holds {MAX_HELD_JOBS} jobs. Try again later.")),
            Err(error) => Some(format!("nothing was run, since it {error}")),
        };
        if let Some(reason) = refusal {
            let ending = self.unstarted(&start, Outcome::new(JobState::Refused, reason));
            return Some(Job::finished(ending, &Record::default()));
        }
        let job = Job::new(start.live);
        self.jobs.send_modify(|jobs| drop(jobs.insert(start.job, Arc::clone(&job))));
        self.activity.add(&start);
        tokio::spawn(Arc::clone(self).run(start, input, reserving, Arc::clone(&job)));
        Some(job)
    }

    /// The end of a job that never ran.
    pub fn unstarted(&self, start: &Start, outcome: Outcome) -> Ending {
        let (begun, asker) = (Statement::begun(start, Vec::new()), self.activity.remove(start.job));
        let receipt = self.notary.sign(begun, &outcome, asker, &start.call.args);
        (outcome, Some(receipt))
    }

    /// Drops a job that the gateway has no further use for, ending it first if need be.
    pub fn forget(self: &Arc<Self>, id: JobId) {
        let mut forgotten = self.forgotten();
        forgotten.truncate(RECENT - 1);
        forgotten.push_front(id);
        let Some(job) = self.get(id).filter(|job| job.release()) else { return };
        job.stop("the gateway has no such job");
        let runner = Arc::clone(self);
        tokio::spawn(async move {
            job.ended().await;
            if let Some(receipt) = job.receipt() {
                let runner = Arc::clone(&runner);
                let _ = spawn_blocking(move || runner.notary.sync(&receipt)).await;
            }
            for attempt in 0.. {
                let journal = runner.journal.clone();
                match spawn_blocking(move || journal.forget(id)).await {
                    Ok(Err(error)) if attempt == 0 => tracing::warn!("{error}"),
                    Ok(Err(_)) => {}
                    _ => break,
                }
                tokio::time::sleep(RETRY).await;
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

    fn forgotten(&self) -> MutexGuard<'_, VecDeque<JobId>> {
        self.forgotten.lock().unwrap_or_else(PoisonError::into_inner)
    }

    async fn run(
        self: Arc<Self>,
        start: Start,
        input: Option<Input>,
        reserving: Option<Reserving>,
        job: Arc<Job>,
    ) {
        let id = start.job;
        let Admitted { slot, work, mut begun, page } = match self
            .admit(&start, reserving, &job)
            .await
        {
            Ok(admitted) => admitted,
            Err(outcome) => {
                if outcome.state() == JobState::Refused {
                    tracing::warn!("Refused job {id}: {}", outcome.reason().unwrap_or_default());
                }
                return job.finish(self.unstarted(&start, outcome));
            }
        };
        tracing::info!("Job {id} runs {}", text::argv(work.permit.argv()));
        self.activity.advance(id, Stage::Running, work.permit.argv());
        let timeout = work.permit.timeout(Duration::from_millis(start.timeout_ms));
        let watch = self.end_if_withdrawn(&start, &work, &job);
        let outcome = match work.permit.task() {
            Task::Program(argv) => {
                let file = input.as_ref().map(|input| &input.file);
                supervise::run(id, argv, &work, file, timeout, &job, &page).await
            }
            Task::Errand(errand) => {
                Box::pin(errand::run(&self.servers, &work.permit, errand, timeout, &job)).await
            }
            Task::Files(task) => {
                let (share, barred) =
                    (start.call.capability.share_name(), shares::state(&self.home));
                let (outcome, hash) =
                    Box::pin(files::run(task, share, barred, timeout, &job)).await;
                begun.argv.extend(hash.map(|hash| format!("blake3:{hash}")));
                outcome
            }
        };
        drop((slot, input, watch));

        let mut record = job.record();
        let outcome = match ((work.explain)(outcome, &record.stderr.head), work.returns) {
            (outcome, Returns::Artifact(kind))
                if outcome.state() == JobState::Succeeded
                    && !record.stdout.head.starts_with(kind.signature) =>
            {
                let kind = kind.extension.to_uppercase();
                Outcome::new(
                    JobState::Failed,
                    format!("its program wrote something other than a {kind}"),
                )
            }
            (outcome, _) => outcome,
        };
        work.returns.trim(&mut record);
        let ([stdout, stderr], asker) =
            (Stream::BOTH.map(|it| Some(job.sum(it))), self.activity.remove(id));
        if let Some(title) = work.announcement.filter(|_| outcome.state() == JobState::Succeeded) {
            notify(title, format!("Asked by {}.", asker.as_deref().unwrap_or("its gateway")));
        }
        let receipt =
            Some(self.notary.sign(Statement { stdout, stderr, ..begun }, &outcome, asker, &[]));
        if let Err(error) = page.finish(&outcome, receipt.clone(), record) {
            tracing::warn!("The result of job {id} is in memory only: {error}");
        }
        if self.uncommitted().len() >= MAX_RESUMABLE {
            job.shrink();
        }
        job.finish((outcome, receipt));
        if tokio::time::timeout(SYNC_AFTER, job.released()).await.is_err() {
            let _ = spawn_blocking(move || page.sync()).await;
        }
    }
}
