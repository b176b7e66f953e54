//! The node's own log of what it ran and refused, which needs no gateway: a file for each day in
//! UTC, with a receipt on each line.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use hexis_files::{self as files, FileError};
use hexis_protocol::receipt::{Receipt, Statement};
use hexis_protocol::{JobId, PublicKey, Signature};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

const DAY_MS: u64 = 24 * 60 * 60 * 1000;
/// Files this young are never dropped for room, so a flood of jobs cannot hide how it began.
const SAFE_DAYS: u32 = 1;

#[derive(Debug)]
pub struct History {
    folder: PathBuf,
    /// As of the last pruning, with what was added since.
    bytes: AtomicU64,
}

/// A receipt, and what the node knows besides. The signature covers the statement alone.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct HistoryEntry {
    pub statement: Statement,
    pub key: PublicKey,
    pub signature: Signature,
    /// As the gateway said.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub asked_by: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    /// The start of a refused call's arguments.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub args: Vec<String>,
    /// How many refusals before this one came too fast to be kept.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub refusals_left_out: Option<u64>,
}

impl HistoryEntry {
    /// The command under which a wake is kept.
    pub const WAKE: &str = "wake";

    pub fn has_run(&self) -> bool {
        !self.statement.argv.is_empty()
    }
}

impl From<Receipt> for HistoryEntry {
    fn from(Receipt { statement, key, signature }: Receipt) -> Self {
        let (asked_by, reason, args, refusals_left_out) = Default::default();
        Self { statement, key, signature, asked_by, reason, args, refusals_left_out }
    }
}

/// How much history the owner keeps.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Keep {
    pub days: u32,
    pub bytes: u64,
}

impl History {
    pub(crate) fn new(node_folder: &Path) -> Self {
        Self { folder: node_folder.join("history"), bytes: AtomicU64::new(0) }
    }

    /// Up to `limit` entries, newest first. A line that a crash cut short is left out.
    pub fn latest(&self, limit: usize) -> Result<Vec<HistoryEntry>, FileError> {
        let mut receipts = Vec::new();
        for (path, _) in self.days().iter().rev() {
            if receipts.len() >= limit {
                break;
            }
            let bytes = fs::read(path).map_err(FileError::of("read", path))?;
            receipts.extend(newest_first(&bytes).take(limit - receipts.len()));
        }
        Ok(receipts)
    }

    /// When the day of the newest file ended.
    pub(crate) fn end(&self) -> Option<Timestamp> {
        let day = self.days().pop()?.0.file_stem()?.to_str()?.to_owned();
        format!("{day}T23:59:59Z").parse().ok()
    }

    /// The id of each job that ran.
    pub(crate) fn jobs(&self) -> Result<Vec<JobId>, FileError> {
        let mut jobs = Vec::new();
        for (path, _) in self.days() {
            let bytes = fs::read(&path).map_err(FileError::of("read", &path))?;
            jobs.extend(
                newest_first(&bytes).filter(HistoryEntry::has_run).map(|it| it.statement.job),
            );
        }
        Ok(jobs)
    }

    pub(crate) fn add(&self, entry: &HistoryEntry) -> Result<(), FileError> {
        let path = self.path(entry.statement.ended_ms);
        let open = || hexis_system::private::options().create(true).append(true).open(&path);
        let file = match open() {
            Err(_) => files::create_dir(&self.folder).map(|()| open())?,
            opened => opened,
        };
        let write = || -> io::Result<()> {
            // The line break comes first, so that a cut line does not take the next one with it.
            let line = [&b"\n"[..], &serde_json::to_vec(entry)?].concat();
            self.bytes.fetch_add(line.len() as u64, Relaxed);
            let mut file = file?;
            if file.metadata()?.len() == 0 {
                files::sync_folder_of(&self.folder)?;
                files::sync_folder_of(&path)?;
            }
            file.write_all(&line)
        };
        write().map_err(FileError::of("write", &path))
    }

    /// Adds `receipt` unless it is there.
    pub(crate) fn restore(&self, receipt: &Receipt) -> Result<(), FileError> {
        let day = fs::read(self.path(receipt.statement.ended_ms)).unwrap_or_default();
        let is_there = newest_first(&day).any(|it| it.statement.job == receipt.statement.job);
        if is_there { Ok(()) } else { self.add(&receipt.clone().into()) }
    }

    /// Makes the day of `receipt` outlast a power cut, unless it was pruned. Blocks.
    pub(crate) fn sync(&self, receipt: &Receipt) -> Result<(), FileError> {
        let path = self.path(receipt.statement.ended_ms);
        // Windows syncs only what is open for writing.
        match File::options().append(true).open(&path).and_then(|day| day.sync_data()) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
            synced => synced.map_err(FileError::of("sync", &path)),
        }
    }

    /// Whether another job may be logged, once old days have given way.
    pub(crate) fn has_room(&self, keep: Keep, now_ms: u64) -> bool {
        if self.bytes.load(Relaxed) >= keep.bytes {
            self.prune(keep, now_ms);
        }
        self.bytes.load(Relaxed) < keep.bytes
    }

    pub(crate) fn prune(&self, keep: Keep, now_ms: u64) {
        let aged = |days: u32| self.path(now_ms.saturating_sub(u64::from(days) * DAY_MS));
        let days = self.days();
        let mut total: u64 = days.iter().map(|(_, bytes)| bytes).sum();
        for (path, bytes) in days {
            let is_due = path < aged(keep.days) || (total >= keep.bytes && path < aged(SAFE_DAYS));
            if is_due && fs::remove_file(&path).is_ok() {
                total -= bytes;
            }
        }
        self.bytes.store(total, Relaxed);
    }

    /// Each file with its size, oldest first.
    fn days(&self) -> Vec<(PathBuf, u64)> {
        let files = fs::read_dir(&self.folder).into_iter().flatten().flatten();
        let mut days: Vec<_> = files
            .filter(|file| file.path().extension().is_some_and(|kind| kind == "jsonl"))
            .map(|file| (file.path(), file.metadata().map_or(0, |it| it.len())))
            .collect();
        days.sort();
        days
    }

    fn path(&self, ms: u64) -> PathBuf {
        let time = Timestamp::from_millisecond(ms.cast_signed()).unwrap_or_default();
        self.folder.join(format!("{}.jsonl", time.strftime("%F")))
    }
}

fn newest_first(day: &[u8]) -> impl Iterator<Item = HistoryEntry> {
    day.rsplit(|byte| *byte == b'\n').filter_map(|line| serde_json::from_slice(line).ok())
}

#[cfg(test)]
mod tests {
    use hexis_protocol::message::Start;
    use hexis_protocol::receipt::Statement;
    use hexis_protocol::{Keypair, Outcome, capability};

    use super::*;

    fn add(history: &History, day: u64) {
        let (job, call, rule_hash) =
            (JobId::random(), capability::SPEAK.call([String::new()]), String::new());
        let begun =
            Statement::begun(&Start { job, call, rule_hash, timeout_ms: 1, live: true }, vec![]);
        let ended = begun.ended(&Outcome::exited(0), day * DAY_MS);
        history.add(&ended.sign(&Keypair::generate()).into()).unwrap();
    }

    fn days(history: &History) -> Vec<u64> {
        history.latest(99).unwrap().iter().map(|it| it.statement.ended_ms / DAY_MS).collect()
    }

    #[test]
    fn old_days_go_by_age_or_for_room_but_the_last_two_never_for_room() {
        let folder = tempfile::tempdir().unwrap();
        let history = History::new(folder.path());
        (95..=100).for_each(|day| add(&history, day));
        history.prune(Keep { days: 3, bytes: u64::MAX }, 100 * DAY_MS);
        assert_eq!(days(&history), [100, 99, 98, 97]);

        let bytes = history.bytes.load(Relaxed);
        assert!(history.has_room(Keep { days: 3, bytes }, 100 * DAY_MS));
        assert_eq!(days(&history), [100, 99, 98]);
        assert!(!history.has_room(Keep { days: 3, bytes: 1 }, 100 * DAY_MS));
        assert_eq!(days(&history), [100, 99]);
    }

    #[test]
    fn a_cut_line_costs_only_itself() {
        let folder = tempfile::tempdir().unwrap();
        let history = History::new(folder.path());
        add(&history, 1);
        add(&history, 1);
        let file = File::options().write(true).open(history.path(DAY_MS)).unwrap();
        file.set_len(file.metadata().unwrap().len() - 9).unwrap();
        add(&history, 1);
        assert_eq!(days(&history), [1, 1]);
    }
}
