//! The API's JSON, which the CLI reads and prints too. Fields are added, never renamed or removed.

mod agent;
mod job;
mod memory;
mod node;
mod setup;
pub mod stream;
mod unattended;

use std::net::SocketAddr;

pub use hexis_files::LogLines;
pub use hexis_plugins::Report as Plugin;
use hexis_policy::scope::Scopes;
use hexis_protocol::{Fingerprint, Secret, TokenName};
pub use hexis_skills::SkillFile;
pub use hexis_store::{
    Conversation, Decision, Message, Operator, PairingKind, PairingState, Token, ToolCall, Usage,
};
use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use self::agent::{
    CallApproval, CallDenial, Grant, NewCall, NewGrant, NewTurn, Paging, QuestionAnswer, Transcript,
};
pub use self::job::{CountQuery, Job, JobCount, JobDetail, JobQuery, NewJob, Preview};
pub use self::memory::{MemoryQuery, NewMemory, RecallQuery, Recalled};
pub use self::node::{
    Alias, Approval, Denial, Invite, NewInvite, Node, NodeQuery, Pairing, Rename, Retag, Revoke,
};
pub use self::setup::*;
pub use self::unattended::*;

/// Every list. Where `next` is set, pass it as `cursor` for the page after this one.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "{T}Page")]
pub struct Page<T> {
    pub items: Vec<T>,
    pub next: Option<String>,
}

/// Every error.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct ErrorBody {
    pub error: ErrorDetail,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct ErrorDetail {
    /// For programs.
    pub code: String,
    /// For people.
    pub message: String,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct Status {
    pub version: String,
    pub pid: u32,
    #[schemars(with = "hexis_protocol::Moment")]
    pub started_at: Timestamp,
    pub fingerprint: Fingerprint,
    pub url: String,
    pub listen: SocketAddr,
    pub api: SocketAddr,
    pub database: String,
    pub nodes: usize,
    pub nodes_online: usize,
    pub pending_pairings: usize,
    pub running_jobs: usize,
    pub queued_jobs: usize,
    pub pending_approvals: usize,
    /// Those that are open in the inbox.
    pub messages: u32,
    pub questions: u32,
    /// Questions that a turn waits on now.
    pub pending_questions: usize,
    /// `None` while the settings are broken.
    pub heartbeat: Option<HeartbeatStatus>,
    /// Those that share the database, with this one.
    pub gateways: usize,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct AuditQuery {
    #[schemars(extend("enum" = hexis_audit::Event::KINDS))]
    pub kind: Option<String>,
    pub node: Option<String>,
    pub job: Option<String>,
    pub limit: Option<u32>,
    pub cursor: Option<i64>,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct AuditExport {
    /// Only the entries from before this time.
    #[schemars(with = "Option<hexis_protocol::Moment>")]
    pub before: Option<Timestamp>,
}

/// The last entry of an export that the caller keeps.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct AuditArchival {
    #[schemars(range(min = 1, max = i64::MAX))]
    pub seq: u64,
    pub hash: String,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct BackupQuery {
    /// Not encrypted, even if `backup.recipient` is set.
    #[serde(default)]
    pub plain: bool,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct NewToken {
    pub name: TokenName,
    #[schemars(length(min = 1))]
    pub scopes: Scopes,
}

/// The only time that a token's secret is shown.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct CreatedToken {
    #[serde(flatten)]
    pub about: Token,
    pub token: Secret,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct NewOperator {
    pub name: TokenName,
    #[schemars(range(max = 30 * 86_400), extend("exclusiveMinimum" = 0))]
    pub expires_seconds: Option<f64>,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct OperatorInvite {
    /// For `hexis login`.
    pub url: String,
    #[schemars(with = "hexis_protocol::Moment")]
    pub expires_at: Timestamp,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct LogQuery {
    /// The `end` of an earlier answer.
    #[serde(default)]
    pub from: u64,
    /// Only so many of the latest.
    pub lines: Option<usize>,
}
