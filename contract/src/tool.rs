//! Tools, as the settings make them.

use hexis_policy::gate::{Context, Terms};
use hexis_protocol::ServerName;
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
