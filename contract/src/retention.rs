//! Folding old episodes into summaries.

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use uuid::Uuid;

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct RetentionStatus {
    pub enabled: bool,
    /// `None` while nothing is ever deleted.
    pub delete_after_days: Option<u32>,
    pub active: u64,
    /// The active memories that have faded enough to be folded. `None` in a brief answer.
    pub faded: Option<u64>,
    pub summaries: u64,
    /// The originals that can be brought back.
    pub archived: u64,
    /// The groups that wait for the user.
    pub reviews: Vec<RetentionReview>,
    #[schemars(with = "Option<hexis_protocol::Moment>")]
    pub last_pass_at: Option<Timestamp>,
}

#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct RetentionQuery {
    /// Do not count what has faded, which reads every old episode.
    #[serde(default)]
    pub brief: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct RetentionReview {
    pub id: Uuid,
    pub why: String,
    pub memories: Vec<Excerpt>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Excerpt {
    pub id: Uuid,
    pub content: String,
}

#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct NewRest {
    /// Do all of it, and then take it back. It works while retention is off.
    #[serde(default)]
    pub dry_run: bool,
}

/// What a rest cycle changed.
#[derive(Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct RestReport {
    pub dry_run: bool,
    pub folds: Vec<Fold>,
    pub reviews: Vec<RetentionReview>,
    /// Archived originals that were deleted for good.
    pub deleted: Vec<Excerpt>,
}

#[derive(Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Fold {
    pub summary: Excerpt,
    pub archived: Vec<Excerpt>,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "action", rename_all = "snake_case", deny_unknown_fields)]
pub enum RetentionDecision {
    /// They become permanent.
    Keep,
    /// They are folded.
    Release,
    /// They are folded, with the user's own words for their summary.
    Journal { summary: String },
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Restoring {
    /// An archived memory, or a summary for all of its originals. Without one, every original.
    pub id: Option<String>,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct Restored {
    pub restored: u64,
}
