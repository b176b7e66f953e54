//! Jobs whose start the gateway has announced. Their journal's sync overlaps the gateway's commit.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use hexis_files::FileError;
use hexis_protocol::JobId;
use hexis_protocol::limits::MAX_RUNNING_JOBS;
use tokio::task::{JoinHandle, spawn_blocking};

use crate::journal::{Journal, Reservation};

/// A start that takes longer does its own sync.
const PATIENCE: Duration = Duration::from_secs(2);

/// Dropping it gives the reservation up.
pub(super) type Reserving = JoinHandle<Result<Reservation, FileError>>;

#[derive(Default)]
pub(super) struct Expected(Mutex<HashMap<JobId, Reserving>>);

pub(super) fn reserve(journal: &Journal, job: JobId) -> Reserving {
    let journal = journal.clone();
    spawn_blocking(move || journal.reserve(job))
}

impl Expected {
    pub fn add(self: &Arc<Self>, journal: &Journal, job: JobId) {
        let mut all = self.all();
        if all.len() < MAX_RUNNING_JOBS && !all.contains_key(&job) {
            all.insert(job, reserve(journal, job));
            let expected = Arc::clone(self);
            tokio::spawn(async move {
                tokio::time::sleep(PATIENCE).await;
                expected.take(job);
            });
        }
    }

    pub fn take(&self, job: JobId) -> Option<Reserving> {
        self.all().remove(&job)
    }

    fn all(&self) -> MutexGuard<'_, HashMap<JobId, Reserving>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
