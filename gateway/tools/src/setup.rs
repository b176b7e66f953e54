//! The settings that tools go by. A family of tools keeps its own in its module.

use std::collections::{BTreeMap, BTreeSet};

use hexis_contract::{AccountSettings, Card, Channel, ChannelSettings, ToolInfo, Zone};
use hexis_files::{Folder, Seconds, Within};
use hexis_policy::gate::Contexts;
use hexis_protocol::{AccountName, NodeName};
use hexis_secrets::Secrets;
use hexis_skills::Shelf;
use jiff::tz::TimeZone;
use serde::{Deserialize, Serialize};

use crate::about::UpdateSettings;
use crate::browser::BrowserSettings;
use crate::execution::ShellSettings;
use crate::making::{ImageSettings, VideoSettings};
use crate::registry;
use crate::servers::{McpSettings, Servers};
use crate::transcription::TranscriptionSettings;
use crate::web::WebSettings;

#[derive(Clone, Copy)]
pub struct Setup<'a> {
    pub tools: &'a ToolSettings,
    pub mcp: &'a McpSettings,
    pub shell: &'a ShellSettings,
    pub web: &'a WebSettings,
    pub browser: &'a BrowserSettings,
    pub transcription: &'a TranscriptionSettings,
    pub images: &'a ImageSettings,
    pub videos: &'a VideoSettings,
    pub updates: &'a UpdateSettings,
    pub channels: &'a BTreeMap<Channel, ChannelSettings>,
    pub accounts: &'a BTreeMap<AccountName, AccountSettings>,
    pub secrets: &'a Secrets,
    pub servers: &'a Servers,
    pub shelf: &'a Shelf,
    /// The character that the agent's self begins from.
    pub card: &'a Card,
    /// The nodes that only an operator can hear.
    pub private_nodes: &'a [NodeName],
    pub zone: Option<&'a Zone>,
    pub question_timeout: Seconds,
    pub is_heartbeat_on: bool,
    pub max_heartbeat_cost: u32,
    /// The size of the model's context, if there is a model.
    pub context_tokens: Option<usize>,
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ToolSettings {
    pub workspace_path: Folder,
    pub timeout_s: Seconds,
    pub max_output_bytes: Within<1_000, 1_000_000>,
    pub enabled: BTreeMap<ToolName, bool>,
    pub costs: BTreeMap<ToolName, Within<0, 1_000>>,
    pub contexts: BTreeMap<ToolName, Contexts>,
    /// Tools that need approval though they would not. It takes none away.
    pub ask_first: BTreeSet<ToolName>,
}

impl Default for ToolSettings {
    fn default() -> Self {
        Self {
            workspace_path: Folder::in_home("hexis-workspace"),
            timeout_s: Within(60),
            max_output_bytes: Within(16_000),
            enabled: BTreeMap::new(),
            costs: BTreeMap::new(),
            contexts: BTreeMap::new(),
            ask_first: BTreeSet::new(),
        }
    }
}

impl ToolSettings {
    /// All that is set for the tools whose names begin with `prefix`, in words.
    pub fn set_for(&self, prefix: &str) -> Vec<String> {
        let enabled = self.enabled.iter().map(|(name, on)| (name, format!("enabled {on}")));
        let costs = self.costs.iter().map(|(name, cost)| (name, format!("costs {cost}")));
        let contexts = self.contexts.iter().map(|(name, all)| (name, hexis_text::join(all)));
        let asks = self.ask_first.iter().map(|name| (name, "asks".to_owned()));
        let all = enabled.chain(costs).chain(contexts).chain(asks);
        let own = all.filter(|(name, _)| name.0.starts_with(prefix));
        own.map(|(name, set)| format!("{} {set}", name.0)).collect()
    }
}

/// A built-in tool, an MCP server's, or `plugin:TOOL`. The prefix lets a misspelt name be refused
/// while no plugin is loaded.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(try_from = "String")]
pub struct ToolName(String);

impl TryFrom<String> for ToolName {
    type Error = String;

    fn try_from(name: String) -> Result<Self, String> {
        if registry::is_foreign(&name) {
            return Ok(Self(name));
        }
        let found = registry::built_in(&name).map(|tool| Self(tool.name.to_owned()));
        found.map_err(|why| format!("{why} A plugin's is written {}TOOL.", ToolInfo::PLUGIN))
    }
}

impl std::borrow::Borrow<str> for ToolName {
    fn borrow(&self) -> &str {
        &self.0
    }
}

impl Setup<'_> {
    /// Whether private things may be said through `node`.
    pub fn is_private(&self, node: &NodeName) -> bool {
        self.private_nodes.iter().any(|it| it.folded() == node.folded())
    }

    /// The user's time zone, or the gateway's while none is set.
    pub fn zone(&self) -> TimeZone {
        self.zone.map_or_else(TimeZone::system, |zone| zone.0.clone())
    }
}
