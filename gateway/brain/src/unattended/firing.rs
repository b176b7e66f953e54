//! Firing schedules by a clock that may jump.

use std::time::{Duration, Instant};

use jiff::{SignedDuration, Timestamp};

use crate::{Brain, BrainError, lock};

/// A `once` schedule has no second chance. So if it seems this long overdue, after a start or a
/// jump, it fires only when the clock has stayed there for [`PROBATION`].
const LEAP: SignedDuration = SignedDuration::from_hours(30 * 24);
const PROBATION: Duration = Duration::from_secs(10 * 60);

#[derive(Clone, Copy)]
pub(super) struct Reading {
    time: Timestamp,
    /// When the gateway started, or the clock last leapt.
    steady_since: Instant,
}

impl Brain {
    pub async fn fire_schedules(&self) -> Result<(), BrainError> {
        let (now, last) = (self.now(), *lock(&self.unattended.clock));
        if last.is_none_or(|last| now < last.time) {
            self.store().rewind_schedules(now).await?;
        }
        let steady = last.filter(|last| now.duration_since(last.time) < LEAP);
        let steady_since = steady.map_or_else(Instant::now, |last| last.steady_since);
        *lock(&self.unattended.clock) = Some(Reading { time: now, steady_since });
        let held_before =
            if steady_since.elapsed() < PROBATION { now - LEAP } else { Timestamp::MIN };
        Ok(self.store().fire_schedules(now, held_before).await?)
    }
}
