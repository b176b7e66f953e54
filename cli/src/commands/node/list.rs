//! `node list`.

use hexis_contract::api::ListNodes;
use hexis_contract::{Node, NodeQuery};
use hexis_protocol::Tag;

use crate::Result;
use crate::client::Client;
use crate::home::Home;
use crate::json::Format;
use crate::table::{Table, clip, relative};

const ALIASES_WIDTH: usize = 60;

#[derive(clap::Args)]
pub struct List {
    /// Only the nodes that have this tag. With several, those that have them all
    #[arg(long = "tag", value_name = "TAG", value_delimiter = ',')]
    tags: Vec<Tag>,
    #[command(flatten)]
    format: Format,
}

impl List {
    pub fn run(self, home: &Home) -> Result {
        let mut nodes = Client::connect(&home.instance)?.all(ListNodes(NodeQuery::default()))?;
        nodes.retain(|node| self.tags.iter().all(|tag| node.tags.contains(tag)));
        self.format.print(&nodes, |nodes| {
            if nodes.is_empty() {
                tell!("There are no such nodes. To add one, run: hexis node invite");
                return Ok(());
            }
            let mut table = Table::headed(["NAME", "ID", "STATE", "TAGS", "SHARES", "ALIASES"]);
            for node in nodes {
                let shares =
                    hexis_text::join(node.capabilities.iter().filter_map(|it| it.share_name()));
                let aliases =
                    clip(hexis_text::join(node.aliases.iter().map(|it| &it.name)), ALIASES_WIDTH);
                table.row([
                    &node.name,
                    &node.node_id.short(),
                    &state(node),
                    &hexis_text::join(&node.tags),
                    &shares,
                    &aliases,
                ]);
            }
            table.print()
        })
    }
}

fn state(node: &Node) -> String {
    match node {
        Node { online: false, .. } => format!("offline, seen {}", relative(node.last_seen_at)),
        Node { problem: Some(_), .. } => "broken policy".to_owned(),
        Node { paused: true, .. } => "paused".to_owned(),
        _ => "online".to_owned(),
    }
}
