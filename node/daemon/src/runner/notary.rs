//! Signs a receipt for each job, and keeps those of the jobs that ran or were refused.

use std::convert::Infallible;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use hexis_files::{FileError, RetentionClock};
use hexis_protocol::message::Start;
use hexis_protocol::receipt::{Receipt, Statement};
use hexis_protocol::{Call, JobId, JobState, Keypair, Outcome, capability};
use jiff::Timestamp;

use crate::history::Keep;
use crate::owner::{Activity, Happening};
use crate::{History, HistoryEntry, NodeError, NodeHome};

/// Refusals cost a gateway nothing, so the history takes a burst of so many, and then one in each
/// such time. They cannot fill it, or push the jobs that ran out of it.
const REFUSAL_BURST: u32 = 100;
const REFUSAL_PACE: Duration = Duration::from_secs(30);
/// The most characters that are kept of a refused call's arguments, and of the reason.
const MAX_KEPT: usize = 500;
/// In ticks of the clock, which makes it a minute.
const PRUNE_EVERY: usize = 12;

pub(crate) struct Notary {
    pub activity: Arc<Activity>,
    /// When the refusals so far are paid for, and how many since the last one were not kept.
    refusals: Mutex<(Instant, u64)>,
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
        let (activity, refusals) = (Arc::new(Activity::new()), Mutex::new((Instant::now(), 0)));
        Ok(Self { activity, refusals, key: key.clone(), home: home.clone(), history, keep, clock })
    }

    /// `args` are those of a job that never ran, and so has no argv.
    pub fn sign(
        &self,
        begun: Statement,
        outcome: &Outcome,
        asked_by: Option<String>,
        args: &[String],
    ) -> Receipt {
        let receipt = begun.ended(outcome, ms(Timestamp::now())).sign(&self.key);
        let clip = |said: &str, most: usize| said.chars().take(most).collect::<String>();
        let mut entry = HistoryEntry {
            asked_by,
            reason: outcome.reason().map(|reason| clip(&reason, MAX_KEPT)),
            args: args
                .iter()
                .take(10)
                .map(|arg| clip(arg, MAX_KEPT / args.len().min(10)))
                .collect(),
            ..receipt.clone().into()
        };
        if entry.has_run()
            || (outcome.state() == JobState::Refused && self.keeps_refusal(&mut entry))
        {
            warn(&receipt, self.history.add(&entry));
        }
        self.activity.tell(|| Happening::Ended(Box::new(entry)));
        receipt
    }

    /// For a call that was turned down before it was a job.
    pub fn note_refusal(&self, call: Call, reason: &str, asked_by: Option<String>) {
        let begun = Statement::begun(&start(call.clone()), Vec::new());
        self.sign(begun, &Outcome::new(JobState::Refused, reason), asked_by, &call.args);
    }

    /// The wake phrase was heard, and the node listened to what followed.
    pub fn note_wake(&self) {
        let call =
            Call { command: HistoryEntry::WAKE.to_owned(), ..capability::VOICE_TURN.call([]) };
        let argv = vec![call.capability.to_string(), call.command.clone()];
        self.sign(Statement::begun(&start(call), argv), &Outcome::exited(0), None, &[]);
    }

    fn keeps_refusal(&self, entry: &mut HistoryEntry) -> bool {
        let (paid_until, unkept) =
            &mut *self.refusals.lock().unwrap_or_else(PoisonError::into_inner);
        let now = Instant::now();
        if *paid_until >= now + REFUSAL_PACE * (REFUSAL_BURST - 1) || self.check_room().is_err() {
            *unkept += 1;
            return false;
        }
        *paid_until = now.max(*paid_until) + REFUSAL_PACE;
        entry.refusals_left_out = Some(std::mem::take(unkept)).filter(|count| *count > 0);
        true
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
        if !receipt.statement.argv.is_empty() {
            warn(receipt, step(&self.history, receipt));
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

fn warn(receipt: &Receipt, logged: Result<(), FileError>) {
    if let Err(error) = logged {
        tracing::warn!("Job {} may be missing from the history: {error}", receipt.statement.job);
    }
}

/// For what has a place in the history, and is no job.
fn start(call: Call) -> Start {
    Start { job: JobId::random(), call, rule_hash: String::new(), timeout_ms: 0, live: false }
}

fn ms(time: Timestamp) -> u64 {
    time.as_millisecond().try_into().unwrap_or_default()
}
