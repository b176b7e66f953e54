//! One job's output and result, between the child that makes them and the streams that take them.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use hexis_protocol::limits::{INPUT_PATIENCE, RECORD_EDGE, STREAM_WINDOW};
use hexis_protocol::message::Reply;
use hexis_protocol::output::{Offsets, PerStream, Record, Spool, Stream};
use hexis_protocol::receipt::{Receipt, Sum, Summer};
use hexis_protocol::{JobState, Outcome};
use tokio::sync::watch;
use tokio::time::{Instant, sleep};

use super::stdin::Stdin;

/// How far the child may run ahead of the link while a caller is attached.
const LEAD: u64 = 256 * 1024;
/// The further lead of a program that has exited. It is more than a pipe holds, so that the job ends
/// and frees its slot without waiting for its caller.
const LAST_LEAD: u64 = FLOODED_PIPE as u64 + 64 * 1024;
/// What the pipe of a program with much output is made to hold.
pub(super) const FLOODED_PIPE: usize = 256 * 1024;
/// Output kept for a resume. It covers the lead, QUIC's window, and what a killed gateway had not
/// yet handed to its caller.
const RETAINED: usize = 2 * STREAM_WINDOW;
/// How long the child still waits for a caller after the link has gone.
const HOLD: Duration = Duration::from_secs(30);

/// How often a job that needs its caller looks whether that is still there.
const GLANCE: Duration = Duration::from_millis(250);

pub(crate) struct Job {
    pub stdin: Arc<Stdin>,
    progress: watch::Sender<Progress>,
    /// Apart from `progress`, so that output does not wake those who wait for these.
    orders: watch::Sender<Orders>,
}

pub(crate) type Ending = (Outcome, Option<Receipt>);

/// What a job waits for, of the things that its caller is told.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Wait {
    None,
    Slot,
    Owner,
}

struct Progress {
    spool: Spool,
    sums: PerStream<Summer>,
    ending: Option<Ending>,
    wait: Wait,
    /// Several gateways may follow one job.
    readers: HashMap<u64, Reader>,
    deliveries: u64,
    /// The last reader to have gone, and until when the child waits for its return.
    lost: Option<(Reader, Instant)>,
}

#[derive(Clone, Copy)]
struct Reader {
    /// Whether a caller wants every byte.
    live: bool,
    sent: Offsets,
    told: Wait,
}

impl Reader {
    fn new(live: bool, sent: Offsets) -> Self {
        Self { live, sent, told: Wait::None }
    }

    /// One that begins past all output only waits for the job's end, and stands for no caller.
    fn takes_output(&self) -> bool {
        self.sent != Offsets::from_fn(|_| u64::MAX)
    }
}

#[derive(Default)]
struct Orders {
    stop: Option<&'static str>,
    released: bool,
}

/// The job's way to a gateway, over one stream.
pub(crate) struct Delivery {
    job: Arc<Job>,
    number: u64,
}

impl Job {
    pub fn new(live: bool) -> Arc<Self> {
        let expected = (Reader::new(live, Offsets::default()), Instant::now() + HOLD);
        Self::with(Spool::new(RETAINED), None, Some(expected))
    }

    pub fn finished(ending: Ending, record: &Record) -> Arc<Self> {
        Self::with(record.into(), Some(ending), None)
    }

    fn with(spool: Spool, ending: Option<Ending>, lost: Option<(Reader, Instant)>) -> Arc<Self> {
        let (sums, readers) = Default::default();
        let progress =
            Progress { spool, sums, ending, wait: Wait::None, readers, deliveries: 0, lost };
        let (stdin, orders) = Default::default();
        Arc::new(Self { stdin, progress: watch::Sender::new(progress), orders })
    }

    /// Whether a caller wants every byte, or did when its link was lost a short while ago.
    pub fn has_caller(&self) -> bool {
        let progress = self.progress.borrow();
        let may_return = |(lost, until): (Reader, Instant)| lost.live && Instant::now() < until;
        progress.readers.values().any(|reader| reader.live) || progress.lost.is_some_and(may_return)
    }

    pub async fn abandoned(&self) {
        while self.has_caller() {
            sleep(GLANCE).await;
        }
    }

    /// Returns once the rest of the job's stdin is not going to come: its caller has left, or has
    /// offered none for a while. Time without a link does not count.
    pub async fn stdin_lost(&self) {
        let (mut had_caller, mut silent) = (false, (None, Duration::ZERO));
        while silent.1 < INPUT_PATIENCE {
            let has_caller = self.has_caller();
            let is_in_touch = !self.progress.borrow().readers.is_empty();
            if self.stdin.is_over() {
                return std::future::pending().await;
            } else if had_caller && !has_caller && is_in_touch && self.stdin.silence().is_some() {
                return;
            }
            had_caller |= has_caller;
            silent = match self.stdin.silence().filter(|_| is_in_touch) {
                Some(since) if silent.0 == Some(since) => (Some(since), silent.1 + GLANCE),
                other => (other, Duration::ZERO),
            };
            sleep(GLANCE).await;
        }
    }

    /// Why the job must end before its work has.
    pub async fn interrupted(
        &self,
        timeout: Duration,
        follows: bool,
        takes_stdin: bool,
    ) -> Outcome {
        tokio::select! {
            biased;
            reason = self.stopped() => Outcome::new(JobState::Cancelled, reason),
            () = sleep(timeout) => {
                let seconds = timeout.as_secs_f64();
                Outcome::new(JobState::TimedOut, format!("it ran out of its {seconds} s"))
            }
            () = self.abandoned(), if follows => Outcome::new(JobState::Cancelled, "its caller left"),
            () = self.stdin_lost(), if takes_stdin => {
                Outcome::new(JobState::Cancelled, "its input broke off, so it was ended before it could take that for the end")
            }
        }
    }

    /// Waits until every caller can take more of `stream`.
    pub async fn room(&self, stream: Stream) {
        self.await_lead(stream, LEAD).await;
    }

    /// Like [`Self::room`], once the program has exited.
    pub async fn room_for_the_rest(&self, stream: Stream) {
        self.await_lead(stream, LEAD + LAST_LEAD).await;
    }

    async fn await_lead(&self, stream: Stream, lead: u64) {
        let mut changes = self.progress.subscribe();
        loop {
            let hold = {
                let progress = changes.borrow_and_update();
                let end = progress.spool.ends()[stream];
                let lags = |it: &Reader| it.live && end.saturating_sub(it.sent[stream]) >= lead;
                match progress.lost {
                    Some((lost, until)) if lags(&lost) => Some(until),
                    _ if progress.readers.values().any(lags) => None,
                    _ => return,
                }
            };
            match hold {
                None => drop(changes.changed().await),
                Some(until) => {
                    if tokio::time::timeout_at(until, changes.changed()).await.is_err() {
                        self.progress.send_modify(|progress| progress.lost = None);
                    }
                }
            }
        }
    }

    pub fn write(&self, stream: Stream, data: &[u8]) {
        self.progress.send_modify(|Progress { spool, sums, .. }| {
            sums[stream].add(data);
            spool.put(stream, spool.ends()[stream], data);
        });
    }

    pub fn written(&self, stream: Stream) -> u64 {
        self.progress.borrow().spool.ends()[stream]
    }

    pub fn sum(&self, stream: Stream) -> Sum {
        self.progress.borrow().sums[stream].sum()
    }

    pub fn record(&self) -> Record {
        self.progress.borrow().spool.record()
    }

    /// Keeps the record alone, and not what a caller might resume from.
    pub fn shrink(&self) {
        self.progress.send_modify(|Progress { spool, .. }| *spool = (&spool.record()).into());
    }

    pub fn set_wait(&self, wait: Wait) {
        self.progress.send_if_modified(|it| std::mem::replace(&mut it.wait, wait) != wait);
    }

    pub fn finish(&self, ending: Ending) {
        self.stdin.close();
        self.progress.send_modify(|progress| progress.ending = Some(ending));
    }

    pub fn has_ended(&self) -> bool {
        self.progress.borrow().ending.is_some()
    }

    pub fn receipt(&self) -> Option<Receipt> {
        self.progress.borrow().ending.as_ref()?.1.clone()
    }

    pub async fn ended(&self) {
        let _ = self.progress.subscribe().wait_for(|progress| progress.ending.is_some()).await;
    }

    /// Asks for the job to be cancelled. The first reason stands.
    pub fn stop(&self, reason: &'static str) {
        self.orders.send_modify(|orders| orders.stop = orders.stop.or(Some(reason)));
    }

    pub async fn stopped(&self) -> &'static str {
        let mut orders = self.orders.subscribe();
        let stop = orders.wait_for(|orders| orders.stop.is_some()).await;
        stop.ok().and_then(|orders| orders.stop).unwrap_or_default()
    }

    /// Notes that the gateway needs the job no more, and says whether that is news.
    pub fn release(&self) -> bool {
        self.orders.send_if_modified(|orders| !std::mem::replace(&mut orders.released, true))
    }

    pub async fn released(&self) {
        let _ = self.orders.subscribe().wait_for(|orders| orders.released).await;
    }

    /// Begins to deliver from `sent`.
    pub fn deliver(self: &Arc<Self>, sent: Offsets, live: bool) -> Delivery {
        let (mut number, reader) = (0, Reader::new(live, sent));
        self.progress.send_modify(|progress| {
            number = progress.deliveries;
            progress.deliveries += 1;
            progress.lost.take_if(|_| reader.takes_output());
            progress.readers.insert(number, reader);
        });
        Delivery { job: Arc::clone(self), number }
    }
}

impl Delivery {
    /// The next piece of output, or after the last one the job's end. With no caller, only what
    /// the record begins with is sent until the job ends.
    pub async fn next(&self) -> Result<Reply, Ending> {
        let mut changes = self.job.progress.subscribe();
        loop {
            let found = {
                let progress = changes.borrow_and_update();
                let (Reader { live, mut sent, told }, wait) =
                    (progress.readers[&self.number], progress.wait);
                if told != wait {
                    drop(progress);
                    self.change(|reader| reader.told = wait);
                    return Ok(match (told, wait) {
                        (_, Wait::Owner) | (Wait::Owner, Wait::None) => {
                            Reply::Confirming(wait == Wait::Owner)
                        }
                        _ => Reply::Waiting(wait == Wait::Slot),
                    });
                }
                let everything = live || progress.ending.is_some();
                let limit = if everything { u64::MAX } else { RECORD_EDGE as u64 };
                match (progress.spool.next_before(&mut sent, limit), &progress.ending) {
                    (None, Some(ending)) => return Err(ending.clone()),
                    (piece, _) => piece.zip(Some(sent)),
                }
            };
            if let Some((piece, sent)) = found {
                self.change(|reader| reader.sent = sent);
                return Ok(Reply::Output(piece));
            }
            let _ = changes.changed().await;
        }
    }

    pub fn set_live(&self, live: bool) {
        self.change(|reader| reader.live = live);
    }

    fn change(&self, change: impl FnOnce(&mut Reader)) {
        self.job.progress.send_modify(|progress| {
            progress.readers.entry(self.number).and_modify(change);
        });
    }
}

impl Drop for Delivery {
    fn drop(&mut self) {
        self.job.progress.send_modify(|progress| {
            if let Some(gone) = progress.readers.remove(&self.number).filter(Reader::takes_output) {
                let was_last = !progress.readers.values().any(Reader::takes_output);
                progress.lost = was_last.then(|| (gone, Instant::now() + HOLD));
            }
        });
    }
}

#[cfg(test)]
mod tests {
    use futures_util::FutureExt;

    use super::*;

    #[tokio::test(start_paused = true)]
    async fn a_child_waits_for_a_lost_caller_but_not_for_ever() {
        let job = Job::new(true);
        let first = job.deliver(Offsets::default(), true);
        job.write(Stream::Stdout, &vec![0; LEAD as usize]);
        assert!(job.room(Stream::Stdout).now_or_never().is_none());
        assert!(job.room(Stream::Stderr).now_or_never().is_some());

        drop(first);
        let second = job.deliver(Offsets::default(), true);
        assert!(tokio::time::timeout(2 * HOLD, job.room(Stream::Stdout)).await.is_err());

        drop(second);
        assert!(tokio::time::timeout(HOLD / 2, job.room(Stream::Stdout)).await.is_err());
        assert!(tokio::time::timeout(HOLD, job.room(Stream::Stdout)).await.is_ok());
    }

    #[tokio::test]
    async fn a_child_waits_for_the_slowest_of_its_callers_alone() {
        let job = Job::new(true);
        let [quick, slow, _unwatched] =
            [true, true, false].map(|live| job.deliver(Offsets::default(), live));
        job.write(Stream::Stdout, &vec![0; LEAD as usize]);
        quick.next().await.unwrap();
        assert!(job.room(Stream::Stdout).now_or_never().is_none());
        slow.set_live(false);
        assert!(job.room(Stream::Stdout).now_or_never().is_some());
    }
}
