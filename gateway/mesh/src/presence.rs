//! Which keys are connected now. None of this is stored: a link is true only while it is open.

use std::collections::HashMap;
use std::sync::atomic::AtomicUsize;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use hexis_protocol::limits::MAX_RUNNING_JOBS;
use hexis_protocol::quic::Close;
use hexis_protocol::{JobId, NodeId};
use jiff::Timestamp;
use quinn::Connection;
use tokio::sync::{Notify, Semaphore, mpsc, watch};

pub(crate) struct Presence {
    started: Timestamp,
    /// Every key that has said hello, paired or not.
    links: Mutex<HashMap<NodeId, Arc<Link>>>,
    /// Paired nodes only, so that strangers cannot grow it.
    lanes: Mutex<HashMap<NodeId, Arc<Lane>>>,
}

/// One connection, from its hello on.
pub(crate) struct Link {
    pub connection: Connection,
    /// The order in which connections arrived.
    pub serial: u64,
    pub journal: u64,
    /// Rung when an operator has decided something about this key.
    pub decided: Notify,
    /// Jobs that the node may drop.
    pub forget: mpsc::Sender<JobId>,
}

/// The way to one paired node, across its links.
pub(crate) struct Lane {
    pub seat: watch::Sender<Seat>,
    pub slots: Arc<Semaphore>,
    /// How often the queue was woken since it was last found empty. A dispatcher runs while this
    /// is not zero, and a new job must then not overtake the queued ones.
    pub wakes: AtomicUsize,
}

#[derive(Clone)]
pub(crate) struct Seat {
    /// `Some` while the node is online.
    pub link: Option<Arc<Link>>,
    /// Whether it takes new jobs: online, and neither paused nor stopping.
    pub serving: bool,
    /// When either of those last changed, or else when the gateway started.
    pub since: Timestamp,
}

impl Presence {
    pub fn new() -> Self {
        Self { started: Timestamp::now(), links: Mutex::default(), lanes: Mutex::default() }
    }

    pub fn link(&self, node: NodeId) -> Option<Arc<Link>> {
        lock(&self.links).get(&node).cloned()
    }

    /// Of two links with one key, keeps the one that arrived later and closes the other.
    pub fn arrive(&self, node: NodeId, link: &Arc<Link>) {
        let mut links = lock(&self.links);
        let loser = match links.get(&node) {
            Some(newer) if newer.serial > link.serial => Some(Arc::clone(link)),
            _ => links.insert(node, Arc::clone(link)),
        };
        if let Some(loser) = loser {
            let reason = "another daemon connected with this node's key. If its folder was copied, \
                          run `hexis node reset` on one of the two machines";
            Close::Replaced.send(&loser.connection, reason);
        }
    }

    /// Puts a paired node online over `link`, unless a newer link has taken its place.
    pub fn seat(&self, node: NodeId, link: &Arc<Link>, serving: bool) {
        let links = lock(&self.links);
        if is(links.get(&node), link) {
            self.lane(node).seat.send_if_modified(|seat| {
                let changed = !is(seat.link.as_ref(), link) || seat.serving != serving;
                if changed {
                    *seat = Seat { link: Some(Arc::clone(link)), serving, since: Timestamp::now() };
                }
                changed
            });
        }
    }

    /// Removes `link`, and never a newer one. Says whether that took a node offline.
    pub fn depart(&self, node: NodeId, link: &Arc<Link>) -> bool {
        let mut links = lock(&self.links);
        if is(links.get(&node), link) {
            links.remove(&node);
        }
        lock(&self.lanes).get(&node).is_some_and(|lane| {
            lane.seat.send_if_modified(|seat| {
                let seated = is(seat.link.as_ref(), link);
                if seated {
                    *seat = Seat { link: None, serving: false, since: Timestamp::now() };
                }
                seated
            })
        })
    }

    pub fn lane(&self, node: NodeId) -> Arc<Lane> {
        let empty = || Lane {
            seat: watch::Sender::new(Seat { link: None, serving: false, since: self.started }),
            slots: Arc::new(Semaphore::new(MAX_RUNNING_JOBS)),
            wakes: AtomicUsize::new(0),
        };
        Arc::clone(lock(&self.lanes).entry(node).or_insert_with(|| Arc::new(empty())))
    }
}

impl Lane {
    /// Waits for a link that is open, and with `serving`, for one that takes new jobs.
    pub async fn open_link(&self, serving: bool) -> Arc<Link> {
        let mut seats = self.seat.subscribe();
        loop {
            let seat = seats.borrow_and_update().clone();
            match seat.open_link() {
                Some(link) if seat.serving || !serving => return link,
                _ => drop(seats.changed().await),
            }
        }
    }
}

impl Seat {
    /// The link, unless it has closed and is about to be removed.
    pub fn open_link(&self) -> Option<Arc<Link>> {
        self.link.clone().filter(|link| link.connection.close_reason().is_none())
    }
}

fn is(held: Option<&Arc<Link>>, link: &Arc<Link>) -> bool {
    held.is_some_and(|held| Arc::ptr_eq(held, link))
}

pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
