//! Signs a receipt for each job, and keeps those of the jobs that ran.

use std::convert::Infallible;
use std::sync::{Mutex, MutexGuard, PoisonError};

use hexis_files::{FileError, RetentionClock};
use hexis_protocol::receipt::{Receipt, Statement};
use hexis_protocol::{Keypair, Outcome};
use jiff::Timestamp;

use crate::history::Keep;
use crate::{History, NodeError, NodeHome};

/// In ticks of the clock, which makes it a minute.
const PRUNE_EVERY: usize = 12;

pub(crate) struct Notary {
    key: Keypair,
    home: NodeHome,
    history: History,
    keep: Mutex<Keep>,
    clock: Mutex<RetentionClock>,
}

impl Notary {
    pub fn new(home: &NodeHome, key: &Keypair) -> Result<Self, NodeError> {
        let (keep, history) = (Mutex::new(home.keep()?), home.history());
        let clock = Mutex::new(RetentionClock::open(home.folder(), history.end()));
        Ok(Self { key: key.clone(), home: home.clone(), history, keep, clock })
    }

    pub fn sign(&self, begun: Statement, outcome: &Outcome) -> Receipt {
        let receipt = begun.ended(outcome, ms(Timestamp::now())).sign(&self.key);
        self.log(&receipt, History::add);
        receipt
    }

    /// For a receipt from the journal, which a power cut may have kept from the history.
    pub fn restore(&self, receipt: &Receipt) {
        self.log(receipt, History::restore);
    }

    /// For a receipt that is about to leave the journal. Blocks.
    pub fn sync(&self, receipt: &Receipt) {
        self.log(receipt, History::sync);
    }

    fn log(&self, receipt: &Receipt, step: fn(&History, &Receipt) -> Result<(), FileError>) {
        if !receipt.statement.argv.is_empty()
            && let Err(error) = step(&self.history, receipt)
        {
            tracing::warn!(
                "Job {} may be missing from the history: {error}",
                receipt.statement.job
            );
        }
    }

    /// A job that could not be logged does not run.
    pub fn check_room(&self) -> Result<(), String> {
        let now = ms(self.clock().now());
        let has_room = |reread| self.history.has_room(self.keep(reread), now);
        (has_room(false) || has_room(true)).then_some(()).ok_or_else(|| {
            "its history of the last two days is full. On the node, see `hexis node history`, and \
             raise history_mib in node.toml."
                .to_owned()
        })
    }

    pub async fn prune(&self) -> Infallible {
        loop {
            for tick in 0..PRUNE_EVERY {
                if let Some(jump) = self.clock().tick() {
                    tracing::warn!("The {jump}");
                }
                if tick == 0 {
                    let now = ms(self.clock().now());
                    self.history.prune(self.keep(true), now);
                }
                tokio::time::sleep(RetentionClock::TICK).await;
            }
        }
    }

    fn clock(&self) -> MutexGuard<'_, RetentionClock> {
        self.clock.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// While the settings are broken, the last sound ones hold.
    fn keep(&self, reread: bool) -> Keep {
        let mut keep = self.keep.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(Ok(now)) = reread.then(|| self.home.keep()) {
            *keep = now;
        }
        *keep
    }
}

fn ms(time: Timestamp) -> u64 {
    time.as_millisecond().try_into().unwrap_or_default()
}
