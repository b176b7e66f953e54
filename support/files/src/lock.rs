//! One process at a time for a folder. The kernel releases the lock, so a crash leaves none behind.

use std::fs::{File, TryLockError};
use std::io::{self, Write};
use std::marker::PhantomData;
use std::path::{Path, PathBuf};
use std::time::Duration;

use hexis_system::private;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::FileError;
use crate::entries::if_present;

/// A look at the lock holds it for an instant, which must not turn a starting process away.
const ATTEMPTS: u32 = 20;
const BETWEEN_ATTEMPTS: Duration = Duration::from_millis(10);

/// Names a lock, `NAME.lock`, and what its holder says of itself, a `T` in `NAME.json`.
#[derive(Debug, Clone)]
pub struct LockPath<T> {
    lock: PathBuf,
    report: PathBuf,
    holder: PhantomData<T>,
}

#[derive(Debug, PartialEq, Eq)]
pub enum LockState<T> {
    Free,
    /// Held by a process that has not described itself yet.
    Starting,
    Held(T),
}

/// Held until dropped.
#[derive(Debug)]
pub struct Lock<T> {
    file: Option<File>,
    report: PathBuf,
    holder: PhantomData<T>,
}

impl<T: Serialize + DeserializeOwned> LockPath<T> {
    pub fn new(folder: &Path, name: &str) -> Self {
        Self {
            lock: folder.join(format!("{name}.lock")),
            report: folder.join(format!("{name}.json")),
            holder: PhantomData,
        }
    }

    /// Takes the lock, or returns `None` if another process has it.
    pub fn acquire(&self) -> Result<Option<Lock<T>>, FileError> {
        let file = private::options().create(true).read(true).append(true).open(&self.lock);
        let file = file.map_err(FileError::of("open", &self.lock))?;
        for _ in 0..ATTEMPTS {
            if self.won(file.try_lock())? {
                crate::remove(&self.report)?;
                let report = self.report.clone();
                return Ok(Some(Lock { file: Some(file), report, holder: PhantomData }));
            }
            std::thread::sleep(BETWEEN_ATTEMPTS);
        }
        Ok(None)
    }

    pub fn state(&self) -> Result<LockState<T>, FileError> {
        let file = if_present(File::open(&self.lock)).map_err(FileError::of("open", &self.lock))?;
        let Some(file) = file else { return Ok(LockState::Free) };
        if self.won(file.try_lock_shared())? {
            return Ok(LockState::Free);
        }
        let report = crate::read(&self.report)?.and_then(|text| serde_json::from_str(&text).ok());
        Ok(report.map_or(LockState::Starting, LockState::Held))
    }

    /// What the running holder says of itself.
    pub fn holder(&self) -> Result<Option<T>, FileError> {
        Ok(match self.state()? {
            LockState::Held(holder) => Some(holder),
            LockState::Free | LockState::Starting => None,
        })
    }

    fn won(&self, attempt: Result<(), TryLockError>) -> Result<bool, FileError> {
        match attempt {
            Ok(()) => Ok(true),
            Err(TryLockError::WouldBlock) => Ok(false),
            Err(TryLockError::Error(error)) => Err(FileError::of("lock", &self.lock)(error)),
        }
    }
}

impl<T: Serialize> Lock<T> {
    /// Leaves its release to the kernel, when this process ends. Dropping it then only removes the report.
    pub fn until_exit(mut self) -> Self {
        std::mem::forget(self.file.take());
        self
    }

    /// Describes the holder to other processes. Not synced: it means nothing after a reboot.
    pub fn publish(&self, holder: &T) -> Result<(), FileError> {
        let write = || -> io::Result<()> {
            let staged = crate::stage(&self.report)?;
            staged.as_file().write_all(&serde_json::to_vec(holder)?)?;
            crate::staging::persist(staged, &self.report).map(drop)
        };
        write().map_err(FileError::of("write", &self.report))
    }
}

impl<T> Drop for Lock<T> {
    fn drop(&mut self) {
        let _ = crate::remove(&self.report);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_report_counts_only_while_the_lock_is_held() {
        let folder = tempfile::tempdir().unwrap();
        let path = LockPath::<u32>::new(folder.path(), "owner");
        std::fs::write(folder.path().join("owner.json"), "1").unwrap();
        assert_eq!(path.state().unwrap(), LockState::Free);

        let lock = path.acquire().unwrap().unwrap();
        assert_eq!(path.state().unwrap(), LockState::Starting);
        lock.publish(&2).unwrap();
        assert!(path.acquire().unwrap().is_none());
        assert_eq!(path.state().unwrap(), LockState::Held(2));

        drop(lock);
        assert_eq!(path.state().unwrap(), LockState::Free);
    }

    #[test]
    fn a_lock_that_is_kept_until_the_exit_outlasts_its_report() {
        let folder = tempfile::tempdir().unwrap();
        let path = LockPath::<u32>::new(folder.path(), "owner");
        path.acquire().unwrap().unwrap().until_exit().publish(&1).unwrap();
        assert_eq!(path.state().unwrap(), LockState::Starting);
    }
}
