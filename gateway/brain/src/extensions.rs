//! The tools that are not Hexis's own: finding one by its name, and looking after their processes.

use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use hexis_contract::{ServerSpec, ToolInfo};
use hexis_mcp::{Definition, Server};
use hexis_plugins::{Plugins, Reserved};
use hexis_protocol::ServerName;
use hexis_text as text;

use crate::config::{Config, ConfigError, tool_prefix};
use crate::tool::{self, Entry, Source};
use crate::{Brain, BrainError};

const TEND_EVERY: Duration = Duration::from_secs(30);

/// A tool as its server defines it now.
pub(crate) struct Foreign {
    pub server: Arc<Server>,
    pub definition: Definition,
    origin: String,
}

impl Foreign {
    /// What approvals and grants are bound to.
    pub fn hash(&self) -> String {
        self.definition.hash_from(&self.origin)
    }
}

impl Brain {
    pub fn plugins(&self) -> &Plugins {
        &self.plugins
    }

    /// Loads the plugins, which may have none of the API's `paths`, and keeps the processes as
    /// the settings want them.
    pub async fn tend(&self, paths: Vec<String>) -> Infallible {
        let tools = Entry::all_built_in().map(|entry| entry.name).collect();
        self.plugins.start(Reserved { tools, paths });
        loop {
            self.tend_servers();
            tokio::time::sleep(TEND_EVERY).await;
            self.plugins.revive().await;
        }
    }

    /// Ends the servers that are idle or removed, and connects those that no skill gates.
    pub fn tend_servers(&self) {
        let Ok(config) = self.files.load() else { return };
        self.servers.sweep(|name| config.servers.keys().any(|kept| kept.as_str() == name));
        let eager = config.servers.iter().filter(|_| !config.settings.mcp.skill_gated);
        for server in eager.filter_map(|(name, spec)| self.server(name, spec).ok()) {
            let patience = config.settings.tools.timeout_s.duration();
            tokio::spawn(async move {
                if let Err(error) = server.tools(patience).await {
                    tracing::warn!("{}", text::escape(&error.to_string()));
                }
            });
        }
    }

    /// Every tool, but for those of servers that are not connected.
    pub async fn catalogue(&self, config: &Config) -> Vec<ToolInfo> {
        let mut tools = self.tools_at_hand(config).await;
        for (name, spec) in &config.servers {
            let known = self.server(name, spec).ok().and_then(|server| server.known_tools());
            tools.extend(known.iter().flat_map(|known| describe(config, name, spec, known)));
        }
        tools
    }

    /// The built-in tools and the plugins'.
    pub(crate) async fn tools_at_hand(&self, config: &Config) -> Vec<ToolInfo> {
        let (mut tools, roster) = (tool::catalogue(config), self.plugins.roster().await);
        tools
            .extend(roster.tools.iter().filter_map(|tool| Entry::of_plugin(tool).describe(config)));
        tools
    }

    /// Connects a server if need be.
    pub async fn tools_of(
        &self,
        config: &Config,
        server: &str,
    ) -> Result<Vec<ToolInfo>, BrainError> {
        let (name, spec, server) = self.named_server(config, server)?;
        // A task, so that a caller who gives up does not end a server that is slow to start.
        let patience = config.settings.tools.timeout_s.duration();
        let listing = tokio::spawn(async move { server.tools(patience).await });
        let listed = listing.await.map_err(|error| BrainError::Server(error.to_string()))?;
        Ok(describe(config, name, spec, &listed?))
    }

    /// Connects the tool's server if need be.
    pub async fn describe_tool(&self, config: &Config, name: &str) -> Result<ToolInfo, BrainError> {
        let entry = self.entry(config, name).await?;
        let described = match self.foreign(config, name, &entry.source).await? {
            Some(tool) => Some(entry.describe_as(&tool.definition, config)),
            None => entry.describe(config),
        };
        described
            .ok_or_else(|| BrainError::NoTool(format!("there is no tool {}", text::quote(name))))
    }

    /// Starts nothing.
    pub(crate) async fn entry(&self, config: &Config, name: &str) -> Result<Entry, BrainError> {
        let unknown = match tool::built_in(name) {
            Ok(tool) => return Ok(Entry::built_in(tool)),
            Err(why) => BrainError::NoTool(why),
        };
        match config.servers.iter().find(|(server, _)| name.starts_with(&tool_prefix(server))) {
            Some((server, spec)) => Ok(Entry::of_server(name, server, spec)),
            None => self.plugins.roster().await.tool(name).map(Entry::of_plugin).ok_or(unknown),
        }
    }

    /// `None` for a built-in tool.
    pub(crate) async fn foreign(
        &self,
        config: &Config,
        name: &str,
        source: &Source,
    ) -> Result<Option<Foreign>, BrainError> {
        let (server_name, spec, server) = match source {
            Source::BuiltIn(_) => return Ok(None),
            Source::Plugin(tool) => {
                let (server, definition) = (Arc::clone(&tool.server), tool.definition.clone());
                return Ok(Some(Foreign { server, definition, origin: tool.plugin.clone() }));
            }
            Source::Server(server) => self.named_server(config, server.as_str())?,
        };
        let tools = server.tools(config.settings.tools.timeout_s.duration()).await?;
        let prefix = tool_prefix(server_name);
        match tools.iter().find(|tool| tool.name_under(&prefix) == name).cloned() {
            Some(definition) => Ok(Some(Foreign { server, definition, origin: spec.origin() })),
            None => Err(BrainError::NoTool(format!(
                "there is no tool {}. The MCP server {server_name} has: {}.",
                text::quote(name),
                text::join(tools.iter().map(|tool| tool.name_under(&prefix)))
            ))),
        }
    }

    /// Whether a tool is known, without starting anything, to have gone or to have another hash.
    pub(crate) async fn has_changed(&self, config: &Config, name: &str, hash: &str) -> bool {
        let Ok(Entry { source, .. }) = self.entry(config, name).await else { return true };
        if let Source::Server(server) = &source
            && !self.named_server(config, server.as_str()).is_ok_and(|(.., it)| it.is_connected())
        {
            return false;
        }
        match self.foreign(config, name, &source).await {
            Ok(now) => now.is_none_or(|now| now.hash() != hash),
            Err(error) => matches!(error, BrainError::NoTool(_)),
        }
    }

    fn named_server<'a>(
        &self,
        config: &'a Config,
        name: &str,
    ) -> Result<(&'a ServerName, &'a ServerSpec, Arc<Server>), ConfigError> {
        let found = config.servers.iter().find(|(known, _)| known.as_str() == name);
        let (name, spec) = found.ok_or_else(|| ConfigError::NoServer(text::quote(name)))?;
        Ok((name, spec, self.server(name, spec)?))
    }

    fn server(&self, name: &ServerName, spec: &ServerSpec) -> Result<Arc<Server>, ConfigError> {
        Ok(self.servers.get(name.as_str(), crate::config::servers::launch(name, spec)?))
    }
}

/// Of two tools with one name, the first is the one that is called.
fn describe(
    config: &Config,
    server: &ServerName,
    spec: &ServerSpec,
    tools: &[Definition],
) -> Vec<ToolInfo> {
    let (prefix, mut names) = (tool_prefix(server), std::collections::HashSet::new());
    let named = tools.iter().map(|tool| (tool.name_under(&prefix), tool));
    let distinct = named.filter(|(name, _)| names.insert(name.clone()));
    distinct
        .map(|(name, tool)| Entry::of_server(&name, server, spec).describe_as(tool, config))
        .collect()
}
