//! What an entry records. Fields and kinds are added, and never renamed or removed.

use std::collections::BTreeMap;

use hexis_policy::flow::Destination;
use hexis_policy::gate::{Context, Contexts, Target};
use hexis_protocol::receipt::Receipt;
use hexis_protocol::{
    Call, Capabilities, Fingerprint, JobId, JobState, NodeId, NodeName, Tags, TokenName,
};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use uuid::Uuid;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Event {
    Job(Box<JobEnd>),
    Pairing {
        node_id: NodeId,
        node: NodeName,
        /// `approved`, `denied` or `invited`.
        decision: String,
        capabilities: Capabilities,
        note: Option<String>,
    },
    /// A node's name or tags changed to these.
    Label {
        node_id: NodeId,
        node: NodeName,
        tags: Tags,
    },
    Revocation {
        node_id: NodeId,
        node: NodeName,
        reason: Option<String>,
    },
    /// A call that an operator or a grant decided.
    Approval {
        call_id: Uuid,
        tool: String,
        /// JSON as text, since a number can be written in several ways.
        #[serde(default)]
        arguments: String,
        node_id: Option<NodeId>,
        job_id: Option<JobId>,
        argv: Option<Vec<String>>,
        destination: Option<Destination>,
        context: Context,
        asked_by: String,
        /// `approved`, `denied` or `granted`.
        decision: String,
        reason: Option<String>,
    },
    Grant {
        grant_id: Uuid,
        tool: String,
        target: Option<Target>,
        definition: Option<String>,
        destination: Option<Destination>,
        contexts: Contexts,
        expires_at: Timestamp,
        created_by: String,
    },
    GrantRevocation {
        grant_id: Uuid,
        tool: String,
        target: Option<Target>,
    },
    Operator {
        operator_id: Fingerprint,
        operator: TokenName,
        /// `enrolled` or `revoked`.
        decision: String,
    },
    /// Who may write to the agent on a channel has changed.
    Sender {
        channel: String,
        /// The service's id for a person or a group.
        sender: String,
        /// `approved`, `approved as an approver`, `denied` or `revoked`.
        decision: String,
    },
    /// Something was done to the agent's mind. The entry has none of its words.
    Mind {
        /// Such as `imported` or `replacement_refused`.
        action: String,
        /// The id of an export, a request or a record, or a model's name.
        subject: String,
        /// Digests, counts and names of sections.
        details: BTreeMap<String, String>,
    },
    /// The tools on offer have changed. Each is named with its terms.
    Tools {
        added: BTreeMap<String, String>,
        changed: BTreeMap<String, String>,
        removed: Vec<String>,
    },
    /// An operator has changed a plugin or a skill as the agent proposed, or has changed it back.
    Patch {
        patch_id: Uuid,
        file: String,
        /// `applied` or `reverted`.
        decision: String,
        /// The SHA-256 of the file afterwards.
        digest: String,
    },
    /// The database was brought back from a backup, so the chain may go on otherwise elsewhere.
    Restoration {
        backed_up_at: Timestamp,
    },
    /// The entries up to this one were written to a file, and taken out of the database.
    Archival {
        through: u64,
        through_hash: String,
    },
    /// Stands in for the last of those, at the start of what is left.
    Archived {
        stands_for: String,
    },
    /// Stands in for an entry that was written with its words inside, once those are deleted.
    Erased {
        stands_for: String,
    },
    /// Closes an export, so that a cut one shows. It is never stored.
    End,
    /// A kind from a later version.
    #[serde(other)]
    Other,
}

/// How the gateway settled a job. One that was `unknown` may get a second entry.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct JobEnd {
    pub job_id: JobId,
    pub node_id: NodeId,
    pub node: NodeName,
    #[serde(flatten)]
    pub call: Call,
    pub state: JobState,
    pub exit_code: Option<u8>,
    pub reason: Option<String>,
    /// `None` if the node never had the job, or never answered.
    pub receipt: Option<Receipt>,
}

impl Event {
    pub const KINDS: [&str; 15] = [
        "job",
        "pairing",
        "label",
        "revocation",
        "approval",
        "grant",
        "grant_revocation",
        "operator",
        "sender",
        "mind",
        "tools",
        "patch",
        "restoration",
        "archival",
        "erased",
    ];
}

impl JobEnd {
    /// Whether `receipt` claims to be this node's word for this end. It may still be forged.
    pub fn fits(&self, Receipt { statement: said, key, .. }: &Receipt) -> bool {
        let state = said.state.parse().unwrap_or(JobState::Unknown);
        // An artifact can still fail on the gateway, after the node has done its part.
        let spoilt = self.call.returns().artifact().is_some() && self.state == JobState::Failed;
        key.fingerprint() == self.node_id
            && said.job == self.job_id
            && (&said.capability, &said.command) == (&self.call.capability, &self.call.command)
            && (spoilt || (state, said.exit_code) == (self.state, self.exit_code))
    }
}
