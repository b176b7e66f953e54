//! One job's output and outcome, between the child that makes them and the link that takes them.

use std::sync::Arc;
use std::time::Duration;

use hexis_protocol::Outcome;
use hexis_protocol::limits::{RECORD_EDGE, STREAM_WINDOW};
use hexis_protocol::message::Reply;
use hexis_protocol::output::{Offsets, Record, Spool, Stream};
use tokio::sync::watch;

/// How far the child may run ahead of the link while a caller is attached.
const LEAD: u64 = 256 * 1024;
/// Output kept for a resume. It covers the lead, QUIC's window, and what a killed gateway had not
/// yet handed to its caller.
const RETAINED: usize = 2 * STREAM_WINDOW;
/// How long the child still waits for a caller after the link has gone.
const HOLD: Duration = Duration::from_secs(30);

pub(crate) struct Job {
    progress: watch::Sender<Progress>,
    /// Apart from `progress`, so that output does not wake those who wait for these.
    orders: watch::Sender<Orders>,
}

struct Progress {
    spool: Spool,
    outcome: Option<Outcome>,
    /// Whether a caller wants every byte.
    live: bool,
    sent: Offsets,
    /// Counts deliveries, so that one that has ended cannot affect its successor.
    delivery: u64,
}

#[derive(Default)]
struct Orders {
    stop: Option<&'static str>,
    released: bool,
}

/// The job's way to the gateway, over one stream.
pub(crate) struct Delivery {
    job: Arc<Job>,
    number: u64,
    cursor: Offsets,
}

impl Job {
    pub fn new(live: bool) -> Arc<Self> {
        Self::with(Spool::new(RETAINED), None, live)
    }

    pub fn finished(outcome: Outcome, record: &Record) -> Arc<Self> {
        Self::with(record.into(), Some(outcome), false)
    }

    fn with(spool: Spool, outcome: Option<Outcome>, live: bool) -> Arc<Self> {
        let progress = Progress { spool, outcome, live, sent: Offsets::default(), delivery: 0 };
        Arc::new(Self { progress: watch::Sender::new(progress), orders: watch::Sender::default() })
    }

    /// Waits until the caller, if there is one, can take more of `stream`.
    pub async fn room(&self, stream: Stream) {
        let has_room = |progress: &Progress| {
            !progress.live
                || progress.spool.ends()[stream].saturating_sub(progress.sent[stream]) < LEAD
        };
        let _ = self.progress.subscribe().wait_for(has_room).await;
    }

    pub fn write(&self, stream: Stream, data: &[u8]) {
        self.progress
            .send_modify(|Progress { spool, .. }| spool.put(stream, spool.ends()[stream], data));
    }

    pub fn written(&self, stream: Stream) -> u64 {
        self.progress.borrow().spool.ends()[stream]
    }

    pub fn record(&self) -> Record {
        self.progress.borrow().spool.record()
    }

    pub fn finish(&self, outcome: Outcome) {
        self.progress.send_modify(|progress| progress.outcome = Some(outcome));
    }

    pub async fn ended(&self) {
        let _ = self.progress.subscribe().wait_for(|progress| progress.outcome.is_some()).await;
    }

    pub fn set_live(&self, live: bool) {
        self.progress.send_modify(|progress| progress.live = live);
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

    /// Begins to deliver from `cursor`.
    pub fn deliver(self: &Arc<Self>, cursor: Offsets, live: bool) -> Delivery {
        let mut number = 0;
        self.progress.send_modify(|progress| {
            number = progress.delivery + 1;
            (progress.delivery, progress.sent, progress.live) = (number, cursor, live);
        });
        Delivery { job: Arc::clone(self), number, cursor }
    }
}

impl Delivery {
    /// The next piece of output, and after the last one the outcome. With no caller, only what
    /// the record begins with is sent until the job ends.
    pub async fn next(&mut self) -> Reply {
        let mut changes = self.job.progress.subscribe();
        loop {
            let reply = {
                let progress = changes.borrow_and_update();
                let everything = progress.live || progress.outcome.is_some();
                let limit = if everything { u64::MAX } else { RECORD_EDGE as u64 };
                let output = progress.spool.next_before(&mut self.cursor, limit);
                output.map(Reply::Output).or_else(|| progress.outcome.clone().map(Reply::Finished))
            };
            if let Some(reply) = reply {
                self.job.progress.send_modify(|progress| progress.sent = self.cursor);
                return reply;
            }
            let _ = changes.changed().await;
        }
    }
}

impl Drop for Delivery {
    fn drop(&mut self) {
        if self.job.progress.borrow().outcome.is_some() {
            return;
        }
        let (job, number) = (Arc::downgrade(&self.job), self.number);
        tokio::spawn(async move {
            tokio::time::sleep(HOLD).await;
            if let Some(job) = job.upgrade().filter(|job| job.progress.borrow().delivery == number)
            {
                job.set_live(false);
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
}
