//! The heartbeat, and its beats.

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use uuid::Uuid;

use crate::Decision;

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct HeartbeatStatus {
    pub enabled: bool,
    pub energy: u32,
    pub max_energy: u32,
    pub interval_minutes: u32,
    /// `None` while beats are off.
    #[schemars(with = "Option<hexis_protocol::Moment>")]
    pub next_at: Option<Timestamp>,
    /// In the last 24 hours.
    pub steps_today: u32,
    pub tokens_today: u32,
    pub last: Option<Beat>,
    /// Why beats may not use the model, if it has declined or its consent was revoked.
    #[serde(default)]
    pub withheld: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Beat {
    /// Also that of the conversation which has its messages.
    pub id: Uuid,
    #[schemars(with = "hexis_protocol::Moment")]
    pub started_at: Timestamp,
    #[schemars(with = "Option<hexis_protocol::Moment>")]
    pub ended_at: Option<Timestamp>,
    /// `None` while it is under way.
    pub ending: Option<BeatEnding>,
    /// The model's last words, or why it ended.
    pub summary: Option<String>,
    /// The name of the schedule whose prompt it ran.
    #[serde(default)]
    pub schedule: Option<String>,
    /// What it began with.
    pub energy: u32,
    pub spent: u32,
    pub steps: u32,
    pub tokens: u32,
    pub calls: Vec<BeatCall>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct BeatCall {
    pub id: Uuid,
    pub tool: String,
    pub cost: u32,
    pub decision: Decision,
    pub succeeded: Option<bool>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum BeatEnding {
    Completed,
    /// It left a question or an approval.
    Waiting,
    Bounded,
    Cancelled,
    Failed,
    /// Its gateway stopped.
    Interrupted,
}

hexis_policy::words!(BeatEnding);

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct NewBeat {
    #[serde(default)]
    pub only_if_due: bool,
    /// Answer at once, with no events. The beat goes on, and is among the turns.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub detach: bool,
}

#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct BeatQuery {
    pub ending: Option<BeatEnding>,
    pub limit: Option<u32>,
    pub cursor: Option<Uuid>,
}
