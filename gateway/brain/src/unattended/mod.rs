//! What goes on while nobody is there: beats, schedules, approvals that come late, jobs in the
//! background, and notifications.

mod agenda;
mod announce;
mod background;
mod deferred;
mod firing;
mod maturing;
mod runs;
mod switch;

use std::collections::HashMap;
use std::convert::Infallible;
use std::sync::Arc;
use std::time::{Duration, Instant};

use hexis_contract::HeartbeatStatus;
use hexis_policy::budget::Effort;
use hexis_text as text;
use tokio::sync::Mutex;
use uuid::Uuid;

pub(crate) use self::agenda::Agenda;
use crate::{Brain, BrainError};
/// The database is asked, since another gateway on it may have made the work.
const TICK: Duration = Duration::from_secs(1);
/// For work that is due every few hours.
const SLOW_TICK: Duration = Duration::from_mins(1);

const CHECK_TOOLS_EVERY: Duration = Duration::from_mins(15);

#[derive(Default)]
pub(crate) struct State {
    /// Held by the beat that is under way here.
    pub beating: Arc<Mutex<()>>,
    /// Held from reading that beats are on until one has begun, so that a stop misses none.
    starting: Mutex<()>,
    clock: std::sync::Mutex<Option<firing::Reading>>,
    /// Since when each approved call has had some of its nodes online, and not all.
    stragglers: std::sync::Mutex<HashMap<Uuid, Instant>>,
    /// Since when the result of each background call has waited to be shown.
    unshown: std::sync::Mutex<HashMap<Uuid, Instant>>,
    announced: Mutex<announce::Memory>,
}

impl Brain {
    /// Each kind of work has a loop of its own, so that a slow node delays no reminder.
    pub async fn attend(self: &Arc<Self>) -> Infallible {
        tokio::select! {
            never = repeat("beat", || self.beat_if_due()) => never,
            never = repeat("fire schedules", || self.fire_schedules()) => never,
            never = repeat("run scheduled aliases", || self.drive_runs()) => never,
            never = repeat("run scheduled prompts", || self.beat_if_prompted()) => never,
            never = repeat("run approved calls", || self.follow_approvals()) => never,
            never = repeat("return background results", || self.return_results()) => never,
            never = repeat("notify", || self.announce()) => never,
            never = repeat_every(CHECK_TOOLS_EVERY, "check the tools", || self.check_tools()) => never,
            never = repeat_every(SLOW_TICK, "rest", || self.rest_if_due()) => never,
            never = repeat_every(SLOW_TICK, "learn", || self.learn_if_due()) => never,
        }
    }

    pub async fn heartbeat(&self) -> Result<HeartbeatStatus, BrainError> {
        let (config, store, now) = (self.files.load()?, self.store(), self.now());
        let settings = &config.settings.heartbeat;
        let (pulse, Effort { steps, tokens }) =
            (store.pulse().await?, store.effort_of_day(now).await?);
        Ok(HeartbeatStatus {
            enabled: settings.enabled,
            energy: pulse.energy.min(settings.max_energy.get()),
            max_energy: settings.max_energy.get(),
            interval_minutes: settings.interval_minutes.get(),
            next_at: settings.enabled.then(|| settings.rhythm().next(pulse.last_at, now).max(now)),
            steps_today: steps,
            tokens_today: tokens,
            last: store.beats(None, None, 1).await?.pop(),
            withheld: self.withheld(&config).await?,
        })
    }
}

async fn repeat<F: Future<Output = Result<(), BrainError>>>(
    what: &str,
    work: impl Fn() -> F,
) -> Infallible {
    repeat_every(TICK, what, work).await
}

/// A failure that lasts is logged once.
async fn repeat_every<F: Future<Output = Result<(), BrainError>>>(
    pause: Duration,
    what: &str,
    work: impl Fn() -> F,
) -> Infallible {
    let mut known = None;
    loop {
        let failure = work().await.err().map(|error| text::escape(&error.to_string()));
        if let Some(new) = failure.as_ref().filter(|_| failure != known) {
            tracing::warn!("Cannot {what}: {new}");
        }
        known = failure;
        tokio::time::sleep(pause).await;
    }
}
