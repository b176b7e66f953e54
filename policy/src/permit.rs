//! The two answers that a node's policy gives.

use std::collections::BTreeMap;
use std::time::Duration;

use hexis_protocol::limits::MAX_TIMEOUT;
use hexis_protocol::message::Plan;
use hexis_protocol::{Alias, Capability, ServerName};
use serde_json::{Map, Value};

/// Leave to run one exact argv, or one errand. The runner needs one, and only this crate can make one.
#[derive(Debug)]
pub struct Permit {
    pub(crate) argv: Vec<String>,
    pub(crate) cwd: Option<String>,
    pub(crate) env: BTreeMap<String, String>,
    pub(crate) longest: Option<Duration>,
    pub(crate) rule_hash: String,
    pub(crate) errand: Option<Errand>,
}

/// The part of a permit that is for an MCP server. It never leaves the node.
#[derive(Debug)]
#[non_exhaustive]
pub struct Errand {
    pub server: ServerName,
    pub argv: Vec<String>,
    pub request: Request,
}

/// All that a gateway can have a server asked.
#[derive(Debug)]
pub enum Request {
    List { only: Option<Vec<String>> },
    Call { tool: String, arguments: Map<String, Value>, seen: Option<String> },
}

impl Permit {
    /// Never empty.
    pub fn argv(&self) -> &[String] {
        &self.argv
    }

    /// With one of these, [`Self::argv`] only describes it.
    pub fn errand(&self) -> Option<&Errand> {
        self.errand.as_ref()
    }

    pub fn cwd(&self) -> Option<&str> {
        self.cwd.as_deref()
    }

    pub fn env(&self) -> &BTreeMap<String, String> {
        &self.env
    }

    /// The rule's own limit, if it has one.
    pub fn time_limit(&self) -> Option<Duration> {
        self.longest
    }

    /// The time that a job gets when its caller asks for `asked`.
    pub fn timeout(&self, asked: Duration) -> Duration {
        asked.min(self.longest.unwrap_or(MAX_TIMEOUT))
    }

    pub fn plan(&self) -> Plan {
        Plan { argv: self.argv.clone(), rule_hash: self.rule_hash.clone() }
    }

    /// Refuses unless the rule is still the one that the caller saw.
    pub fn as_seen(self, rule_hash: &str) -> Result<Self, Refusal> {
        if self.rule_hash == rule_hash { Ok(self) } else { Err(Refusal::RuleChanged) }
    }
}

/// Why a node will not run a call. These go to the gateway, so they hold no secret.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum Refusal {
    #[error("{0} is not enabled. On the node, run: hexis node enable {0}")]
    Disabled(Capability),
    #[error("there is no alias {asked}. {known} To add one, run `hexis node allow` on the node.")]
    UnknownAlias { asked: String, known: String },
    #[error("{alias} takes {takes}, and was given {got}")]
    ArgumentCount { alias: Alias, takes: String, got: usize },
    #[error("the slot {slot} {takes}, and was given {value}")]
    Argument { slot: String, value: String, takes: String },
    #[error("there is no MCP server {0}. To offer one, run `hexis node allow-mcp` on the node.")]
    UnknownServer(ServerName),
    #[error("its owner has not allowed the tool {tool} of {server}")]
    ToolNotAllowed { server: ServerName, tool: String },
    #[error("an MCP tool takes one argument: a JSON object")]
    ToolArguments,
    #[error("{0}")]
    OverLimit(String),
    #[error(
        "the rule changed after the job was asked for. See `hexis node status`, and ask again."
    )]
    RuleChanged,
}
