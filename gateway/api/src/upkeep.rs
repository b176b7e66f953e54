//! What a gateway does to its stores by the clock: pruning, and noting where the audit chain ends.

use std::collections::BTreeMap;
use std::convert::Infallible;
use std::path::PathBuf;
use std::time::Duration;

use hexis_audit::Head;
use hexis_brain::Brain;
use hexis_files::{self as files, FileError, RetentionClock};
use hexis_mesh::Mesh;
use hexis_store::{Database, JobFilter, Store};

use crate::Instance;
use crate::backup::revoked;

/// In ticks of the clock, which makes it a minute.
const PRUNE_EVERY: usize = 12;
const ANCHOR_EVERY: Duration = Duration::from_secs(1);

/// While the settings are broken, nothing is deleted.
pub(crate) async fn prune(mesh: &Mesh, brain: &Brain, instance: &Instance) -> Infallible {
    let newest = mesh.store().jobs(JobFilter::default(), 1).await.unwrap_or_default().pop();
    let mut clock = RetentionClock::open(instance.folder(), newest.map(|job| job.asked.created_at));
    let tick = |clock: &mut RetentionClock| {
        clock.tick().inspect(|jump| tracing::warn!("The {jump}"));
    };
    tick(&mut clock);
    loop {
        if let Ok(config) = instance.config().load() {
            let (keep, now) = (config.settings.jobs, clock.now());
            let cutoff = |days: u32| now - Duration::from_secs(u64::from(days) * 24 * 60 * 60);
            let jobs = cutoff(keep.keep_days.get());
            mesh.prune_captures(cutoff(keep.keep_captures_days.get()).max(jobs)).await;
            if let Err(error) = mesh.store().prune_unattended(jobs).await {
                tracing::warn!("Cannot prune old beats: {error}");
            }
            if let Err(error) = mesh.store().prune_audit_texts(jobs).await {
                tracing::warn!("Cannot prune the words of old audit entries: {error}");
            }
            match mesh.store().prune_jobs(jobs).await {
                Ok(0) => {}
                Ok(count) => {
                    tracing::info!("Pruned {count} jobs older than {} days", keep.keep_days)
                }
                Err(error) => tracing::warn!("Cannot prune old jobs: {error}"),
            }
        }
        if let Err(error) = brain.finish_deleting().await {
            tracing::warn!("Cannot finish a deletion: {error}");
        }
        revoked::note(mesh.store(), instance).await;
        for _ in 0..PRUNE_EVERY {
            tokio::time::sleep(RetentionClock::TICK).await;
            tick(&mut clock);
        }
    }
}

/// The audit chain's end, kept outside the database, so that deleting the last entries shows, and so
/// does losing the database or the key.
pub(crate) struct Anchor {
    path: PathBuf,
    /// For each database that this folder's gateway has used.
    heads: BTreeMap<String, Head>,
    database: String,
    store: Store,
}

impl Anchor {
    pub fn recall(
        instance: &Instance,
        database: &Database,
        store: &Store,
    ) -> Result<Self, FileError> {
        let (path, database) = (instance.anchor_path(), name(instance, database));
        let heads: BTreeMap<String, Head> = files::read_toml(&path)?.unwrap_or_default();
        store.expect_audit(heads.get(&database).cloned().unwrap_or_default());
        Ok(Self { path, heads, database, store: store.clone() })
    }

    /// Where the chain of `database` ended when it was last noted, if the instance has used it.
    pub fn noted(instance: &Instance, database: &Database) -> Result<Option<Head>, FileError> {
        let mut heads: BTreeMap<String, Head> =
            files::read_toml(&instance.anchor_path())?.unwrap_or_default();
        Ok(heads.remove(&name(instance, database)))
    }

    /// For a database whose contents were replaced. A damaged note is replaced too.
    pub fn renew(instance: &Instance, database: &Database) -> Result<(), FileError> {
        let path = instance.anchor_path();
        let mut heads: BTreeMap<String, Head> =
            files::read_toml(&path).ok().flatten().unwrap_or_default();
        heads.insert(name(instance, database), Head::default());
        files::write_toml(&path, &heads)
    }

    pub async fn keep(&mut self) -> Infallible {
        loop {
            tokio::time::sleep(ANCHOR_EVERY).await;
            let _ = self.store.follow_audit().await;
            self.save().await;
        }
    }

    /// A failure, as on a full disk, leaves the older end, and the next call tries again.
    pub async fn save(&mut self) {
        let head = self.store.known_audit_head();
        if self.heads.get(&self.database).is_none_or(|saved| head.seq > saved.seq) {
            let (path, mut heads) = (self.path.clone(), self.heads.clone());
            heads.insert(self.database.clone(), head);
            let write = move || files::write_toml(&path, &heads).map(|()| heads);
            if let Ok(Ok(saved)) = tokio::task::spawn_blocking(write).await {
                self.heads = saved;
            }
        }
    }
}

/// The embedded database is named without its path, since it moves with the folder.
fn name(instance: &Instance, database: &Database) -> String {
    if instance.is_embedded(database) { "sqlite".to_owned() } else { database.to_string() }
}
