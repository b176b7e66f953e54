//! Tool calls, of which approvals are the ones that wait, and standing grants.

use std::ops::Deref;

use hexis_policy::flow::{Destination, Marks};
use hexis_policy::gate::{Context, Contexts, Target};
use hexis_protocol::capability::Rule;
use hexis_protocol::{Alias, Capability, JobId, NodeId, NodeName, Note, Tag};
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
    pub bindings: Bindings,
    /// The nodes that it names, and that get no job.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub skipped: Vec<Skipped>,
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
    /// Whether its approval can also grant calls like it. That takes a node's rule, a host or a
    /// recipient to bound them: a grant for any arguments at all is not for one key or click to give.
    pub fn may_grant(&self) -> bool {
        !self.bindings.is_empty() || self.destination.as_ref().is_some_and(Destination::is_chosen)
    }
}

/// All that a call will run on nodes. An approval is of these, and of nothing else.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Bindings {
    // Absent for several, so that no reader takes one of them for the whole call.
    #[serde(flatten)]
    only: Option<Binding>,
    /// Each job that the call makes if it runs. If there is just one, the call has its fields too.
    #[serde(default)]
    jobs: Vec<Binding>,
}

impl From<Vec<Binding>> for Bindings {
    fn from(jobs: Vec<Binding>) -> Self {
        Self { only: jobs.first().filter(|_| jobs.len() == 1).cloned(), jobs }
    }
}

impl Deref for Bindings {
    type Target = [Binding];

    fn deref(&self) -> &[Binding] {
        // An earlier gateway sends no list.
        if self.jobs.is_empty() { self.only.as_slice() } else { &self.jobs }
    }
}

impl Bindings {
    /// In a few words, such as "disk on desk" or "disk on 12 nodes".
    pub fn summary(&self) -> Option<String> {
        let command = &self.first()?.target.command;
        Some(match &**self {
            few @ ([_] | [_, _] | [_, _, _]) => hexis_text::join(
                few.iter().map(|it| format!("{} on {}", it.target.command, it.node)),
            ),
            many if many.iter().all(|it| it.target.command == *command) => {
                format!("{command} on {} nodes", many.len())
            }
            many => format!("{} jobs", many.len()),
        })
    }
}

/// A node that was offline when the call was made, or would have refused it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Skipped {
    pub node: NodeName,
    pub reason: String,
}

/// What a call will run on one node.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Binding {
    #[serde(flatten)]
    pub target: Target,
    pub node: NodeName,
    pub argv: Vec<String>,
    /// The job that the call makes if it runs.
    pub job: JobId,
    /// Whether the job goes on after the call has returned.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub background: bool,
    /// The size and the hash of the job's input, if it gets any. The call's arguments say what that is.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub stdin: Option<String>,
}

impl Binding {
    /// Whether its argv says all that it would do, so that the call's arguments need not be shown.
    pub fn is_plain_alias(&self) -> bool {
        self.target.capability.rule() == Some(Rule::Aliases) && self.stdin.is_none()
    }

    /// Whether both run the same argv on the same node, under the same rule.
    pub fn runs_like(&self, other: &Self) -> bool {
        (&self.target, &self.argv, self.background, &self.stdin)
            == (&other.target, &other.argv, other.background, &other.stdin)
    }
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
    /// Also grant calls like it. Only for a call to a node, a host or a recipient.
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
    /// Several nodes. Each must offer every alias.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub nodes: Vec<String>,
    /// In place of nodes: those that have this tag now, each with those of the aliases that it offers.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub tag: Option<Tag>,
    /// `system.run` if not given, which needs `alias`.
    pub action: Option<Capability>,
    pub alias: Option<Alias>,
    /// Several aliases.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub aliases: Vec<Alias>,
    /// For `web_fetch`, the one host, with its port unless that is the usual one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub host: Option<String>,
    /// For a tool that sends a message, the service's id of the one chat that it may send to. For
    /// one that sends mail or invites, the addresses, with commas between them.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub to: Option<String>,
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
    /// Like `node`, `action`, `command` and `argv`, null unless `covers` has just one entry.
    pub node_id: Option<NodeId>,
    /// Null too for a node that was revoked.
    pub node: Option<NodeName>,
    pub action: Option<Capability>,
    pub command: Option<String>,
    /// The rule's argv, while the node offers it as it was granted.
    pub argv: Option<Vec<String>>,
    /// The tag that its nodes had when it was made.
    #[serde(default)]
    pub tag: Option<Tag>,
    /// Each rule on each node that it was made for.
    #[serde(default)]
    pub covers: Vec<GrantedRule>,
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

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct GrantedRule {
    pub node_id: NodeId,
    /// Null for a node that was revoked.
    pub node: Option<NodeName>,
    pub action: Capability,
    pub command: String,
    /// The rule's argv, while the node offers it as it was granted.
    pub argv: Option<Vec<String>>,
    /// Whether it is no longer covered, since the rule has changed or the node has gone.
    pub outdated: bool,
}
