//! Tools, as the settings make them.

use std::collections::BTreeMap;

use hexis_policy::gate::{Context, Terms};
use hexis_protocol::ServerName;
use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

/// The tools that `hexis mcp open-nodes` gives to MCP clients.
pub const NODE_TOOLS: [&str; 9] = [
    "node_list",
    "node_invoke",
    "node_job",
    "node_files",
    "node_copy",
    "node_mcp",
    "screen_input",
    "clipboard",
    "speak",
];

/// A tool as the settings make it.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct ToolInfo {
    pub name: String,
    pub description: String,
    #[serde(flatten)]
    pub terms: Terms,
    /// Why it cannot work as things are set up, while it cannot.
    pub unavailable: Option<String>,
    pub schema: Value,
    /// Whether it changes nothing. For an MCP server's tool, that is the server's word.
    #[serde(default)]
    pub read_only: bool,
    pub mcp_server: Option<ServerName>,
    pub plugin: Option<String>,
    /// The tools that a model is offered together: a family of Hexis's own, `plugin:NAME` or `mcp:NAME`.
    #[serde(default)]
    pub group: String,
    /// What a model is told of a group of Hexis's own that it must open.
    pub group_about: Option<String>,
    /// 2 for a tool that a model is offered only once it is relevant or its group is opened, and otherwise 1.
    pub tier: u8,
    /// Whether the settings have no say over it.
    #[serde(default)]
    pub fixed: bool,
    /// Why no model is offered it, if its schema is one that providers refuse.
    pub unfit: Option<String>,
}

/// Whether the tools that are set up can be got at.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct Reachability {
    /// How many a model can use in each context.
    pub reachable: BTreeMap<Context, usize>,
    pub broken: Vec<BrokenPath>,
    /// When the gateway last looked by itself.
    #[schemars(with = "Option<hexis_protocol::Moment>")]
    pub checked_at: Option<Timestamp>,
    /// Since when the tools on offer have been as the audit chain has them.
    #[schemars(with = "Option<hexis_protocol::Moment>")]
    pub unchanged_since: Option<Timestamp>,
}

/// A tool that a skill or a setting asks for, and that no model gets that way.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct BrokenPath {
    pub tool: String,
    pub context: Context,
    /// The skill that brings it, if one does.
    pub skill: Option<String>,
    pub why: String,
}

impl std::fmt::Display for BrokenPath {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let Self { tool, context, skill, why } = self;
        let skill = skill.as_ref().map(|it| format!(" → the skill {it}")).unwrap_or_default();
        write!(formatter, "{context}{skill} → {tool}: {why}")
    }
}

impl ToolInfo {
    /// What the settings put before the name of a plugin's tool.
    pub const PLUGIN: &str = "plugin:";

    pub fn is_core(&self) -> bool {
        self.tier == 1
    }

    pub fn is_usable_in(&self, context: Context) -> bool {
        self.unavailable.is_none() && self.terms.admit(&self.name, context).is_ok()
    }

    /// What the settings call it.
    pub fn key(&self) -> String {
        Self::key_of(&self.name, self.plugin.is_some())
    }

    pub fn key_of(name: &str, is_of_plugin: bool) -> String {
        format!("{}{name}", if is_of_plugin { Self::PLUGIN } else { "" })
    }
}
