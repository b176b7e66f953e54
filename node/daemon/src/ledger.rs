//! What a node remembers for good, so that a gateway whose memory has gone back cannot make it
//! repeat itself: the id of every job that has left the journal, and the gateway's last checkpoint.
//!
//! Ids take 16 bytes each, and are spread over 256 files by their last byte, so a look-up reads
//! one small file and nothing is held in memory.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use hexis_files::{self as files, FileError};
use hexis_protocol::JobId;
use hexis_protocol::limits::MAX_CHECKPOINT;
use hexis_system::file::sync_folder;

use crate::History;

const ID_BYTES: usize = 16;

#[derive(Debug)]
pub(crate) struct Ledger {
    folder: PathBuf,
    /// Held while a file is appended to.
    writing: std::sync::Mutex<()>,
}

impl Ledger {
    /// A new ledger begins with the jobs in the node's history.
    pub fn open(node_folder: &Path) -> Result<Self, FileError> {
        let folder = node_folder.join("ledger");
        if !folder.is_dir() {
            let draft = Self { folder: folder.with_extension("new"), writing: Default::default() };
            files::remove_all(&draft.folder)?;
            files::create_dir(&draft.folder)?;
            let mut jobs = History::new(node_folder).jobs()?;
            jobs.sort_unstable_by_key(|job| shard(*job));
            for neighbours in jobs.chunk_by(|one, other| shard(*one) == shard(*other)) {
                draft.append(neighbours)?;
            }
            let moved = fs::rename(&draft.folder, &folder).and_then(|()| sync_folder(node_folder));
            moved.map_err(FileError::of("write", &folder))?;
        }
        Ok(Self { folder, writing: Default::default() })
    }

    pub fn contains(&self, job: JobId) -> Result<bool, FileError> {
        let path = self.path(job);
        match fs::read(&path) {
            Ok(ids) => Ok(ids.as_chunks().0.contains(job.as_bytes())),
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(false),
            Err(error) => Err(FileError::of("read", &path)(error)),
        }
    }

    /// Durable once it returns. Blocks.
    pub fn add(&self, job: JobId) -> Result<(), FileError> {
        self.append(&[job])
    }

    pub fn checkpoint(&self) -> Option<String> {
        let kept = fs::read_to_string(self.checkpoint_path()).ok()?;
        Some(kept.trim_end().to_owned()).filter(|kept| !kept.is_empty())
    }

    /// Written in place and not synced, since it follows each job. Losing it repeats no job.
    pub fn keep_checkpoint(&self, checkpoint: &str) {
        if checkpoint.len() <= MAX_CHECKPOINT {
            let padded = [checkpoint, &" ".repeat(MAX_CHECKPOINT - checkpoint.len())].concat();
            let file = open(&self.checkpoint_path());
            let _ = file.and_then(|mut file| file.write_all(padded.as_bytes()));
        }
    }

    /// All of `jobs` belong in one file.
    fn append(&self, jobs: &[JobId]) -> Result<(), FileError> {
        let Some(path) = jobs.first().map(|job| self.path(*job)) else { return Ok(()) };
        let ids: Vec<u8> = jobs.iter().flat_map(|job| *job.as_bytes()).collect();
        let write = || {
            let alone = self.writing.lock();
            let mut file = open(&path)?;
            // An id that a crash cut short is written over. Its job is still in the journal.
            let end = file.metadata()?.len() / ID_BYTES as u64 * ID_BYTES as u64;
            if end == 0 {
                sync_folder(&self.folder)?;
            }
            file.seek(SeekFrom::Start(end))?;
            file.write_all(&ids)?;
            drop(alone);
            file.sync_data()
        };
        write().map_err(FileError::of("write", &path))
    }

    fn path(&self, job: JobId) -> PathBuf {
        self.folder.join(format!("{:02x}", shard(job)))
    }

    fn checkpoint_path(&self) -> PathBuf {
        self.folder.join("checkpoint")
    }
}

fn shard(job: JobId) -> u8 {
    job.as_bytes()[ID_BYTES - 1]
}

fn open(path: &Path) -> io::Result<File> {
    hexis_system::private::options().write(true).create(true).truncate(false).open(path)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_id_that_was_cut_short_costs_no_other() {
        let [first, cut, next] = [1, 2, 3].map(|number| {
            format!("{number}0000000-0000-4000-8000-0000000000ab").parse::<JobId>().unwrap()
        });
        for kept in 0..ID_BYTES {
            let folder = tempfile::tempdir().unwrap();
            let ledger = Ledger::open(folder.path()).unwrap();
            ledger.append(&[first, cut]).unwrap();
            open(&ledger.path(cut)).unwrap().set_len((ID_BYTES + kept) as u64).unwrap();

            let reopened = Ledger::open(folder.path()).unwrap();
            reopened.add(next).unwrap();
            let known = [first, cut, next].map(|job| reopened.contains(job).unwrap());
            assert_eq!(known, [true, false, true]);
        }
    }
}
