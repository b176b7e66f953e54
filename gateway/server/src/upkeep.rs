//! What a gateway does by the clock: settling after its start, pruning, and keeping revocations.

use std::convert::Infallible;
use std::time::Duration;

use hexis_backup::revoked;
use hexis_brain::Brain;
use hexis_files::RetentionClock;
use hexis_instance::Instance;
use hexis_mesh::Mesh;
use hexis_store::{JobFilter, Revoked};
use jiff::Timestamp;

use crate::error::ServerError;

/// In ticks of the clock, which makes it a minute.
const PRUNE_EVERY: usize = 12;
/// By then each kind of recurring work has had its first round, and most of it is not due again soon.
const SETTLED: Duration = Duration::from_secs(1);

pub(crate) async fn settle() -> Infallible {
    tokio::time::sleep(SETTLED).await;
    hexis_runtime::release_startup_code();
    std::future::pending().await
}

/// While the settings are broken, nothing is deleted.
pub(crate) async fn prune(mesh: &Mesh, brain: &Brain, instance: &Instance) -> Infallible {
    let newest = mesh.store().jobs(JobFilter::default(), 1).await.unwrap_or_default().pop();
    let mut clock = RetentionClock::open(instance.folder(), newest.map(|job| job.asked.created_at));
    let tick = |clock: &mut RetentionClock| {
        clock.tick().inspect(|jump| tracing::warn!("The {jump}"));
    };
    tick(&mut clock);
    loop {
        if let Ok(config) = brain.files().load() {
            let (keep, now) = (config.settings.jobs, clock.now());
            let cutoff = |days: u32| now - Duration::from_secs(u64::from(days) * 24 * 60 * 60);
            let jobs = cutoff(keep.keep_days.get());
            if let Err(error) =
                mesh.prune_artifacts(cutoff(keep.keep_captures_days.get()).max(jobs)).await
            {
                tracing::warn!("Cannot prune old captures: {error}");
            }
            if let Err(error) = mesh.store().prune_unattended(jobs, Timestamp::now()).await {
                tracing::warn!("Cannot prune old beats: {error}");
            }
            if let Err(error) = mesh.store().prune_audit_texts(jobs, Timestamp::now()).await {
                tracing::warn!("Cannot prune the words of old audit entries: {error}");
            }
            if let Err(error) = mesh.store().prune_channels(now).await {
                tracing::warn!("Cannot prune the channels' old messages: {error}");
            }
            match mesh.store().prune_jobs(jobs, Timestamp::now()).await {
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

/// The note is still whole if only the database has gone back in time.
pub(crate) async fn uphold(mesh: &Mesh, instance: &Instance) -> Infallible {
    loop {
        mesh.rolled_back().await;
        let upheld = async {
            Ok::<_, ServerError>(mesh.revoke_again(&revoked::add(instance, Revoked::new())?).await?)
        };
        if let Err(error) = upheld.await {
            tracing::warn!("Cannot revoke again what was revoked: {error}");
        }
    }
}
