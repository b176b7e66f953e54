//! The tools that are not Hexis's own: finding one by its name, and looking after their processes.

mod call;

use std::sync::Arc;

use hexis_contract::{ServerSpec, ToolInfo};
use hexis_mcp::{Definition, Server};
use hexis_plugins::{Plugins, Reserved};
use hexis_protocol::ServerName;
use hexis_text as text;

pub(crate) use self::call::ForeignCall;
use crate::servers::{launch, tool_prefix};
use crate::{Entry, Setup, Source, ToolError, catalogue, registry};

#[derive(Clone)]
pub struct Extensions {
    servers: Arc<hexis_mcp::Pool>,
    plugins: Arc<Plugins>,
}

/// A tool as its server defines it now.
pub struct Foreign {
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

impl Extensions {
    pub(crate) fn new(plugins: Arc<Plugins>) -> Self {
        Self { servers: Arc::default(), plugins }
    }

    pub fn plugins(&self) -> &Plugins {
        &self.plugins
    }

    /// Loads the plugins, which may have none of the API's `paths`.
    pub fn start(&self, paths: Vec<String>) {
        let others = registry::OTHER_NAMES.map(|(name, _)| name.to_owned());
        let tools = Entry::all_built_in().map(|entry| entry.name).chain(others).collect();
        self.plugins.start(Reserved { tools, paths });
    }

    /// Ends the servers that are idle or removed, and connects those that no skill gates.
    pub fn tend_servers(&self, setup: &Setup) {
        self.servers.sweep(|name| setup.servers.keys().any(|kept| kept.as_str() == name));
        let eager = setup.servers.iter().filter(|_| !setup.mcp.skill_gated);
        for server in eager.filter_map(|(name, spec)| self.server(setup, name, spec).ok()) {
            let patience = setup.tools.timeout_s.duration();
            tokio::spawn(async move {
                if let Err(error) = server.tools(patience).await {
                    tracing::warn!("{}", text::escape(&error.to_string()));
                }
            });
        }
    }

    /// Whether the server is connected, or why its latest connection failed or ended.
    pub fn health_of(&self, name: &ServerName) -> Result<bool, String> {
        self.servers.find(name.as_str()).map_or(Ok(false), |server| server.health())
    }

    /// Every tool, but for those of servers that are not connected.
    pub async fn all_tools(&self, setup: &Setup<'_>) -> Vec<ToolInfo> {
        let mut tools = self.tools_at_hand(setup).await;
        for (name, spec) in setup.servers {
            let known = self.server(setup, name, spec).ok().and_then(|server| server.known_tools());
            tools.extend(known.iter().flat_map(|known| describe(setup, name, spec, known)));
        }
        tools
    }

    /// The built-in tools, and the plugins' with the hashes of their definitions, once those have loaded.
    pub fn entries_at_hand(&self) -> Option<Vec<(Entry, Option<String>)>> {
        let roster = self.plugins.roster_now()?;
        let others = roster.tools.iter();
        let others =
            others.map(|it| (Entry::of_plugin(it), Some(it.definition.hash_from(&it.plugin))));
        Some(Entry::all_built_in().map(|entry| (entry, None)).chain(others).collect())
    }

    /// The built-in tools and the plugins'.
    pub async fn tools_at_hand(&self, setup: &Setup<'_>) -> Vec<ToolInfo> {
        let (mut tools, roster) = (catalogue(setup), self.plugins.roster().await);
        tools.extend(roster.tools.iter().filter_map(|tool| Entry::of_plugin(tool).describe(setup)));
        tools
    }

    /// Connects a server if need be.
    pub async fn tools_of(
        &self,
        setup: &Setup<'_>,
        server: &str,
    ) -> Result<Vec<ToolInfo>, ToolError> {
        let (name, spec, server) = self.named_server(setup, server)?;
        // A task, so that a caller who gives up does not end a server that is slow to start.
        let patience = setup.tools.timeout_s.duration();
        let listing = tokio::spawn(async move { server.tools(patience).await });
        let listed = listing.await.map_err(|error| ToolError::Server(error.to_string()))?;
        Ok(describe(setup, name, spec, &listed?))
    }

    /// Connects the tool's server if need be.
    pub async fn describe_tool(
        &self,
        setup: &Setup<'_>,
        name: &str,
    ) -> Result<ToolInfo, ToolError> {
        let entry = self.entry(setup, name).await?;
        let described = match self.foreign(setup, name, &entry.source).await? {
            Some(tool) => Some(entry.describe_as(&tool.definition, setup)),
            None => entry.describe(setup),
        };
        described
            .ok_or_else(|| ToolError::NotFound(format!("there is no tool {}", text::quote(name))))
    }

    /// Starts nothing.
    pub async fn entry(&self, setup: &Setup<'_>, name: &str) -> Result<Entry, ToolError> {
        let unknown = match registry::built_in(name) {
            Ok(tool) => return Ok(Entry::built_in(tool)),
            Err(why) => ToolError::NotFound(why),
        };
        match setup.servers.iter().find(|(server, _)| name.starts_with(&tool_prefix(server))) {
            Some((server, spec)) => Ok(Entry::of_server(name, server, spec)),
            None => self.plugins.roster().await.tool(name).map(Entry::of_plugin).ok_or(unknown),
        }
    }

    /// `None` for a built-in tool.
    pub async fn foreign(
        &self,
        setup: &Setup<'_>,
        name: &str,
        source: &Source,
    ) -> Result<Option<Foreign>, ToolError> {
        let (server_name, spec, server) = match source {
            Source::BuiltIn(_) => return Ok(None),
            Source::Plugin(tool) => {
                let (server, definition) = (Arc::clone(&tool.server), tool.definition.clone());
                return Ok(Some(Foreign { server, definition, origin: tool.plugin.clone() }));
            }
            Source::Server(server) => self.named_server(setup, server.as_str())?,
        };
        let tools = server.tools(setup.tools.timeout_s.duration()).await?;
        let prefix = tool_prefix(server_name);
        match tools.iter().find(|tool| tool.name_under(&prefix) == name).cloned() {
            Some(definition) => Ok(Some(Foreign { server, definition, origin: spec.origin() })),
            None => Err(ToolError::NotFound(format!(
                "there is no tool {}. The MCP server {server_name} has: {}.",
                text::quote(name),
                text::join(tools.iter().map(|tool| tool.name_under(&prefix)))
            ))),
        }
    }

    /// Whether a tool is known, without starting anything, to have gone or to have another hash.
    pub async fn has_changed(&self, setup: &Setup<'_>, name: &str, hash: &str) -> bool {
        let Ok(Entry { source, .. }) = self.entry(setup, name).await else { return true };
        if let Source::BuiltIn(_) = source {
            return setup.shell.definition(name).is_none_or(|now| now != hash);
        }
        if let Source::Server(server) = &source
            && !self.named_server(setup, server.as_str()).is_ok_and(|(.., it)| it.is_connected())
        {
            return false;
        }
        match self.foreign(setup, name, &source).await {
            Ok(now) => now.is_none_or(|now| now.hash() != hash),
            Err(error) => matches!(error, ToolError::NotFound(_)),
        }
    }

    fn named_server<'a>(
        &self,
        setup: &Setup<'a>,
        name: &str,
    ) -> Result<(&'a ServerName, &'a ServerSpec, Arc<Server>), ToolError> {
        let found = setup.servers.iter().find(|(known, _)| known.as_str() == name);
        let (name, spec) = found.ok_or_else(|| {
            ToolError::NotFound(format!(
                "there is no MCP server {}. To see them, run: hexis tools status",
                text::quote(name)
            ))
        })?;
        Ok((name, spec, self.server(setup, name, spec)?))
    }

    fn server(
        &self,
        setup: &Setup,
        name: &ServerName,
        spec: &ServerSpec,
    ) -> Result<Arc<Server>, ToolError> {
        Ok(self.servers.get(name.as_str(), launch(name, spec, setup.secrets)?))
    }
}

/// Of two tools with one name, the first is the one that is called.
fn describe(
    setup: &Setup,
    server: &ServerName,
    spec: &ServerSpec,
    tools: &[Definition],
) -> Vec<ToolInfo> {
    let (prefix, mut names) = (tool_prefix(server), std::collections::HashSet::new());
    let named = tools.iter().map(|tool| (tool.name_under(&prefix), tool));
    let distinct = named.filter(|(name, _)| names.insert(name.clone()));
    distinct
        .map(|(name, tool)| Entry::of_server(&name, server, spec).describe_as(tool, setup))
        .collect()
}
