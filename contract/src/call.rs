//! Tool calls, of which approvals are the ones that wait, and standing grants.

use hexis_policy::flow::{Destination, Marks};
use hexis_policy::gate::{Context, Contexts, Target};
use hexis_protocol::{Alias, Capability, JobId, NodeId, NodeName, Note};
use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use uuid::Uuid;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ToolCall {
    pub id: Uuid,
    pub tool: String,
    pub arguments: Value,
    #[serde(flatten)]
    pub binding: Option<Binding>,
    /// For a tool that is not Hexis's own, the hash of its definition. An approval binds this too.
    pub definition: Option<String>,
    /// Where its arguments go, if they leave Hexis.
    pub destination: Option<Destination>,
    /// What its author had read.
    #[serde(flatten)]
    pub marks: Marks,
    pub context: Context,
    pub asked_by: String,
    pub conversation: Option<Uuid>,
    /// The tool's energy cost at the time.
    pub cost: u32,
    pub decision: Decision,
    /// The operator or the grant that decided, or why the call could not run.
    pub reason: Option<String>,
    /// `None` unless the tool has run and returned.
    pub succeeded: Option<bool>,
    #[schemars(with = "hexis_protocol::Moment")]
    pub created_at: Timestamp,
    /// Until when an operator may decide it.
    #[schemars(with = "Option<hexis_protocol::Moment>")]
    pub expires_at: Option<Timestamp>,
}

impl ToolCall {
    /// Whether its approval can also grant calls like it. That takes a node's rule or a host to
    /// bound them: a grant for any arguments at all is not for one key or click to give.
    pub fn may_grant(&self) -> bool {
        self.binding.is_some() || matches!(self.destination, Some(Destination::Host(_)))
    }
}

/// What a call to a node will run. An approval is of this, and of nothing else.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Binding {
    #[serde(flatten)]
    pub target: Target,
    pub node: NodeName,
    pub argv: Vec<String>,
    /// The job that the call makes if it runs.
    pub job: JobId,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Decision {
    /// It needed no approval.
    Allowed,
    Granted,
    Waiting,
    Approved,
    Denied,
    Expired,
    /// Whoever asked went away before an operator decided.
    Withdrawn,
    /// By the tool's terms, its schema or the node.
    Refused,
}

hexis_policy::words!(Decision);

impl Decision {
    /// Completes "the call …".
    pub fn verdict(self) -> &'static str {
        match self {
            Self::Allowed | Self::Granted => "needed no approval",
            Self::Waiting => "waits for approval",
            Self::Approved => "was already approved, and an approval is used once",
            Self::Denied => "was already denied",
            Self::Expired => "has expired",
            Self::Withdrawn => "was withdrawn, since whoever asked has gone",
            Self::Refused => "was refused",
        }
    }
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct NewCall {
    pub arguments: Value,
    /// `chat` if not given.
    pub context: Option<Context>,
    /// The caller's own approval, which takes the scope `admin`.
    #[serde(default)]
    pub approved: bool,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct CallApproval {
    /// Also grant calls like it. Only for a call to a node or to a host.
    #[serde(default)]
    pub always: bool,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct CallDenial {
    /// The model is shown this.
    pub note: Option<Note>,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct NewGrant {
    pub tool: String,
    pub node: Option<String>,
    /// `system.run` if not given, which needs `alias`.
    pub action: Option<Capability>,
    pub alias: Option<Alias>,
    /// For `web_fetch`, the one host, with its port unless that is the usual one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub host: Option<String>,
    /// `chat` if empty.
    #[serde(default)]
    pub contexts: Contexts,
    #[schemars(range(max = 366 * 86_400), extend("exclusiveMinimum" = 0))]
    pub expires_seconds: Option<f64>,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct Grant {
    pub id: Uuid,
    pub tool: String,
    pub node_id: Option<NodeId>,
    /// Null too for a node that was revoked.
    pub node: Option<NodeName>,
    pub action: Option<Capability>,
    pub command: Option<String>,
    /// The rule's argv, while the node offers it as it was granted.
    pub argv: Option<Vec<String>>,
    /// The one place that it lets the tool send to.
    pub destination: Option<Destination>,
    /// Whether it covers nothing any more, since its rule or its tool has changed, or its node has gone.
    pub outdated: bool,
    pub contexts: Contexts,
    pub created_by: String,
    #[schemars(with = "hexis_protocol::Moment")]
    pub created_at: Timestamp,
    #[schemars(with = "hexis_protocol::Moment")]
    pub expires_at: Timestamp,
}
