//! Chat, tool calls, approvals and grants.

use hexis_policy::flow::Destination;
use hexis_policy::gate::{Context, Contexts};
use hexis_protocol::{Alias, Capability, NodeId, NodeName, Note};
use hexis_store::{Conversation, Message};
use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use uuid::Uuid;

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct NewTurn {
    /// Its id, or at least its first 8 characters. A new one begins without this.
    pub conversation: Option<String>,
    #[schemars(length(min = 1))]
    pub message: String,
    /// Text from elsewhere, such as a page or a file. It goes after the message, and marks the
    /// conversation as foreign.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub input: Option<String>,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct Transcript {
    #[serde(flatten)]
    pub conversation: Conversation,
    pub messages: Vec<Message>,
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
pub struct QuestionAnswer {
    /// Null declines to answer.
    pub answer: Option<String>,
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

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Paging<Cursor> {
    pub limit: Option<u32>,
    pub cursor: Option<Cursor>,
}
