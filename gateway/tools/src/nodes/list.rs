//! `node_list`.

use hexis_mcp::Definition;
use hexis_protocol::Capability;
use hexis_protocol::capability::Rule;
use hexis_protocol::message::AliasOffer;
use hexis_store::Node;
use hexis_text as text;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::{Nodes, mcp};
use crate::tool::{Group, Tool};
use crate::{Output, ToolContext, ToolError};

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct NodeList {
    /// Only this node.
    node: Option<String>,
    /// With a node, list the tools of this one of its mcp_servers.
    server: Option<String>,
    /// With a server, show only this tool.
    tool: Option<String>,
}

impl Tool for NodeList {
    type Needs = Nodes;

    const NAME: &str = "node_list";
    const DESCRIPTION: &str =
        "List the user's machines, and the aliases and MCP servers that each one offers.";
    const GROUP: &Group = &super::GROUP;
    const COST: u32 = 0;
    const READ_ONLY: bool = true;

    async fn run(self, nodes: Self::Needs, context: &ToolContext<'_>) -> Result<Output, ToolError> {
        let mesh = &nodes.mesh;
        if let Some(server) = self.server.as_ref().filter(|server| !server.is_empty()) {
            let node =
                mesh.store().find_node(self.node.as_ref().ok_or("server needs a node")?).await?;
            let tool = self.tool.as_deref().filter(|tool| !tool.is_empty());
            return Ok(context
                .cancellable(list_tools(&nodes, context, &node, server, tool))
                .await??
                .into());
        }
        let found = match &self.node {
            Some(node) => vec![mesh.store().find_node(node).await?],
            None => mesh.store().nodes().await?,
        };
        if found.is_empty() {
            return Ok("No node is paired. The user can run: hexis node invite".to_owned().into());
        }
        let line = |node: &Node| describe(node, mesh.is_online(node.id)).to_string();
        Ok(found.iter().map(line).collect::<Vec<_>>().join("\n").into())
    }
}

async fn list_tools(
    nodes: &Nodes,
    context: &ToolContext<'_>,
    node: &Node,
    server: &str,
    tool: Option<&str>,
) -> Result<String, ToolError> {
    let (setup, capability) = (&context.setup, mcp::server_capability(server)?);
    let tools = match tool {
        Some(tool) => vec![nodes.tool_on(setup, node, &capability, tool).await?],
        None => nodes.tools_on(setup, node, &capability).await?,
    };
    let whole = |it: &Definition| json!({"tool": it.name, "description": it.description, "arguments": it.schema});
    let whole = tools.iter().map(|tool| whole(tool).to_string()).collect::<Vec<_>>().join("\n");
    Ok(match tools.len() {
        0 => "It offers no tools.".to_owned(),
        2.. if whole.len() > context.limit() => {
            format!("Ask about one tool at a time: {}", text::join(tools.iter().map(|it| &it.name)))
        }
        _ => whole,
    })
}

fn describe(node: &Node, online: bool) -> Value {
    let mut actions = &node.approved & &node.offer.capabilities;
    let servers: Vec<_> = actions.iter().filter_map(Capability::mcp_server).collect();
    actions.retain(|action| action.mcp_server().is_none());
    let runs = actions.iter().any(|action| action.rule() == Some(Rule::Aliases));
    let state = match (online, node.offer.paused) {
        (false, _) => "offline",
        (true, true) => "paused",
        (true, false) => "online",
    };
    let aliases: Vec<_> = node.offer.aliases.iter().filter(|_| runs).map(describe_alias).collect();
    let mut shown =
        json!({"node": node.name, "state": state, "actions": actions, "aliases": aliases});
    if !servers.is_empty() {
        shown["mcp_servers"] = json!(servers);
    }
    if !node.tags.is_empty() {
        shown["tags"] = json!(node.tags);
    }
    shown
}

fn describe_alias(alias: &AliasOffer) -> Value {
    let mut shown = json!({"command": alias.name, "argv": alias.argv});
    if let Some(description) = &alias.description {
        shown["description"] = json!(description);
    }
    if !alias.slots.is_empty() {
        shown["slots"] = json!(alias.slots);
    }
    if let Some(limit) = alias.timeout_ms {
        shown["timeout_seconds"] = json!(limit.div_ceil(1000));
    }
    if alias.allow_args {
        shown["takes_any_args"] = json!(true);
    }
    shown
}
