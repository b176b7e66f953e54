//! Any tool, wherever it comes from, and what the settings make of it.

use hexis_contract::{ServerSpec, ToolInfo};
use hexis_mcp::Definition;
use hexis_plugins::PluginTool;
use hexis_policy::flow::{Destination, Marks};
use hexis_policy::gate::{Context, Terms};
use hexis_protocol::ServerName;
use serde_json::Value;

use super::foreign::ForeignCall;
use super::{ATTENDED, BuiltIn, Prepared, REGISTRY, Tool, USUAL, ask_user, schema};
use crate::config::{Config, Settings};
use crate::provider::fit_schema;

const PLUGIN_COST: u32 = 1;
const SERVER_COST: u32 = 2;

pub(crate) struct Entry {
    pub name: String,
    pub source: Source,
    /// Where it sends its arguments, if it is somebody else's tool and they may go further.
    pub destination: Option<Destination>,
    own: Terms,
}

#[derive(Clone)]
pub(crate) enum Source {
    BuiltIn(&'static BuiltIn),
    /// Only the server can say whether it has the tool. It is asked once the terms allow the call.
    Server(ServerName),
    Plugin(Box<PluginTool>),
}

/// The built-in tools.
pub fn catalogue(config: &Config) -> Vec<ToolInfo> {
    Entry::all_built_in().filter_map(|entry| entry.describe(config)).collect()
}

/// Whether the settings have no say over a tool.
fn is_fixed(name: &str) -> bool {
    name == ask_user::AskUser::NAME
}

impl Entry {
    pub fn all_built_in() -> impl Iterator<Item = Self> {
        REGISTRY.iter().map(Self::built_in)
    }

    pub fn built_in(tool: &'static BuiltIn) -> Self {
        Self::new(tool.name, Source::BuiltIn(tool), tool.cost, tool.contexts, tool.needs_approval)
    }

    /// What nobody is asked about does not run where nobody watches.
    pub fn of_server(name: &str, server: &ServerName, spec: &ServerSpec) -> Self {
        let contexts = if spec.no_approval { ATTENDED } else { USUAL };
        let source = Source::Server(server.clone());
        Self {
            destination: (!spec.not_outward).then(|| Destination::Server(server.to_string())),
            ..Self::new(name, source, SERVER_COST, contexts, !spec.no_approval)
        }
    }

    pub fn of_plugin(tool: &PluginTool) -> Self {
        let source = Source::Plugin(tool.clone().into());
        Self {
            destination: tool.outward.then(|| Destination::Plugin(tool.plugin.clone())),
            ..Self::new(&tool.definition.name, source, PLUGIN_COST, ATTENDED, false)
        }
    }

    fn new(
        name: &str,
        source: Source,
        cost: u32,
        contexts: &[Context],
        needs_approval: bool,
    ) -> Self {
        let contexts = contexts.iter().copied().collect();
        Self {
            name: name.to_owned(),
            source,
            destination: None,
            own: Terms { enabled: true, cost, max_heartbeat_cost: 0, contexts, needs_approval },
        }
    }

    /// The capabilities that it uses on a node, the usual one first.
    pub fn actions(&self) -> &'static [&'static str] {
        if let Source::BuiltIn(tool) = self.source { tool.actions } else { &[] }
    }

    /// What its result bears.
    pub fn result(&self) -> Marks {
        match &self.source {
            Source::BuiltIn(tool) => tool.result,
            Source::Server(_) => Marks::FOREIGN,
            Source::Plugin(tool) => Marks { foreign: true, private: tool.private },
        }
    }

    pub fn frees_links(&self) -> bool {
        matches!(self.source, Source::BuiltIn(tool) if tool.frees_links)
    }

    pub fn sends_to_hosts(&self) -> bool {
        matches!(self.source, Source::BuiltIn(tool) if tool.sends_to_hosts)
    }

    pub fn terms(&self, settings: &Settings) -> Terms {
        let own = Terms {
            max_heartbeat_cost: settings.heartbeat.max_call_cost.get(),
            ..self.own.clone()
        };
        if is_fixed(&self.name) {
            return own;
        }
        let (tools, key) = (
            &settings.tools,
            ToolInfo::key_of(&self.name, matches!(self.source, Source::Plugin(_))),
        );
        Terms {
            enabled: tools.enabled.get(key.as_str()).copied().unwrap_or(own.enabled),
            cost: tools.costs.get(key.as_str()).map_or(own.cost, |cost| cost.get()),
            max_heartbeat_cost: own.max_heartbeat_cost,
            contexts: tools.contexts.get(key.as_str()).cloned().unwrap_or(own.contexts),
            needs_approval: own.needs_approval || tools.ask_first.contains(key.as_str()),
        }
    }

    pub fn obstacle(&self, config: &Config) -> Option<String> {
        if let Source::BuiltIn(tool) = self.source { (tool.obstacle)(config) } else { None }
    }

    pub fn parse(&self, arguments: &Value) -> Result<Box<dyn Prepared>, String> {
        let prepared = match self.source {
            Source::BuiltIn(tool) => (tool.parse)(arguments),
            _ => {
                schema::parse(arguments).map(|object| Box::new(ForeignCall::new(self, object)) as _)
            }
        };
        prepared.map_err(|why| schema::wrong(&self.name, &why))
    }

    /// `None` for an MCP server's tool, which takes [`Self::describe_as`].
    pub fn describe(&self, config: &Config) -> Option<ToolInfo> {
        match &self.source {
            Source::BuiltIn(tool) => {
                let own =
                    Definition::new(self.name.clone(), tool.description.into(), (tool.schema)());
                Some(self.describe_as(&Definition { read_only: tool.read_only, ..own }, config))
            }
            Source::Plugin(tool) => Some(self.describe_as(&tool.definition, config)),
            Source::Server(_) => None,
        }
    }

    pub fn describe_as(&self, definition: &Definition, config: &Config) -> ToolInfo {
        let (mcp_server, plugin) = match &self.source {
            Source::BuiltIn(_) => (None, None),
            Source::Server(server) => (Some(server.clone()), None),
            Source::Plugin(tool) => (None, Some(tool)),
        };
        ToolInfo {
            name: self.name.clone(),
            description: definition.description.clone(),
            terms: self.terms(&config.settings),
            unavailable: self.obstacle(config),
            schema: definition.schema.clone(),
            read_only: definition.read_only,
            mcp_server,
            plugin: plugin.map(|tool| tool.plugin.clone()),
            tier: if plugin.is_some_and(|tool| tool.contextual) { 2 } else { 1 },
            fixed: is_fixed(&self.name),
            unfit: fit_schema(&definition.schema).err().map(|why| why.to_string()),
        }
    }
}
