//! The jobs that are under way, as the owner is shown them.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use hexis_protocol::message::Start;
use hexis_protocol::{Capability, JobId};
use hexis_text as text;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use tokio::sync::{broadcast, oneshot};

use crate::HistoryEntry;

/// How far a follower may fall behind before it misses something.
const BACKLOG: usize = 256;
const MAX_ASKER: usize = 100;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Running {
    pub id: JobId,
    pub capability: Capability,
    pub command: String,
    /// Empty until the policy has permitted it.
    pub argv: Vec<String>,
    /// As the gateway says.
    pub asked_by: Option<String>,
    pub stage: Stage,
    pub since: Timestamp,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Stage {
    /// For a free slot, or for its input to begin.
    Waiting,
    /// For the owner.
    Confirming,
    Running,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Happening {
    Job(Running),
    Ended(Box<HistoryEntry>),
}

/// Each with where the owner's answer goes, while one is awaited.
type Jobs = HashMap<JobId, (Running, Option<oneshot::Sender<bool>>)>;

pub(crate) struct Activity {
    jobs: Mutex<Jobs>,
    happenings: broadcast::Sender<Arc<Happening>>,
}

impl Activity {
    pub fn new() -> Self {
        Self { jobs: Mutex::default(), happenings: broadcast::Sender::new(BACKLOG) }
    }

    /// What a gateway says of who asked, fit to be shown and kept.
    pub fn asker(said: &str) -> String {
        text::escape(&said.chars().take(MAX_ASKER).collect::<String>())
    }

    /// Oldest first.
    pub fn running(&self) -> Vec<Running> {
        let mut all: Vec<_> = self.jobs().values().map(|(job, _)| job.clone()).collect();
        all.sort_by_key(|job| job.since);
        all
    }

    pub fn follow(&self) -> broadcast::Receiver<Arc<Happening>> {
        self.happenings.subscribe()
    }

    pub fn tell(&self, happening: impl FnOnce() -> Happening) {
        if self.happenings.receiver_count() > 0 {
            let _ = self.happenings.send(Arc::new(happening()));
        }
    }

    pub fn add(&self, Start { job: id, call, .. }: &Start) {
        let job = Running {
            id: *id,
            capability: call.capability.clone(),
            command: call.command.clone(),
            argv: Vec::new(),
            asked_by: None,
            stage: Stage::Waiting,
            since: Timestamp::now(),
        };
        self.jobs().insert(*id, (job, None));
    }

    /// The first word stands, so that it cannot change under the owner's eyes.
    pub fn set_asker(&self, id: JobId, said: &str) {
        if let Some((job, _)) =
            self.jobs().get_mut(&id).filter(|(job, _)| job.stage != Stage::Confirming)
        {
            job.asked_by.get_or_insert_with(|| Self::asker(said));
        }
    }

    pub fn asked_by(&self, id: JobId) -> Option<String> {
        self.jobs().get(&id)?.0.asked_by.clone()
    }

    pub fn advance(&self, id: JobId, stage: Stage, argv: &[String]) {
        if let Some((job, verdict)) = self.jobs().get_mut(&id) {
            (job.stage, job.argv, job.since, *verdict) =
                (stage, argv.to_vec(), Timestamp::now(), None);
            if stage != Stage::Waiting {
                self.tell(|| Happening::Job(job.clone()));
            }
        }
    }

    /// Lists the job as waiting for the owner, whose answer then comes by the result.
    pub fn ask(&self, id: JobId, argv: &[String]) -> oneshot::Receiver<bool> {
        let (verdict, decided) = oneshot::channel();
        self.advance(id, Stage::Confirming, argv);
        self.jobs().entry(id).and_modify(|(_, place)| *place = Some(verdict));
        decided
    }

    /// Says whether the job was waiting for that.
    pub fn decide(&self, id: JobId, is_approved: bool) -> bool {
        let verdict = self.jobs().get_mut(&id).and_then(|(_, verdict)| verdict.take());
        verdict.is_some_and(|verdict| verdict.send(is_approved).is_ok())
    }

    pub fn count(&self, is_counted: impl Fn(&Running) -> bool) -> usize {
        self.jobs().values().filter(|(job, _)| is_counted(job)).count()
    }

    /// Returns who asked for it.
    pub fn remove(&self, id: JobId) -> Option<String> {
        self.jobs().remove(&id)?.0.asked_by
    }

    fn jobs(&self) -> MutexGuard<'_, Jobs> {
        self.jobs.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
