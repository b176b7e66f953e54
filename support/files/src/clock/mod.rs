//! The time by which old records are deleted, kept in `clock.toml`. The system's clock cannot be
//! used for that: one that is a year ahead for a minute would make everything look old.

mod belief;

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

pub use self::belief::Jump;
use self::belief::{Belief, Elapsed};

const FILE: &str = "clock.toml";
const SAVE_EVERY: Duration = Duration::from_secs(10 * 60);

pub struct RetentionClock {
    path: PathBuf,
    state: State,
    ticked: Instant,
    saved: Option<Instant>,
}

#[derive(Serialize, Deserialize)]
struct State {
    belief: Belief,
    uptime: Option<Uptime>,
}

/// How long the machine has been up, with its sleep. No setting of the clock changes that.
#[derive(Serialize, Deserialize)]
struct Uptime {
    boot: String,
    seconds: f64,
}

impl RetentionClock {
    /// How often [`Self::tick`] should be called, for a short jump to be seen.
    pub const TICK: Duration = Duration::from_secs(5);

    /// Without a sound file in `folder`, it starts from the time of the newest record.
    pub fn open(folder: &Path, newest_record: Option<Timestamp>) -> Self {
        let path = folder.join(FILE);
        let state = crate::read_toml(&path).ok().flatten().unwrap_or_else(|| State {
            belief: Belief::new(Timestamp::now(), newest_record),
            uptime: Uptime::now(),
        });
        Self { path, state, ticked: Instant::now(), saved: None }
    }

    /// The latest jump of the last two days, also one that no process has seen yet. Writes nothing.
    pub fn recent_jump(folder: &Path) -> Option<Jump> {
        let mut clock = Self::open(folder, None);
        clock.observe();
        clock.state.belief.jump()
    }

    /// Never later than the system's clock was at the last tick.
    pub fn now(&self) -> Timestamp {
        self.state.belief.now()
    }

    /// Reads the system's clock, and says if it has jumped. A file that cannot be written only
    /// makes records last longer.
    pub fn tick(&mut self) -> Option<Jump> {
        let jump = self.observe();
        if jump.is_some() || self.saved.is_none_or(|saved| saved.elapsed() >= SAVE_EVERY) {
            let _ = crate::write_toml(&self.path, &self.state);
            self.saved = Some(Instant::now());
        }
        jump
    }

    fn observe(&mut self) -> Option<Jump> {
        let (uptime, awake) = (Uptime::now(), self.ticked.elapsed());
        let measured = uptime.as_ref().zip(self.state.uptime.as_ref());
        let measured = measured.filter(|(now, then)| now.boot == then.boot);
        let elapsed = measured
            .and_then(|(now, then)| Duration::try_from_secs_f64(now.seconds - then.seconds).ok())
            .map_or(Elapsed::AtLeast(awake), Elapsed::Exactly);
        (self.state.uptime, self.ticked) = (uptime, Instant::now());
        self.state.belief.observe(Timestamp::now(), elapsed)
    }
}

impl Uptime {
    #[cfg(target_os = "linux")]
    fn now() -> Option<Self> {
        let boot = std::fs::read_to_string("/proc/sys/kernel/random/boot_id").ok()?;
        let up = rustix::time::clock_gettime(rustix::time::ClockId::Boottime);
        let seconds = Duration::try_from(up).ok()?.as_secs_f64();
        Some(Self { boot: boot.trim().to_owned(), seconds })
    }

    #[cfg(not(target_os = "linux"))]
    fn now() -> Option<Self> {
        None
    }
}
