//! The settings for when nobody is there.

use std::collections::BTreeSet;

use hexis_contract::Channel;
use hexis_files::Within;
use hexis_policy::budget::{Effort, Rhythm};
use hexis_policy::quiet::QuietHours;
use jiff::SignedDuration;
use serde::{Deserialize, Serialize};

#[derive(Debug, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Heartbeat {
    pub enabled: bool,
    pub interval_minutes: Within<1, 44_640>,
    pub energy_per_beat: Within<0, 1_000>,
    pub max_energy: Within<0, 1_000>,
    pub max_call_cost: Within<0, 1_000>,
    pub max_steps: Within<1, 200>,
    pub max_tokens: Within<1, 1_000_000_000>,
    pub max_steps_per_day: Within<1, 1_000_000>,
    pub max_tokens_per_day: Within<1, 1_000_000_000>,
}

#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Notify {
    pub nodes: Vec<String>,
    pub channels: BTreeSet<Channel>,
    pub quiet_hours: Option<QuietHours>,
}

#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Retention {
    pub enabled: bool,
    pub delete_after_days: Option<Within<14, 36_500>>,
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Learning {
    pub enabled: bool,
    pub max_tokens: Within<1_000, 200_000>,
}

impl Default for Learning {
    fn default() -> Self {
        Self { enabled: false, max_tokens: Within(12_000) }
    }
}

impl Heartbeat {
    pub fn rhythm(&self) -> Rhythm {
        Rhythm {
            interval: SignedDuration::from_mins(self.interval_minutes.get().into()),
            gain: self.energy_per_beat.get(),
            most_energy: self.max_energy.get(),
        }
    }

    pub fn of_beat(&self) -> Effort {
        Effort { steps: self.max_steps.get(), tokens: self.max_tokens.get() }
    }

    pub fn of_day(&self) -> Effort {
        Effort { steps: self.max_steps_per_day.get(), tokens: self.max_tokens_per_day.get() }
    }
}

impl Default for Heartbeat {
    fn default() -> Self {
        Self {
            enabled: false,
            interval_minutes: Within(60),
            energy_per_beat: Within(10),
            max_energy: Within(20),
            max_call_cost: Within(5),
            max_steps: Within(8),
            max_tokens: Within(100_000),
            max_steps_per_day: Within(120),
            max_tokens_per_day: Within(1_000_000),
        }
    }
}
