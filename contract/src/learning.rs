//! The weekly pass that proposes skills, and its digest of what was learned.

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use uuid::Uuid;

use crate::{Memory, ProposalState};

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct LearningStatus {
    pub enabled: bool,
    /// The most that one pass sends to the model.
    pub max_tokens: u32,
    #[schemars(with = "Option<hexis_protocol::Moment>")]
    pub last_pass_at: Option<Timestamp>,
    #[schemars(with = "Option<hexis_protocol::Moment>")]
    pub next_pass_at: Option<Timestamp>,
    pub pending_proposals: u64,
    /// What digests have listed, and the user has not answered.
    pub digest: Vec<Memory>,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct SkillProposal {
    pub id: Uuid,
    pub state: ProposalState,
    pub name: String,
    pub description: String,
    pub instructions: String,
    pub confidence: f64,
    /// The conversations that it was drawn from.
    pub sources: Vec<Uuid>,
    /// Whether the model had been given a stranger's text.
    pub foreign: bool,
    #[schemars(with = "hexis_protocol::Moment")]
    pub created_at: Timestamp,
}

#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ProposalQuery {
    pub status: Option<ProposalState>,
    pub limit: Option<u32>,
    pub cursor: Option<u32>,
}

/// What one pass came to.
#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct Learned {
    pub proposals: Vec<SkillProposal>,
    pub digest: Vec<Memory>,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "action", rename_all = "snake_case", deny_unknown_fields)]
pub enum DigestAnswer {
    Approve,
    Correct {
        content: String,
    },
    Forget {
        /// A permanent or an important memory needs it.
        #[serde(default)]
        confirmed: bool,
    },
}
