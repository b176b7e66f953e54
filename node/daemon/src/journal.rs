//! The jobs that this node has begun, one file each, kept until the gateway has their results.
//!
//! The file's existence is what makes a job run at most once: it is on disk before the spawn.
//! It may be made ahead, while the gateway commits the job. Such a file counts for nothing if it says
//! no more than that, and the machine has not restarted since, which could have lost what followed.
//!
//! Its contents are entries of a length (`u32`, big-endian), the first 8 bytes of the body's
//! SHA-256, and a postcard body. An entry that a crash cut short is ignored.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use hexis_files::{self as files, FileError};
use hexis_protocol::output::Record;
use hexis_protocol::receipt::{Receipt, Statement};
use hexis_protocol::{JobId, Outcome};
use hexis_system::file::sync_folder;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use tempfile::{NamedTempFile, TempPath};

use crate::ledger::Ledger;
use crate::runner::{Leader, boot_id};

/// How the name of a file begins that is not yet a job's.
const UNNAMED: &str = ".unnamed";

#[derive(Debug, Clone)]
pub(crate) struct Journal {
    folder: PathBuf,
    id: u64,
    /// Has each job that has left the journal.
    pub ledger: Arc<Ledger>,
}

/// Variants are stored by position, so a new one goes last.
#[derive(Debug, Serialize, Deserialize)]
#[expect(clippy::large_enum_variant, reason = "an entry is made, written and dropped")]
pub(crate) enum Entry {
    Begun(Statement),
    Spawned(Leader),
    Finished(Outcome, Option<Receipt>, Record),
    /// With the id of the machine's boot.
    Reserved(String),
    /// An exit status above 255, just before `Finished`.
    Status(u32),
}

/// A file whose name is durable, for a job that has not begun. It is removed when this is dropped.
#[derive(Debug)]
pub(crate) struct Reservation {
    page: Page,
    path: TempPath,
}

/// One job's file.
#[derive(Debug)]
pub(crate) struct Page(File);

/// What an earlier daemon wrote of a job.
#[derive(Debug, Default)]
pub(crate) struct Recovered {
    pub begun: Option<Statement>,
    pub leader: Option<Leader>,
    pub result: Option<(Outcome, Option<Receipt>, Record)>,
}

impl Journal {
    pub fn open(node_folder: &Path) -> Result<Self, FileError> {
        let folder = node_folder.join("journal");
        files::create_dir(&folder)?;
        let id_path = folder.join("id");
        let id = match files::read(&id_path)?.and_then(|text| text.trim().parse().ok()) {
            Some(id) => id,
            None => {
                let id: u64 = rand::random();
                files::replace(&id_path, id.to_string().as_bytes())?;
                sync_folder(node_folder).map_err(FileError::of("sync", node_folder))?;
                id
            }
        };
        Ok(Self { folder, id, ledger: Arc::new(Ledger::open(node_folder)?) })
    }

    /// Stays the same for as long as no job can have been dropped from the journal unasked.
    pub fn id(&self) -> u64 {
        self.id
    }

    pub fn recover(&self) -> Result<Vec<(JobId, Recovered)>, FileError> {
        let mut jobs = Vec::new();
        for file in fs::read_dir(&self.folder).map_err(FileError::of("read", &self.folder))? {
            let path = file.map_err(FileError::of("read", &self.folder))?.path();
            let name = path.file_name().and_then(|name| name.to_str()).unwrap_or_default();
            if name.starts_with(UNNAMED) {
                files::remove(&path)?;
            } else if let Ok(job) = name.parse() {
                let bytes = fs::read(&path).map_err(FileError::of("read", &path))?;
                if reserved_now().is_some_and(|entry| encode(&entry).is_ok_and(|it| it == bytes)) {
                    files::remove(&path)?;
                } else {
                    jobs.push((job, replay(&bytes)));
                }
            }
        }
        Ok(jobs)
    }

    /// Does the slow part of noting that `job` is about to be spawned. Blocks.
    pub fn reserve(&self, job: JobId) -> Result<Reservation, FileError> {
        let path = self.path(job);
        // An empty file under the job's name counts as a run, so it gets that name last.
        let make = || {
            let mut unnamed = NamedTempFile::with_prefix_in(UNNAMED, &self.folder)?;
            if let Some(entry) = reserved_now() {
                unnamed.write_all(&encode(&entry)?)?;
            }
            let page = Page(unnamed.persist_noclobber(&path)?);
            let reservation = Reservation { page, path: TempPath::try_from_path(&path)? };
            files::sync_name(&reservation.page.0, &path)?;
            Ok(reservation)
        };
        make().map_err(FileError::of("write", &path))
    }

    /// The page of a job that an earlier daemon began.
    pub fn reopen(&self, job: JobId) -> io::Result<Page> {
        File::options().append(true).open(self.path(job)).map(Page)
    }

    /// Keeps only the job's id, if it was begun. Blocks.
    pub fn forget(&self, job: JobId) -> Result<(), FileError> {
        if self.path(job).exists() {
            self.ledger.add(job)?;
        }
        files::remove(&self.path(job)).map(drop)
    }

    fn path(&self, job: JobId) -> PathBuf {
        self.folder.join(job.to_string())
    }
}

impl Reservation {
    /// From here on, the job may have run.
    pub fn begin(mut self, job: Statement) -> Result<Page, FileError> {
        self.page.append(&Entry::Begun(job)).map_err(FileError::of("write", &self.path))?;
        self.path.disable_cleanup(true);
        Ok(self.page)
    }
}

impl Page {
    /// Outlasts the daemon at once, and the machine after [`Self::sync`].
    pub fn append(&self, entry: &Entry) -> io::Result<()> {
        (&self.0).write_all(&encode(entry)?)
    }

    /// Notes how the job ended.
    pub fn finish(
        &self,
        outcome: &Outcome,
        receipt: Option<Receipt>,
        record: Record,
    ) -> io::Result<()> {
        outcome.large_status().map(|status| self.append(&Entry::Status(status))).transpose()?;
        self.append(&Entry::Finished(outcome.clone(), receipt, record))
    }

    /// Blocks.
    pub fn sync(&self) -> io::Result<()> {
        self.0.sync_data()
    }
}

/// `None` on a system that does not tell its boots apart.
fn reserved_now() -> Option<Entry> {
    boot_id().map(|boot| Entry::Reserved(boot.to_owned()))
}

fn encode(entry: &Entry) -> io::Result<Vec<u8>> {
    let body = postcard::to_stdvec(entry).map_err(io::Error::other)?;
    let length = u32::try_from(body.len()).map_err(io::Error::other)?;
    Ok([&length.to_be_bytes(), &Sha256::digest(&body)[..8], &body].concat())
}

fn replay(mut bytes: &[u8]) -> Recovered {
    let mut next = || {
        let (length, rest) = bytes.split_first_chunk::<4>()?;
        let (sum, rest) = rest.split_first_chunk::<8>()?;
        let (body, rest) = rest.split_at_checked(u32::from_be_bytes(*length) as usize)?;
        bytes = rest;
        Sha256::digest(body).starts_with(sum).then(|| postcard::from_bytes(body).ok())
    };
    let (mut recovered, mut status) = (Recovered::default(), None);
    while let Some(entry) = next() {
        match entry {
            Some(Entry::Spawned(leader)) => recovered.leader = Some(leader),
            Some(Entry::Finished(outcome, receipt, record)) => {
                recovered.result = Some((outcome.with_large_status(status), receipt, record));
            }
            Some(Entry::Status(large)) => status = Some(large),
            Some(Entry::Begun(statement)) => recovered.begun = Some(statement),
            Some(Entry::Reserved(_)) | None => {}
        }
    }
    recovered
}

#[cfg(test)]
mod tests {
    use hexis_protocol::capability;
    use hexis_protocol::message::Start;

    use super::*;

    fn begun(job: JobId) -> Statement {
        let (call, rule_hash) = (capability::SPEAK.call([String::new()]), String::new());
        Statement::begun(&Start { job, call, rule_hash, timeout_ms: 1, live: true }, Vec::new())
    }

    #[test]
    fn a_job_cannot_begin_twice_even_after_a_restart() {
        let (folder, job) = (tempfile::tempdir().unwrap(), JobId::random());
        let first = Journal::open(folder.path()).unwrap();
        first.reserve(job).unwrap().begin(begun(job)).unwrap();
        let second = Journal::open(folder.path()).unwrap();
        assert!(second.reserve(job).is_err());
        assert_eq!(second.id(), first.id());
        assert_eq!(second.recover().unwrap().len(), 1);
    }

    #[test]
    #[cfg(target_os = "linux")]
    fn a_reservation_counts_as_a_run_unless_it_is_whole_alone_and_of_this_boot() {
        let (folder, job) = (tempfile::tempdir().unwrap(), JobId::random());
        let journal = Journal::open(folder.path()).unwrap();
        let reservation = journal.reserve(job).unwrap();
        let reserved = fs::read(journal.path(job)).unwrap();
        reservation.begin(begun(job)).unwrap();
        let whole = fs::read(journal.path(job)).unwrap();
        let counts = |bytes: &[u8]| {
            fs::write(journal.path(job), bytes).unwrap();
            !journal.recover().unwrap().is_empty()
        };
        for length in 0..=whole.len() {
            assert_eq!(counts(&whole[..length]), length != reserved.len(), "{length}");
        }
        assert!(counts(&encode(&Entry::Reserved("an earlier boot".into())).unwrap()));
        assert!(!counts(&reserved) && !journal.path(job).exists());

        drop(journal.reserve(job).unwrap());
        assert!(!journal.path(job).exists());
    }

    /// What another thread sees is what a `kill -9` would leave.
    #[test]
    #[cfg(target_os = "linux")]
    fn at_no_moment_does_a_reservation_look_like_a_run() {
        let (folder, job) = (tempfile::tempdir().unwrap(), JobId::random());
        let journal = Journal::open(folder.path()).unwrap();
        std::thread::scope(|scope| {
            let reserving =
                scope.spawn(|| (0..300).for_each(|_| drop(journal.reserve(job).unwrap())));
            while !reserving.is_finished() {
                assert_ne!(fs::read(journal.path(job)).ok(), Some(Vec::new()));
            }
        });

        let left = journal.folder.join(format!("{UNNAMED}x"));
        fs::write(&left, "").unwrap();
        assert!(journal.recover().unwrap().is_empty() && !left.exists());
    }

    #[test]
    fn a_result_that_was_cut_short_or_damaged_is_no_result() {
        let (folder, job) = (tempfile::tempdir().unwrap(), JobId::random());
        let journal = Journal::open(folder.path()).unwrap();
        let page = journal.reserve(job).unwrap().begin(begun(job)).unwrap();
        page.finish(&Outcome::from_status(3010), None, Record::default()).unwrap();
        let whole = fs::read(journal.path(job)).unwrap();
        assert_eq!(replay(&whole).result.unwrap().0, Outcome::from_status(3010));

        for position in 0..whole.len() {
            assert!(replay(&whole[..position]).result.is_none());
            let mut damaged = whole.clone();
            damaged[position] ^= 1;
            assert!(replay(&damaged).result.is_none());
        }
    }
}
