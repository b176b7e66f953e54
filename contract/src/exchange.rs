//! Exporting and importing a mind as HMX, and what waits after an import.

use std::collections::BTreeMap;

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use uuid::Uuid;

use crate::{MemoryKind, Protected, Trait};

/// What an operator types to override the agent.
pub const OVERRIDE_PHRASE: &str = "I accept responsibility for replacing this Hexis instance's \
                                   protected state without its acknowledgement";
/// The variable with the public key that signs an override.
pub const OPERATOR_KEY: &str = "HEXIS_HMX_OPERATOR_ED25519_PUBLIC_KEY";
/// In bytes.
pub const MAX_IMPORT: u64 = 4 << 30;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Intent {
    /// To move the agent.
    #[default]
    Port,
    /// To clone it.
    Duplicate,
    /// To share memories with another agent.
    Telepathy,
    /// To look at them.
    Analysis,
}

impl Intent {
    /// Whether the file is of the agent itself.
    pub fn carries_self(self) -> bool {
        matches!(self, Self::Port | Self::Duplicate)
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Strategy {
    Additive,
    Deliberative,
    #[serde(alias = "analysis-only")]
    AnalysisOnly,
    Authoritative,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum ExchangeFormat {
    #[default]
    Json,
    Jsonl,
}

#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ExportRequest {
    pub intent: Intent,
    #[serde(default)]
    pub format: ExchangeFormat,
    /// Only memories of these types.
    #[serde(default)]
    pub types: Vec<MemoryKind>,
    #[schemars(with = "Option<hexis_protocol::Moment>")]
    pub since: Option<Timestamp>,
    #[schemars(with = "Option<hexis_protocol::Moment>")]
    pub until: Option<Timestamp>,
    /// A port and a duplicate always have them all.
    #[serde(default)]
    pub include_protected: Vec<Protected>,
    /// Private memories, which a port and a duplicate always have.
    #[serde(default)]
    pub include_sensitive: bool,
    /// The raw units that were imported.
    #[serde(default)]
    pub include_raw: bool,
    #[serde(default)]
    pub include_config: bool,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct ImportRequest {
    /// Do all of it, and then take it back.
    pub dry_run: bool,
    /// Move a whole mind into an agent that has no self of its own yet.
    pub mind: bool,
    /// Without one, the file's intent decides.
    pub strategy: Option<Strategy>,
    /// The file's intent. Only a dry run does without.
    pub confirm_intent: Option<Intent>,
    pub skip_identity: bool,
    pub skip_worldview: bool,
    pub skip_narrative: bool,
    /// Leave out links to records that the file lacks, and do not refuse it for them.
    pub drop_dangling: bool,
    /// The protected sections to replace, with commas between them.
    pub replace: Option<String>,
    pub replacement_rationale: Option<String>,
    /// A section that is the same here needs no request, if the file names this agent's lineage.
    pub trust_matching_lineage_label: bool,
    /// Replace on an operator's signature, without the agent's answer.
    pub force_replace: bool,
    pub operator_identity: Option<String>,
    pub operator_signature: Option<String>,
    /// It counts only from the gateway's own command line, and only if the gateway has no such variable.
    pub operator_key: Option<String>,
    pub override_acknowledgement: Option<String>,
    pub override_reason_code: Option<OverrideReason>,
    pub override_evidence_ref: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum OverrideReason {
    AgentPaused,
    AgentTerminated,
    AgentUnresponsive,
    StateCorruption,
    EmergencyRecovery,
    LineageIntegrityFailure,
}

/// What an import did, or would do.
#[derive(Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ImportReport {
    pub dry_run: bool,
    pub export_id: String,
    pub intent: Intent,
    pub strategy: Strategy,
    pub origin_instance: String,
    pub lineage: String,
    /// By the section's name.
    pub sections: BTreeMap<String, SectionCounts>,
    pub replacements: Vec<ReplacementOutcome>,
    /// For a mind: the protected sections that have the file's digest now, with that digest.
    pub verified: BTreeMap<Protected, String>,
    pub operator_override: Option<OverridePayload>,
    pub warnings: Vec<ImportWarning>,
}

#[derive(Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct SectionCounts {
    pub added: u64,
    /// They were there already.
    pub duplicates: u64,
    /// They wait for a review, or are kept for analysis.
    pub held: u64,
    pub skipped: u64,
}

#[derive(Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct ImportWarning {
    /// Such as `orphaned_reference`.
    pub code: String,
    /// Of the first case.
    pub message: String,
    pub count: u64,
}

#[derive(Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct ReplacementOutcome {
    pub section: Protected,
    pub state: ReplacementState,
    pub local_digest: String,
    pub imported_digest: String,
}

#[derive(Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct OverridePayload {
    /// The bytes to sign.
    pub payload_base64: String,
    pub payload_sha256: String,
    /// The fingerprint of the key that must sign them.
    pub trust_anchor_id: String,
}

/// A request to replace a protected section as a whole.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Replacement {
    pub id: Uuid,
    pub state: ReplacementState,
    pub section: Protected,
    pub rationale: String,
    pub origin_instance: String,
    pub local_digest: String,
    pub imported_digest: String,
    /// What the section would lose, and gain.
    pub removes: Vec<Trait>,
    pub adds: Vec<Trait>,
    /// The reason that was given with the latest decision.
    pub note: Option<String>,
    #[schemars(with = "hexis_protocol::Moment")]
    pub created_at: Timestamp,
    #[schemars(with = "Option<hexis_protocol::Moment>")]
    pub executed_at: Option<Timestamp>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum ReplacementState {
    Pending,
    Deferred,
    Refused,
    ModificationRequested,
    TimedOut,
    Cancelled,
    Executed,
    Reverted,
    /// The section was the same already.
    Verified,
}

impl ReplacementState {
    pub const OPEN: [Self; 2] = [Self::Pending, Self::Deferred];
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Rationale {
    pub rationale: String,
}

/// An imported record that is kept away from the agent.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct StagedRecord {
    pub id: Uuid,
    pub state: StagedState,
    pub section: String,
    pub origin_instance: String,
    /// Its words, in short.
    pub summary: String,
    pub record: Value,
    pub history: Vec<ReviewStep>,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct ReviewStep {
    pub action: ReviewAction,
    pub rationale: Option<String>,
    pub by: String,
    #[schemars(with = "hexis_protocol::Moment")]
    pub at: Timestamp,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum StagedState {
    #[default]
    Pending,
    Accepted,
    Rejected,
    Quoted,
    Demoted,
    /// It is in the store for analysis.
    Analysis,
}

#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct StagedQuery {
    /// `pending` unless it is given.
    pub state: Option<StagedState>,
    pub limit: Option<u32>,
    pub cursor: Option<i64>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum ReviewAction {
    Accept,
    Reject,
    Modify,
    Quote,
    Promote,
    Demote,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Review {
    pub action: ReviewAction,
    /// Only `accept` does without.
    pub rationale: Option<String>,
    /// For `modify`: the fields to overwrite.
    pub changes: Option<BTreeMap<String, Value>>,
    /// For `modify`, such as `clarification` or `correction`.
    pub modification_kind: Option<String>,
}

hexis_policy::words!(
    Intent,
    Strategy,
    ExchangeFormat,
    OverrideReason,
    ReplacementState,
    StagedState,
    ReviewAction
);
