//! `node_mcp`: the tools of the MCP servers that nodes offer.

use std::collections::HashMap;
use std::sync::Mutex;

use hexis_contract::Binding;
use hexis_mcp::{Arguments, Definition, Listing, ToolResult};
use hexis_protocol::limits::{MAX_FRAME, MAX_WORD};
use hexis_protocol::{Call, Capability, NodeId, ServerName};
use hexis_store::Node;
use hexis_text as text;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;

use super::node_job::{self, NodeJob};
use super::{Failure, Output, Scene, Tool};
use crate::config::Config;
use crate::{Brain, lock};

const MAX_SEEN: usize = 10_000;

/// The hash that each tool had when it was last listed. A node calls a tool only if that still holds.
#[derive(Default)]
pub(crate) struct SeenTools(Mutex<HashMap<(NodeId, Capability, String), String>>);

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct NodeMcp {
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
    const NAME: &str = "node_mcp";
    const DESCRIPTION: &str = "Call a tool of an MCP server on one of the user's machines.";
    const COST: u32 = 3;
    const NEEDS_APPROVAL: bool = true;
    const ACTIONS: &[&str] = &[SeenTools::ACTION];

    async fn bind(&mut self, scene: &Scene<'_>) -> Result<Option<Binding>, Failure> {
        let (brain, capability) = (scene.brain, capability(&self.server)?);
        let node = brain.store().find_node(&self.node).await?;
        let hash = match brain.seen_tools.hash(node.id, &capability, &self.tool) {
            Some(hash) => hash,
            None => {
                scene
                    .cancellable(brain.tool_on(scene.config, &node, &capability, &self.tool))
                    .await??
                    .hash
            }
        };
        self.bound = Some((node.id, capability.clone(), hash.clone()));
        let args = vec![Value::from(self.arguments.take().unwrap_or_default()).to_string(), hash];
        let call = Call { capability, command: self.tool.clone(), args };
        self.job.bind(scene, &node.id.to_string(), call).await
    }

    fn definition(&self) -> Option<String> {
        self.bound.as_ref().map(|(.., hash)| hash.clone())
    }

    async fn run(self, scene: &Scene<'_>) -> Result<Output, Failure> {
        let (node, capability, _) = self.bound.ok_or("the call was never bound")?;
        // The cause may be that the tool has changed.
        let forget = |_: &Failure| {
            drop(lock(&scene.brain.seen_tools.0).remove(&(node, capability, self.tool)))
        };
        let answer = self.job.run_for_answer(scene).await.inspect_err(forget)?;
        Output::of(serde_json::from_slice::<ToolResult>(&answer)?.into())
    }
}

impl SeenTools {
    /// Stands for any server's capability.
    pub const ACTION: &str = "mcp.NAME";

    pub fn hash(&self, node: NodeId, capability: &Capability, tool: &str) -> Option<String> {
        lock(&self.0).get(&(node, capability.clone(), tool.to_owned())).cloned()
    }
}

impl Brain {
    /// Asks the node, in a job.
    pub(super) async fn tools_on(
        &self,
        config: &Config,
        node: &Node,
        capability: &Capability,
    ) -> Result<Vec<Definition>, Failure> {
        let call = Call {
            capability: capability.clone(),
            command: Call::LIST_TOOLS.to_owned(),
            args: Vec::new(),
        };
        let order = node_job::order(config, &node.id.to_string(), call);
        let answer =
            node_job::answer(&self.mesh, &order, MAX_FRAME, std::future::pending()).await?;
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

    pub(crate) async fn tool_on(
        &self,
        config: &Config,
        node: &Node,
        capability: &Capability,
        tool: &str,
    ) -> Result<Definition, Failure> {
        let tools = self.tools_on(config, node, capability).await?;
        tools.iter().find(|listed| listed.name == tool).cloned().ok_or_else(|| {
            let (tool, known) = (text::quote(tool), text::join(tools.iter().map(|it| &it.name)));
            format!("{capability} on {} offers no tool {tool}. It offers: {known}", node.name)
                .into()
        })
    }
}

pub(super) fn capability(server: &str) -> Result<Capability, Failure> {
    Ok(Capability::mcp(&server.strip_prefix("mcp.").unwrap_or(server).parse::<ServerName>()?))
}
