//! `node_mcp`: the tools of the MCP servers that nodes offer.

use std::collections::HashMap;
use std::sync::Mutex;

use hexis_contract::Binding;
use hexis_mcp::{Arguments, Definition, Listing, ToolResult};
use hexis_protocol::limits::{MAX_FRAME, MAX_WORD};
use hexis_protocol::{Call, Capability, NodeId, ServerName, capability};
use hexis_store::Node;
use hexis_text as text;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;

use super::Nodes;
use super::job::{self, NodeJob};
use crate::tool::{Group, Tool};
use crate::{GrantScope, Output, Setup, ToolContext, ToolError, lock};

const GROUP: Group = Group {
    name: "node_mcp",
    opened_for: Some("Call the tools of the mcp_servers that node_list shows."),
};
const MAX_SEEN: usize = 10_000;

/// The hash that each tool had when it was last listed. A node calls a tool only if that still holds.
#[derive(Default)]
pub(super) struct SeenTools(Mutex<HashMap<(NodeId, Capability, String), String>>);

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct NodeMcp {
    node: String,
    /// One of the node's mcp_servers.
    server: String,
    tool: String,
    /// As node_list shows them, when it is given the node and the server.
    arguments: Option<Arguments>,
    #[serde(skip)]
    job: NodeJob,
    #[serde(skip)]
    bound: Option<(NodeId, Capability, String)>,
}

impl Tool for NodeMcp {
    type Needs = Nodes;

    const NAME: &str = "node_mcp";
    const DESCRIPTION: &str = "Call a tool of an MCP server on one of the user's machines.";
    const GROUP: &Group = &GROUP;
    const COST: u32 = 3;
    const NEEDS_APPROVAL: bool = true;
    const GRANT: GrantScope = GrantScope::Node(&[&capability::MCP]);

    async fn bind(
        &mut self,
        nodes: Self::Needs,
        context: &ToolContext<'_>,
    ) -> Result<Vec<Binding>, ToolError> {
        let capability = server_capability(&self.server)?;
        let node = nodes.mesh.store().find_node(&self.node).await?;
        let hash = match nodes.seen_hash(node.id, &capability, &self.tool) {
            Some(hash) => hash,
            None => {
                context
                    .cancellable(nodes.tool_on(&context.setup, &node, &capability, &self.tool))
                    .await??
                    .hash
            }
        };
        self.bound = Some((node.id, capability.clone(), hash.clone()));
        let args = vec![Value::from(self.arguments.take().unwrap_or_default()).to_string(), hash];
        let call = Call { capability, command: self.tool.clone(), args };
        Ok(vec![self.job.bind(&nodes, context, &node.id.to_string(), call).await?])
    }

    fn definition(&self) -> Option<String> {
        self.bound.as_ref().map(|(.., hash)| hash.clone())
    }

    async fn run(self, nodes: Self::Needs, context: &ToolContext<'_>) -> Result<Output, ToolError> {
        let (node, capability, _) = self.bound.ok_or("the call was never bound")?;
        // The cause may be that the tool has changed.
        let forget =
            |_: &ToolError| drop(lock(&nodes.seen_tools.0).remove(&(node, capability, self.tool)));
        let answer = self.job.run_for_answer(&nodes, context).await.inspect_err(forget)?;
        Output::of(serde_json::from_slice::<ToolResult>(&answer)?.into())
    }
}

impl Nodes {
    /// The hash that a tool had when it was last listed.
    pub fn seen_hash(&self, node: NodeId, capability: &Capability, tool: &str) -> Option<String> {
        lock(&self.seen_tools.0).get(&(node, capability.clone(), tool.to_owned())).cloned()
    }

    /// Asks the node, in a job.
    pub(super) async fn tools_on(
        &self,
        setup: &Setup<'_>,
        node: &Node,
        capability: &Capability,
    ) -> Result<Vec<Definition>, ToolError> {
        let call = Call {
            capability: capability.clone(),
            command: capability::LIST_TOOLS.to_owned(),
            args: Vec::new(),
        };
        let order = job::order(setup, &node.id.to_string(), call);
        let answer = job::answer(&self.mesh, &order, MAX_FRAME, std::future::pending()).await?;
        let Listing { mut tools } = serde_json::from_slice(&answer)?;
        let fits = |word: &str| word.len() <= MAX_WORD && !word.chars().any(text::is_hidden);
        tools.retain(|tool| fits(&tool.name) && fits(&tool.hash));
        tools.truncate(MAX_SEEN);
        let mut seen = lock(&self.seen_tools.0);
        let is_full = seen.len() > MAX_SEEN;
        seen.retain(|(id, other, _), _| !is_full && (*id, other) != (node.id, capability));
        seen.extend(
            tools
                .iter()
                .map(|it| ((node.id, capability.clone(), it.name.clone()), it.hash.clone())),
        );
        Ok(tools)
    }

    pub async fn tool_on(
        &self,
        setup: &Setup<'_>,
        node: &Node,
        capability: &Capability,
        tool: &str,
    ) -> Result<Definition, ToolError> {
        let tools = self.tools_on(setup, node, capability).await?;
        tools.iter().find(|listed| listed.name == tool).cloned().ok_or_else(|| {
            let (tool, known) = (text::quote(tool), text::join(tools.iter().map(|it| &it.name)));
            format!("{capability} on {} offers no tool {tool}. It offers: {known}", node.name)
                .into()
        })
    }
}

pub(super) fn server_capability(server: &str) -> Result<Capability, ToolError> {
    Ok(Capability::mcp(&server.strip_prefix("mcp.").unwrap_or(server).parse::<ServerName>()?))
}
