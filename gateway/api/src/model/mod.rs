//! The API's JSON, which the CLI reads and prints too. Fields are added, never renamed or removed.

mod agent;
mod job;
mod memory;
mod node;
pub mod stream;
mod unattended;

use std::net::SocketAddr;

pub use hexis_plugins::Report as Plugin;
use hexis_policy::scope::Scopes;
use hexis_protocol::{Fingerprint, Secret, TokenName};
pub use hexis_store::{
    Conversation, Decision, Message, PairingKind, PairingState, Token, ToolCall,
};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

pub use self::agent::{
    CallApproval, CallDenial, Grant, NewCall, NewGrant, NewTurn, Paging, QuestionAnswer, Transcript,
};
pub use self::job::{Job, JobDetail, JobQuery, NewJob, Preview};
pub use self::memory::{MemoryQuery, NewMemory, RecallQuery, Recalled};
pub use self::node::{
    Alias, Approval, Denial, Invite, NewInvite, Node, Pairing, Rename, Retag, Revoke,
};
pub use self::unattended::*;

/// Every list. Where `next` is set, pass it as `cursor` for the page after this one.
#[derive(Debug, Serialize, Deserialize)]
pub struct Page<T> {
    pub items: Vec<T>,
    pub next: Option<String>,
}

impl<T> FromIterator<T> for Page<T> {
    fn from_iter<I: IntoIterator<Item = T>>(items: I) -> Self {
        Self { items: items.into_iter().collect(), next: None }
    }
}

/// Every error.
#[derive(Debug, Serialize, Deserialize)]
pub struct ErrorBody {
    pub error: ErrorDetail,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct ErrorDetail {
    /// For programs.
    pub code: String,
    /// For people.
    pub message: String,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Status {
    pub version: String,
    pub pid: u32,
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
    /// `None` while the settings are broken.
    pub heartbeat: Option<HeartbeatStatus>,
    /// Those that share the database, with this one.
    pub gateways: usize,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct AuditQuery {
    pub kind: Option<String>,
    pub node: Option<String>,
    pub job: Option<String>,
    pub limit: Option<u32>,
    pub cursor: Option<i64>,
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct NewToken {
    pub name: TokenName,
    pub scopes: Scopes,
}

/// The only time that a token's secret is shown.
#[derive(Debug, Serialize, Deserialize)]
pub struct CreatedToken {
    #[serde(flatten)]
    pub about: Token,
    pub token: Secret,
}
