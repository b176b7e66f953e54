//! Sees one job through from `running` to its result, over as many links as that takes.
//!
//! A job runs at most once because of three rules. The node journals a job before it spawns. It
//! drops a result only when told to, which happens only after that is committed, and keeps the id
//! for good. And a start is sent only on a link that was already open when the store last had the
//! job as running, and on which the job is known not to have arrived: it is new, or the same
//! journal has no record of it.

use std::io;
use std::sync::Arc;
use std::time::Duration;

use hexis_policy::deadline;
use hexis_protocol::frame::{self, FrameError};
use hexis_protocol::limits::MAX_FRAME;
use hexis_protocol::message::{JobControl, Reply, Request, Resume, Start};
use hexis_protocol::output::{Offsets, Stream};
use hexis_protocol::receipt::Receipt;
use hexis_protocol::{JobId, JobState, Outcome, Queue};
use hexis_store::{Job, StoreError};
use jiff::Timestamp;
use quinn::SendStream;
use tokio::sync::{Notify, OwnedSemaphorePermit};

use crate::Mesh;
use crate::artifact::ArtifactFile;
use crate::feed::{Feed, Standing};
use crate::presence::PairedNode;
use crate::queue::no_slot;
use crate::route::Link;

/// The pause before a broken stream or a failed commit is tried again.
const RETRY: Duration = Duration::from_millis(250);
/// How long output waits for a caller before the node is asked whether the program still runs.
const STALL: Duration = Duration::from_secs(1);
/// While a node is away, how often the store is asked what other gateways have decided.
const RECHECK: Duration = Duration::from_secs(5);
const NO_DATABASE: &str = "The gateway has lost its database. Waiting for it to come back.";

impl Mesh {
    /// Sends a job that was committed as running a moment ago, while `link` was open.
    pub(crate) fn launch(self: &Arc<Self>, job: Job, link: Arc<Link>, slot: OwnedSemaphorePermit) {
        self.drive(job, Some(link), Some(slot));
    }

    /// Takes up a job that may have been sent, unless it is being driven already.
    pub(crate) fn resume(self: &Arc<Self>, job: Job) {
        let (paired, queue) =
            (self.presence.paired(job.asked.node_id), Queue::of(&job.asked.call.capability));
        let slots = Arc::clone(&paired.slots(queue).free);
        self.drive(job, None, slots.try_acquire_owned().ok());
    }

    fn drive(
        self: &Arc<Self>,
        job: Job,
        unsent: Option<Arc<Link>>,
        slot: Option<OwnedSemaphorePermit>,
    ) {
        let feed = self.feeds.open(job.asked.id);
        if !feed.claim() {
            return;
        }
        let paired = self.presence.paired(job.asked.node_id);
        let mesh = Arc::clone(self);
        let driver = Driver { mesh, paired, feed, job, unsent, artifact: None, receipt: None };
        self.spawn(async move {
            driver.run().await;
            drop(slot);
        });
    }
}

struct Driver {
    mesh: Arc<Mesh>,
    paired: Arc<PairedNode>,
    feed: Arc<Feed>,
    job: Job,
    /// The link on which the job may be started.
    unsent: Option<Arc<Link>>,
    artifact: Option<ArtifactFile>,
    receipt: Option<Box<Receipt>>,
}

/// How the wait for a job ended.
enum Verdict {
    /// The node answered, or is there to be told that the job is over.
    Heard(Outcome),
    /// The node stayed away.
    Overdue,
}

impl Driver {
    async fn run(mut self) {
        let verdict = loop {
            // The job was read before it was claimed, and something else may have settled it since.
            if self.unsent.is_none() && self.reread().await.is_none() {
                return;
            }
            if self.job.cancel_requested {
                self.feed.cancel();
            }
            let (feed, paired) = (Arc::clone(&self.feed), Arc::clone(&self.paired));
            let verdict = tokio::select! {
                verdict = self.pursue() => verdict,
                _ = feed.settled() => Some(Verdict::Overdue),
                () = paired.revoked.cancelled() => Some(Verdict::Overdue),
            };
            match verdict {
                Some(verdict) => break verdict,
                None => self.unsent = None,
            }
        };
        let mut outcome = match &verdict {
            Verdict::Heard(outcome) => outcome.clone(),
            Verdict::Overdue => Outcome::new(
                JobState::Unknown,
                "the node stayed away past the job's deadline, so it may or may not have run. \
                 Its result will replace this if it comes back with one.",
            ),
        };
        if let Some(artifact) = self.artifact.take() {
            outcome = artifact.finish(&self.mesh, outcome).await;
        }
        let Some(job) = self.commit(&outcome).await else { return };
        if job.asked.call.input().is_some() {
            self.mesh.drop_input(job.asked.id).await;
        }
        self.mesh.feeds.finish(job.clone());

        let Some(link) = self.paired.online.borrow().open_link() else { return };
        match verdict {
            Verdict::Heard(_) => link.forget(job.asked.id).await,
            // It came back this instant, when the job still seemed to be taken care of.
            Verdict::Overdue => self.mesh.resume(job),
        }
    }

    /// `None` once the job needs no result, which its callers are then told.
    async fn reread(&mut self) -> Option<()> {
        loop {
            match self.mesh.store.job(self.job.asked.id).await {
                Ok(None) => return None,
                Ok(Some(job)) if job.awaits_result() => {
                    self.job = Job { sent_at: job.sent_at.max(self.job.sent_at), ..job };
                    return Some(());
                }
                Ok(Some(job)) => {
                    if self.mesh.conclude(job).await.is_ok() {
                        return None;
                    }
                }
                Err(_) => self.feed.set_notice(Some(NO_DATABASE.to_owned())),
            }
            tokio::time::sleep(RETRY).await;
        }
    }

    /// `None` after a break or a wait, when the job is to be read anew.
    async fn pursue(&mut self) -> Option<Verdict> {
        let (kind, is_own) =
            (self.job.asked.returns().artifact(), self.mesh.answers_for(&self.job));
        if let Some(kind) = kind.filter(|_| is_own && self.artifact.is_none()) {
            match ArtifactFile::open(&self.mesh, self.job.asked.id, kind).await {
                Ok(artifact) => self.artifact = Some(artifact),
                Err(outcome) => return Some(Verdict::Heard(outcome)),
            }
        }
        let link = match self.await_link().await {
            Ok(link) => link,
            Err(verdict) => return verdict,
        };
        loop {
            match self.exchange(&link).await {
                Ok(Some(outcome)) if is_own || kind.is_none() => {
                    return Some(Verdict::Heard(outcome));
                }
                Ok(None) if is_own => match self.weigh_no_record(&link).await {
                    Ok(Some(outcome)) => return Some(Verdict::Heard(outcome)),
                    Ok(None) if self.mesh.answers_for(&self.job) => {
                        self.unsent = Some(Arc::clone(&link))
                    }
                    Ok(None) | Err(_) => break,
                },
                Ok(_) | Err(FrameError::Broken(_)) => break,
                Err(fault) => {
                    let reason = format!("the node's answer cannot be read, since {fault}");
                    return Some(Verdict::Heard(Outcome::new(JobState::Unknown, reason)));
                }
            }
        }
        let _ = tokio::time::timeout(RETRY, link.closed()).await;
        None
    }

    /// The node's link or, after a while without one, whether it has stayed away for too long.
    async fn await_link(&self) -> Result<Arc<Link>, Option<Verdict>> {
        let online = self.paired.online.borrow().clone();
        let link = match online.open_link() {
            Some(link) => link,
            None => {
                let (now, Job { asked, sent_at, node_name, .. }) = (Timestamp::now(), &self.job);
                let since =
                    if online.is_empty() { self.mesh.presence.away_since(&online) } else { now };
                let due = deadline::unknown_at(sent_at.unwrap_or(now), asked.timeout, since);
                let left = due.duration_since(now).try_into().map_err(|_| Verdict::Overdue)?;
                self.feed
                    .set_notice(Some(format!("{node_name} is offline. Waiting for it to report.")));
                let link = tokio::time::timeout(RECHECK.min(left), self.paired.open_link(false));
                link.await.map_err(|_| None)?
            }
        };
        self.feed.set_notice(None);
        Ok(link)
    }

    /// One stream's worth of the job. `None` if the node has no record of it.
    async fn exchange(&mut self, link: &Arc<Link>) -> Result<Option<Outcome>, FrameError> {
        let unsent = self.unsent.take().is_some_and(|allowed| Arc::ptr_eq(&allowed, link));
        let (mut send, mut receive) = link.open().await?;
        let (feed, whole) = (Arc::clone(&self.feed), self.artifact.is_some());
        let (live, cancelled) = orders(&feed.standing().borrow(), whole);
        // In one write, so that the node has both before it asks its owner.
        let asker = self.job.asked.asker.clone().map(|it| frame::encode(&JobControl::Asker(it)));
        let frames = [
            frame::encode(&self.request(unsent && !cancelled, live))?,
            asker.transpose()?.unwrap_or_default(),
        ];
        send.write_all(&frames.concat()).await.map_err(io::Error::from)?;

        let (mesh, id, wants_input) = (&self.mesh, self.job.asked.id, Notify::new());
        let (makes_artifact, node) =
            (self.job.asked.returns().artifact().is_some(), &self.job.node_name);
        let (stalled, mut status) = (Notify::new(), None);
        let take = async {
            loop {
                let reply = frame::read(&mut receive, MAX_FRAME).await?;
                match (
                    reply.ok_or(io::Error::from(io::ErrorKind::UnexpectedEof))?,
                    &mut self.artifact,
                ) {
                    (Reply::Output(piece), Some(artifact)) if piece.stream == Stream::Stdout => {
                        if let Err(outcome) = artifact.put(&piece).await {
                            return Ok(Some(outcome));
                        }
                    }
                    (Reply::Output(piece), None)
                        if makes_artifact && piece.stream == Stream::Stdout => {}
                    (Reply::Output(piece), _) => {
                        if tokio::time::timeout(STALL, feed.put(&piece)).await.is_err() {
                            stalled.notify_one();
                            feed.put(&piece).await;
                        }
                    }
                    (Reply::SendInput(()), _) => wants_input.notify_one(),
                    (Reply::Receipt(receipt), _) => self.receipt = Some(receipt),
                    (Reply::Status(large), _) => status = Some(large),
(Reply::Finished(outcome), _) => return Ok(Some(outcome.with_large_status(status))),
                    (Reply::NoRecord(()), _) if !unsent || cancelled => return Ok(None),
                    (Reply::NoRecord(()), _) => {
                        let reason = "the node has already seen a job with this id through, \
                                      and did not start it again";
                        return Ok(Some(Outcome::new(JobState::Unknown, reason)));
                    }
                    (Reply::Waiting(waits), _) => feed.set_notice(waits.then(|| no_slot(node))),
                    (Reply::Confirming(waits), _) => feed.set_notice(waits.then(|| {
                        format!("The job waits for the owner of {node}, who can run there: hexis node confirm list")
                    })),
                    (
                        Reply::Unsupported(_)
                        | Reply::Options(_)
                        | Reply::Credit(_)
                        | Reply::Plan(_)
                        | Reply::TimeLimit(_)
                        | Reply::Offer(_),
                        _,
                    ) => {
                        let state = if unsent { JobState::Refused } else { JobState::Unknown };
                        return Ok(Some(Outcome::new(
                            state,
                            "the request is unsupported. Upgrade the node.",
                        )));
                    }
                }
            }
        };
        // A failed write is left for the reading side to notice, which may still have a result.
        let give = async {
            let (mut standing, mut told) = (feed.standing(), (live, false));
            loop {
                let now = orders(&standing.borrow_and_update(), whole);
                let _ = tell_orders(&mut send, std::mem::replace(&mut told, now), now).await;
                tokio::select! {
                    _ = standing.changed() => {}
                    () = wants_input.notified() => drop(mesh.send_input(id, &feed, &mut send).await),
                }
            }
        };
        // The job's end is behind its output, where a caller that does not read would keep it.
        let overtake = async {
            stalled.notified().await;
            if await_end(link, id).await.is_ok() {
                feed.take_the_rest();
            }
            std::future::pending().await
        };
        tokio::select! {
            taken = take => taken,
            never = overtake => never,
            never = give => never,
        }
    }

    fn request(&self, start: bool, live: bool) -> Request {
        let asked = &self.job.asked;
        if start {
            return Request::Start(Start {
                job: asked.id,
                call: asked.call.clone(),
                rule_hash: asked.rule_hash.clone(),
                timeout_ms: asked.timeout.as_millis() as u64,
                live,
            });
        }
        let mut offsets = self.feed.ends();
        offsets.stdout = self.artifact.as_ref().map_or(offsets.stdout, ArtifactFile::length);
        Request::Resume(Resume { job: asked.id, offsets, live })
    }

    /// What "no record" settles the job as, or `None` if its gateway should send it now.
    async fn weigh_no_record(&mut self, link: &Link) -> Result<Option<Outcome>, StoreError> {
        let now = Timestamp::now();
        let stored = self.mesh.store.job(self.job.asked.id).await?;
        let running = stored.filter(|job| job.state == JobState::Running);
        // A node that has sent output and has no record has itself gone back in time.
        let was_heard = self.feed.ends() != Offsets::default();
        Ok(match running.filter(|job| job.journal == Some(link.journal) && !was_heard) {
            None => Some(Outcome::new(
                JobState::Unknown,
                "the node has lost its journal, so it cannot say whether the job ran",
            )),
            Some(job) if !self.mesh.answers_for(&job) => {
                self.job = job;
                None
            }
            Some(job) if job.cancel_requested => Some(Outcome::new(
                JobState::Cancelled,
                "an operator cancelled it, and it never ran",
            )),
            Some(job) if now >= job.asked.expires_at => Some(Outcome::new(
                JobState::Expired,
                "it did not reach the node in time, and never ran",
            )),
            Some(_) => {
                self.job.sent_at = Some(now);
                None
            }
        })
    }

    /// Commits the outcome, however long that takes: until then, the node keeps the result.
    /// Returns the job as it now stands.
    async fn commit(&self, outcome: &Outcome) -> Option<Job> {
        let (store, id, record) =
            (&self.mesh.store, self.job.asked.id, self.feed.record(&self.job));
        let mut logged = false;
        loop {
            let committed = async {
                let (receipt, now) = (self.receipt.as_deref(), Timestamp::now());
                if let Some(job) = store.settle_job(id, outcome, receipt, &record, now).await? {
                    return Ok::<_, StoreError>(Some(job));
                }
                let job = store.job(id).await?;
                if job.is_some() {
                    store.keep_output(id, &record).await?;
                    self.feed.complete(&store.job_record(id).await?);
                }
                Ok(job)
            };
            match committed.await {
                Ok(job) => return job,
                Err(error) => {
                    let notice = format!("The result waits to be stored, since {error}");
                    if !std::mem::replace(&mut logged, true) {
                        tracing::error!("Job {id}: {notice}");
                    }
                    self.feed.set_notice(Some(notice));
                    tokio::time::sleep(4 * RETRY).await;
                }
            }
        }
    }
}

/// Follows a job on a stream of its own that takes no output, until the node is done with it.
async fn await_end(link: &Link, job: JobId) -> Result<(), FrameError> {
    let (mut send, mut receive) = link.open().await?;
    let offsets = Offsets::from_fn(|_| u64::MAX);
    frame::write(&mut send, &Request::Resume(Resume { job, offsets, live: false })).await?;
    while !matches!(frame::read(&mut receive, MAX_FRAME).await?, Some(Reply::Finished(_)) | None) {}
    Ok(())
}

/// Whether the child must wait for its output to be taken, and whether it must end.
fn orders(standing: &Standing, whole: bool) -> (bool, bool) {
    (whole || standing.callers > 0, standing.cancelled)
}

/// Tells the node that callers have come or gone, and that the job is cancelled.
async fn tell_orders(
    send: &mut SendStream,
    (was_live, was_cancelled): (bool, bool),
    (live, cancelled): (bool, bool),
) -> Result<(), FrameError> {
    if live != was_live {
        frame::write(send, &JobControl::Live(live)).await?;
    }
    if cancelled && !was_cancelled {
        frame::write(send, &JobControl::Cancel(())).await?;
    }
    Ok(())
}
