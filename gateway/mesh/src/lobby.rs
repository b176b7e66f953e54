//! The connections whose keys have had no verdict yet.

use std::collections::BTreeMap;
use std::net::IpAddr;
use std::sync::{Arc, Mutex};
use std::time::Instant;

use hexis_policy::lobby::{MAX_GUESTS, gives_way};
use tokio_util::sync::CancellationToken;

use crate::presence::lock;

#[derive(Default)]
pub(crate) struct Lobby(Mutex<BTreeMap<u64, (IpAddr, Instant, CancellationToken)>>);

/// A place in the lobby, until this is dropped.
pub(crate) struct Ticket {
    lobby: Arc<Lobby>,
    /// The order in which connections arrived.
    pub serial: u64,
    pub displaced: CancellationToken,
}

impl Lobby {
    pub fn guests(&self) -> usize {
        lock(&self.0).len()
    }

    pub fn enter(self: &Arc<Self>, serial: u64, address: IpAddr) -> Option<Ticket> {
        let mut guests = lock(&self.0);
        if guests.len() >= MAX_GUESTS {
            let now = Instant::now();
            let waits: Vec<_> =
                guests.values().map(|(from, since, _)| (*from, now - *since)).collect();
            let loser = *guests.keys().nth(gives_way(&waits, address)?)?;
            guests.remove(&loser)?.2.cancel();
        }
        let displaced = CancellationToken::new();
        guests.insert(serial, (address, Instant::now(), displaced.clone()));
        Some(Ticket { lobby: Arc::clone(self), serial, displaced })
    }
}

impl Drop for Ticket {
    fn drop(&mut self) {
        lock(&self.lobby.0).remove(&self.serial);
    }
}
