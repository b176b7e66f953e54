//! Signs a receipt for each job, and keeps those of the jobs that ran.

use std::convert::Infallible;
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use hexis_protocol::receipt::{Receipt, Statement};
use hexis_protocol::{Keypair, Outcome};
use jiff::Timestamp;

use crate::history::Keep;
use crate::{History, NodeError, NodeHome};

const PRUNE_EVERY: Duration = Duration::from_secs(60);

pub(crate) struct Notary {
    key: Keypair,
    home: NodeHome,
    history: History,
    keep: Mutex<Keep>,
}

impl Notary {
    pub fn new(home: &NodeHome, key: &Keypair) -> Result<Self, NodeError> {
        let keep = Mutex::new(home.keep()?);
        Ok(Self { key: key.clone(), home: home.clone(), history: home.history(), keep })
    }

    pub fn sign(&self, begun: Statement, outcome: &Outcome) -> Receipt {
        let receipt = begun.ended(outcome, now_ms()).sign(&self.key);
        if !receipt.statement.argv.is_empty()
            && let Err(error) = self.history.add(&receipt)
        {
            tracing::warn!("Job {} is missing from the history: {error}", receipt.statement.job);
        }
        receipt
    }

    /// A job that could not be logged does not run.
    pub fn check_room(&self) -> Result<(), String> {
        let has_room = |reread| self.history.has_room(self.keep(reread), now_ms());
        (has_room(false) || has_room(true)).then_some(()).ok_or_else(|| {
            "its history of the last two days is full. On the node, see `hexis node history`, and \
             raise history_mib in node.toml."
                .to_owned()
        })
    }

    pub async fn prune(&self) -> Infallible {
        loop {
            self.history.prune(self.keep(true), now_ms());
            tokio::time::sleep(PRUNE_EVERY).await;
        }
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

fn now_ms() -> u64 {
    Timestamp::now().as_millisecond().try_into().unwrap_or_default()
}
