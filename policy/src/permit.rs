//! The two answers that a node's policy gives.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::Duration;

use hexis_protocol::capability::ShareCommand;
use hexis_protocol::limits::MAX_TIMEOUT;
use hexis_protocol::message::Plan;
use hexis_protocol::{Alias, Call, Capability, RuleOptions, ServerName, ShareName};
use serde_json::{Map, Value};

use crate::Rate;

/// Leave to do one exact thing. The runner needs one, and only this crate can make one.
#[derive(Debug)]
pub struct Permit {
    pub(crate) argv: Vec<String>,
    pub(crate) task: Task,
    pub(crate) cwd: Option<String>,
    pub(crate) env: BTreeMap<String, String>,
    pub(crate) longest: Option<Duration>,
    pub(crate) rule_hash: String,
    pub(crate) options: RuleOptions,
    pub(crate) quota: Option<(String, Rate)>,
}

/// What is to be done. It never leaves the node.
#[derive(Debug)]
pub enum Task {
    /// To run this argv.
    Program(Vec<String>),
    Errand(Errand),
    Files(FileTask),
}

/// The part of a permit that is for a share.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct FileTask {
    pub folder: PathBuf,
    pub command: ShareCommand,
    pub path: String,
    pub only: Option<String>,
}

/// The part of a permit that is for an MCP server.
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
    /// With the call's own words as its argv, and no rule.
    pub(crate) fn describing(call: &Call, task: Task) -> Self {
        Self::showing(words_of(call), task)
    }

    pub(crate) fn running(argv: Vec<String>) -> Self {
        Self::showing(argv.clone(), Task::Program(argv))
    }

    fn showing(argv: Vec<String>, task: Task) -> Self {
        let (cwd, env, longest, rule_hash, options, quota) = Default::default();
        Self { argv, task, cwd, env, longest, rule_hash, options, quota }
    }

    /// Shows the call's own words in place of the argv, for a helper that does not get them all there.
    pub fn shown_as(self, call: &Call) -> Self {
        Self { argv: words_of(call), ..self }
    }

    /// For a command that tells nothing of what the limits guard, such as the list of monitors.
    pub fn unlimited(self) -> Self {
        Self { options: RuleOptions::default(), quota: None, ..self }
    }

    /// What callers and the owner are shown: the program's argv, or else words that describe the
    /// task. Never empty.
    pub fn argv(&self) -> &[String] {
        &self.argv
    }

    pub fn task(&self) -> &Task {
        &self.task
    }

    pub fn options(&self) -> &RuleOptions {
        &self.options
    }

    /// The name under which its runs are counted, and how many there may be.
    pub fn quota(&self) -> Option<&(String, Rate)> {
        self.quota.as_ref()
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

    /// The time that a job gets when its caller asks for `asked`. One that ends when its caller
    /// leaves needs no limit of Hexis's own.
    pub fn timeout(&self, asked: Duration) -> Duration {
        match self.longest {
            None if self.options.follow && asked >= MAX_TIMEOUT => Duration::MAX,
            longest => asked.min(longest.unwrap_or(MAX_TIMEOUT)),
        }
    }

    pub fn plan(&self) -> Plan {
        Plan { argv: self.argv.clone(), rule_hash: self.rule_hash.clone() }
    }

    /// Refuses unless the rule is still the one that the caller saw.
    pub fn as_seen(self, rule_hash: &str) -> Result<Self, Refusal> {
        if self.rule_hash == rule_hash { Ok(self) } else { Err(Refusal::RuleChanged) }
    }
}

fn words_of(call: &Call) -> Vec<String> {
    [&[call.capability.to_string(), call.command.clone()], call.args.as_slice()].concat()
}

/// Why a node will not run a call. These go to the gateway, so they hold no secret.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum Refusal {
    #[error("{0} is not enabled. On the node, run: hexis node enable {0}")]
    Disabled(Capability),
    #[error(
        "{0} is not enabled, or its time is over. On the node, run: hexis node enable {0} --for 10m"
    )]
    TimeOver(Capability),
    #[error("there is no share {0}. To add one, run `hexis node share` on the node.")]
    UnknownShare(ShareName),
    #[error("the share {0} is read-only. Its owner can share it again with --write.")]
    ReadOnly(ShareName),
    #[error("the folder of the share {0} now goes through a link. Its owner can share it again.")]
    ShareMoved(ShareName),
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
