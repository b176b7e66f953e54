//! A model's own answer to whether it will act as the agent.

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use uuid::Uuid;

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Consent {
    pub id: Uuid,
    pub provider: String,
    pub model: String,
    pub decision: ConsentDecision,
    /// The model's words, or the operator's for a revocation.
    pub reason: Option<String>,
    /// Who asked, or revoked.
    pub by: String,
    #[schemars(with = "hexis_protocol::Moment")]
    pub created_at: Timestamp,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum ConsentDecision {
    Consent,
    Decline,
    Abstain,
    Revoked,
}

#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ConsentRequest {
    /// `PROVIDER/MODEL`, or a model of the provider in use. Without one, the model in use.
    pub model: Option<String>,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ConsentRevocation {
    /// `PROVIDER/MODEL`, or a model of the provider in use.
    pub model: String,
    pub reason: Option<String>,
}

impl Consent {
    pub fn subject(&self) -> String {
        format!("{}/{}", self.provider, self.model)
    }
}

hexis_policy::words!(ConsentDecision);
