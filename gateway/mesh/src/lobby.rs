//! The connections whose keys have had no verdict yet.

use std::collections::BTreeMap;
use std::net::IpAddr;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Instant;

use hexis_policy::lobby::{MAX_GUESTS, gives_way};
use tokio_util::sync::CancellationToken;

use crate::presence::lock;

#[derive(Default)]
pub(crate) struct Lobby {
    guests: Mutex<BTreeMap<u64, (IpAddr, Instant, CancellationToken)>>,
    arrivals: AtomicU64,
}

/// A place in the lobby, until this is dropped.
pub(crate) struct Ticket {
    lobby: Arc<Lobby>,
    /// The order in which connections arrived.
    pub serial: u64,
    pub displaced: CancellationToken,
    /// Cancelled when the place is given up.
    pub left: CancellationToken,
}

impl Lobby {
    pub fn guests(&self) -> usize {
        lock(&self.guests).len()
    }

    pub fn enter(self: &Arc<Self>, address: IpAddr) -> Option<Ticket> {
        let mut guests = lock(&self.guests);
        if guests.len() >= MAX_GUESTS {
            let now = Instant::now();
            let waits: Vec<_> =
                guests.values().map(|(from, since, _)| (*from, now - *since)).collect();
            let loser = *guests.keys().nth(gives_way(&waits, address)?)?;
            guests.remove(&loser)?.2.cancel();
        }
        let (displaced, left) = Default::default();
        let serial = self.arrivals.fetch_add(1, Ordering::Relaxed);
        guests.insert(serial, (address, Instant::now(), CancellationToken::clone(&displaced)));
        Some(Ticket { lobby: Arc::clone(self), serial, displaced, left })
    }
}

impl Drop for Ticket {
    fn drop(&mut self) {
        lock(&self.lobby.guests).remove(&self.serial);
        self.left.cancel();
    }
}
