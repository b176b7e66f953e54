//! Beats, the inbox, goals and schedules.

pub use hexis_brain::{HeartbeatStatus, NewGoal, NewSchedule};
pub use hexis_store::{
    Action, Beat, BeatEnding, Goal, GoalSource, InboxItem, ItemKind, Priority, ScheduleStatus,
};
use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use uuid::Uuid;

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct NewBeat {
    #[serde(default)]
    pub only_if_due: bool,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct InboxQuery {
    /// Also those that were answered or dismissed.
    #[serde(default)]
    pub all: bool,
    pub limit: Option<u32>,
    pub cursor: Option<Uuid>,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ItemAnswer {
    #[schemars(length(min = 1, max = 2000))]
    pub answer: String,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct GoalQuery {
    pub priority: Option<Priority>,
    pub limit: Option<u32>,
    pub cursor: Option<u32>,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct GoalUpdate {
    pub priority: Priority,
    pub reason: Option<String>,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct Schedule {
    #[serde(flatten)]
    pub task: hexis_store::Schedule,
    /// Up to three.
    #[schemars(with = "Vec<hexis_protocol::Moment>")]
    pub next_times: Vec<Timestamp>,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ScheduleQuery {
    pub status: Option<ScheduleStatus>,
    pub limit: Option<u32>,
    pub cursor: Option<Uuid>,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Erasure {
    /// Remove its record too.
    #[serde(default)]
    pub force: bool,
}

impl From<hexis_store::Schedule> for Schedule {
    fn from(task: hexis_store::Schedule) -> Self {
        Self { next_times: task.times().take(3).collect(), task }
    }
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct BeatQuery {
    pub ending: Option<BeatEnding>,
    pub limit: Option<u32>,
    pub cursor: Option<Uuid>,
}
