//! When each rule with a rate last ran. It is on the disk before the job runs, so that a restart
//! gives nothing back.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use hexis_files as files;
use hexis_policy::Rate;
use jiff::{SignedDuration, Timestamp};

type Runs = BTreeMap<String, Vec<Timestamp>>;

#[derive(Clone)]
pub(crate) struct Quotas {
    path: PathBuf,
    writing: Arc<Mutex<()>>,
}

impl Quotas {
    pub fn new(node_folder: &Path) -> Self {
        Self { path: node_folder.join("runs.toml"), writing: Arc::default() }
    }

    /// Says why no further run fits, unless one does.
    pub fn check(&self, quota: &(String, Rate)) -> Result<(), String> {
        fits(&self.read()?, quota, Timestamp::now())
    }

    /// Counts a run, if it fits. Blocks.
    pub fn take(&self, quota: &(String, Rate)) -> Result<(), String> {
        let _alone = self.writing.lock().unwrap_or_else(PoisonError::into_inner);
        let (mut runs, now) = (self.read()?, Timestamp::now());
        fits(&runs, quota, now)?;
        runs.entry(quota.0.clone()).or_default().push(now);
        runs.values_mut()
            .for_each(|runs| runs.retain(|run| now.duration_since(*run) < Rate::LONGEST));
        runs.retain(|_, runs| !runs.is_empty());
        files::write_toml(&self.path, &runs)
            .map_err(|error| format!("nothing was run, since it {error}"))
    }

    fn read(&self) -> Result<Runs, String> {
        let mut runs: Runs = files::read_toml(&self.path)
            .map_err(|error| {
                format!(
                    "it cannot tell how often that has run: {error}. Its owner can delete the file."
                )
            })?
            .unwrap_or_default();
        // What a clock that ran ahead has noted would otherwise count until that time came.
        let now = Timestamp::now();
        let ahead =
            runs.values_mut().flatten().filter(|run| **run > now).map(|run| *run = now).count();
        if ahead > 0 {
            let _ = files::write_toml(&self.path, &runs);
        }
        Ok(runs)
    }
}

fn fits(runs: &Runs, (name, rate): &(String, Rate), now: Timestamp) -> Result<(), String> {
    rate.wait(runs.get(name).map_or(&[], Vec::as_slice), now).map_or(Ok(()), |wait| {
        let wait = SignedDuration::from_secs(wait.as_secs() + 1);
        Err(format!("its owner allows {name} at most {rate}. Try again in {wait:#}."))
    })
}
