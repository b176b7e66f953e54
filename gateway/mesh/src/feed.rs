//! A job's output on its way from the node to the callers that follow it.

use std::collections::HashMap;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::{Arc, Mutex, Weak};
use std::time::Duration;

use hexis_protocol::JobId;
use hexis_protocol::limits::{OUTPUT_CHUNK, RECORD_EDGE};
use hexis_protocol::message::Output;
use hexis_protocol::output::{Offsets, Record, Spool};
use hexis_store::Job;
use tokio::sync::watch;

use crate::presence::lock;

/// How far the node may run ahead of the slowest caller. One more piece still fits in the spool.
const LEAD: u64 = (RECORD_EDGE - OUTPUT_CHUNK) as u64;

/// The feeds of unsettled jobs, each for as long as something drives or follows it.
#[derive(Default)]
pub(crate) struct Feeds(Mutex<HashMap<JobId, Weak<Feed>>>);

pub(crate) struct Feed {
    id: JobId,
    feeds: Weak<Feeds>,
    driven: AtomicBool,
    followers: AtomicU64,
    flow: watch::Sender<Flow>,
    /// Apart from `flow`, so that output does not wake those who wait for this.
    standing: watch::Sender<Standing>,
}

struct Flow {
    spool: Spool,
    cursors: HashMap<u64, Offsets>,
    notice: Option<String>,
}

#[derive(Default)]
pub(crate) struct Standing {
    pub callers: usize,
    pub cancelled: bool,
    pub settled: Option<Job>,
}

/// An attached caller. While it is behind, the job's program waits.
pub struct Follower {
    feed: Arc<Feed>,
    number: u64,
    cursor: Offsets,
    noticed: Option<String>,
}

#[derive(Debug)]
pub enum Event {
    Output(Output),
    /// Why nothing is happening, for a person.
    Notice(String),
    /// The last event.
    Settled(Box<Job>),
}

impl Feeds {
    pub fn open(self: &Arc<Self>, id: JobId) -> Arc<Feed> {
        let mut feeds = lock(&self.0);
        feeds.get(&id).and_then(Weak::upgrade).unwrap_or_else(|| {
            let feed = Feed::new(id, Arc::downgrade(self), Spool::new(RECORD_EDGE), None);
            feeds.insert(id, Arc::downgrade(&feed));
            feed
        })
    }

    pub fn get(&self, id: JobId) -> Option<Arc<Feed>> {
        lock(&self.0).get(&id).and_then(Weak::upgrade)
    }

    /// The jobs that something here waits for, and nothing here drives.
    pub fn undriven(&self) -> Vec<JobId> {
        // Not under the lock, which a feed's drop takes.
        let feeds: Vec<_> = lock(&self.0).values().cloned().collect();
        feeds
            .iter()
            .filter_map(Weak::upgrade)
            .filter(|feed| !feed.is_driven())
            .map(|feed| feed.id)
            .collect()
    }

    /// Tells whoever drives or follows a job that it has been settled.
    pub fn finish(&self, job: Job) {
        let feed = lock(&self.0).remove(&job.asked.id).and_then(|feed| feed.upgrade());
        if let Some(feed) = feed {
            feed.standing.send_modify(|standing| standing.settled = Some(job));
        }
    }
}

impl Feed {
    /// Plays back a settled job.
    pub fn replay(job: Job, record: &Record) -> Arc<Self> {
        Self::new(job.asked.id, Weak::new(), record.into(), Some(job))
    }

    fn new(id: JobId, feeds: Weak<Feeds>, spool: Spool, settled: Option<Job>) -> Arc<Self> {
        Arc::new(Self {
            id,
            feeds,
            driven: AtomicBool::new(false),
            followers: AtomicU64::new(0),
            flow: watch::Sender::new(Flow { spool, cursors: HashMap::new(), notice: None }),
            standing: watch::Sender::new(Standing { settled, ..Standing::default() }),
        })
    }

    /// True for the first to ask, who then drives the job.
    pub fn claim(&self) -> bool {
        !self.driven.swap(true, Ordering::SeqCst)
    }

    pub fn is_driven(&self) -> bool {
        self.driven.load(Ordering::SeqCst)
    }

    /// Adds what a stored record has beyond the output that came here.
    pub fn complete(&self, record: &Record) {
        self.flow.send_modify(|flow| flow.spool.put_record(record));
    }

    pub fn follow(self: &Arc<Self>, cursor: Offsets) -> Follower {
        let number = self.followers.fetch_add(1, Ordering::Relaxed);
        self.flow.send_modify(|flow| flow.cursors.extend([(number, cursor)]));
        self.standing.send_modify(|standing| standing.callers += 1);
        Follower { feed: Arc::clone(self), number, cursor, noticed: None }
    }

    /// Holds output back as if a caller were attached, until one is or `patience` is over.
    pub fn expect_caller(self: &Arc<Self>, patience: Duration) {
        let (stand_in, mut standing) = (self.follow(Offsets::default()), self.standing());
        tokio::spawn(async move {
            let _ = tokio::time::timeout(patience, standing.wait_for(|now| now.callers > 1)).await;
            drop(stand_in);
        });
    }

    /// Adds output once every caller has room for it. A cancelled job waits for nobody.
    pub async fn put(&self, piece: &Output) {
        let has_room = |flow: &Flow| {
            let end = flow.spool.ends()[piece.stream];
            flow.cursors.values().all(|cursor| end.saturating_sub(cursor[piece.stream]) <= LEAD)
        };
        let (mut flow, mut standing) = (self.flow.subscribe(), self.standing());
        tokio::select! {
            biased;
            _ = flow.wait_for(has_room) => {}
            _ = standing.wait_for(|standing| standing.cancelled) => {}
        }
        self.flow.send_modify(|flow| flow.spool.put(piece.stream, piece.offset, &piece.data));
    }

    pub fn ends(&self) -> Offsets {
        self.flow.borrow().spool.ends()
    }

    pub fn record(&self) -> Record {
        self.flow.borrow().spool.record()
    }

    pub fn set_notice(&self, notice: Option<String>) {
        self.flow
            .send_if_modified(|flow| std::mem::replace(&mut flow.notice, notice) != flow.notice);
    }

    pub fn cancel(&self) {
        self.standing.send_modify(|standing| standing.cancelled = true);
    }

    pub fn standing(&self) -> watch::Receiver<Standing> {
        self.standing.subscribe()
    }

    pub async fn settled(&self) -> Job {
        let mut standing = self.standing();
        loop {
            if let Some(job) = standing.borrow_and_update().settled.clone() {
                return job;
            }
            let _ = standing.changed().await;
        }
    }
}

impl Drop for Feed {
    fn drop(&mut self) {
        if let Some(feeds) = self.feeds.upgrade() {
            let mut feeds = lock(&feeds.0);
            if feeds.get(&self.id).is_some_and(|feed| feed.strong_count() == 0) {
                feeds.remove(&self.id);
            }
        }
    }
}

impl Follower {
    pub async fn next(&mut self) -> Event {
        let (mut flow, mut standing) = (self.feed.flow.subscribe(), self.feed.standing());
        loop {
            // Read first: all output is in the spool by the time that a job is settled.
            let settled = standing.borrow_and_update().settled.clone();
            let (piece, notice) = {
                let flow = flow.borrow_and_update();
                (flow.spool.next(&mut self.cursor), flow.notice.clone())
            };
            if let Some(piece) = piece {
                self.feed
                    .flow
                    .send_modify(|flow| flow.cursors.extend([(self.number, self.cursor)]));
                return Event::Output(piece);
            }
            if let Some(job) = settled {
                return Event::Settled(Box::new(job));
            }
            if std::mem::replace(&mut self.noticed, notice.clone()) != notice
                && let Some(notice) = notice
            {
                return Event::Notice(notice);
            }
            tokio::select! {
                _ = flow.changed() => {}
                _ = standing.changed() => {}
            }
        }
    }
}

impl Drop for Follower {
    fn drop(&mut self) {
        self.feed.flow.send_modify(|flow| flow.cursors.retain(|number, _| *number != self.number));
        self.feed.standing.send_modify(|standing| standing.callers -= 1);
    }
}
