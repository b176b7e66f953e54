//! `node_list`.

use hexis_protocol::Capability;
use hexis_protocol::message::AliasOffer;
use hexis_store::Node;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::{Failure, Output, Scene, Tool};

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct NodeList {
    /// Only this node.
    node: Option<String>,
}

impl Tool for NodeList {
    const NAME: &str = "node_list";
    const DESCRIPTION: &str = "List the user's machines, and the aliases that each one will run.";
    const COST: u32 = 0;

    async fn run(self, scene: &Scene<'_>) -> Result<Output, Failure> {
        let mesh = &scene.brain.mesh;
        let nodes = match &self.node {
            Some(node) => vec![mesh.store().find_node(node).await?],
            None => mesh.store().nodes().await?,
        };
        if nodes.is_empty() {
            return Ok("No node is paired. The user can run: hexis node invite".to_owned().into());
        }
        let line = |node: &Node| describe(node, mesh.is_online(node.id)).to_string();
        Ok(nodes.iter().map(line).collect::<Vec<_>>().join("\n").into())
    }
}

fn describe(node: &Node, online: bool) -> Value {
    let actions = &node.approved & &node.offer.capabilities;
    let runs = actions.contains(&Capability::system_run());
    let state = match (online, node.offer.paused) {
        (false, _) => "offline",
        (true, true) => "paused",
        (true, false) => "online",
    };
    let aliases: Vec<_> = node.offer.aliases.iter().filter(|_| runs).map(describe_alias).collect();
    let mut shown =
        json!({"node": node.name, "state": state, "actions": actions, "aliases": aliases});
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
    if alias.allow_args {
        shown["takes_any_args"] = json!(true);
    }
    shown
}
