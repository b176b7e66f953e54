//! `node invite`, `node rename`, `node tag` and `node revoke`.

use hexis_contract::api::{InviteNode, RenameNode, RevokeNode, ShowNode, ShowStatus, TagNode};
use hexis_contract::{Invite, NewInvite, Node, Rename, Retag, Revoke};
use hexis_protocol::{Capability, NodeName, Note, Tag};

use crate::client::Client;
use crate::commands::gateway;
use crate::home::Home;
use crate::json::Format;
use crate::table::{list, relative};
use crate::terminal::Yes;
use crate::{Result, values};

#[derive(clap::Args)]
pub struct Invitation {
    /// What the node is approved for. Its owner must still enable it there [default: system.run]
    #[arg(long = "capability", value_name = "CAPABILITY", num_args = 1.., value_delimiter = ',')]
    capabilities: Vec<Capability>,
    /// How long the invite lasts, such as 10m [default: 1h]
    #[arg(long, value_name = "TIME", value_parser = values::seconds)]
    expires: Option<f64>,
    #[command(flatten)]
    format: Format,
}

#[derive(clap::Args)]
pub struct Revocation {
    /// Its name, or at least 8 characters of its id
    node: String,
    /// Why. The node is shown this
    #[arg(long, value_name = "TEXT")]
    reason: Option<Note>,
    #[command(flatten)]
    yes: Yes,
}

#[derive(clap::Args)]
pub struct Tagging {
    /// Its name, or at least 8 characters of its id
    node: String,
    #[arg(required = true, value_name = "TAG", value_delimiter = ',')]
    tags: Vec<Tag>,
}

impl Tagging {
    pub fn run(self, home: &Home, add: bool) -> Result {
        let mut change = Retag::default();
        let side = if add { &mut change.add } else { &mut change.remove };
        side.extend(self.tags);
        let node: Node = Client::connect(&home.instance)?.call(TagNode(self.node, change))?;
        say!("The tags of {}: {}", node.name, list(&node.tags));
        Ok(())
    }
}

impl Invitation {
    pub fn run(self, home: &Home) -> Result {
        let client = Client::connect(&home.instance)?;
        let capabilities = self.capabilities.into_iter().collect();
        let invite: Invite =
            client.call(InviteNode(NewInvite { capabilities, expires_seconds: self.expires }))?;
        self.format.print(&invite, |invite| {
            say!("{}", invite.url);
            tell!(
                "It pairs one node for {}, and expires {}. On that machine, run:\n  \
                 hexis node init --name NAME\n  hexis node run --gateway 'URL'",
                list(&invite.capabilities),
                relative(invite.expires_at)
            );
            Ok(())
        })?;
        gateway::warn_if_closed(&client.call(ShowStatus())?)
    }
}

impl Revocation {
    pub fn run(self, home: &Home) -> Result {
        let (person, client) = (self.yes.person()?, Client::connect(&home.instance)?);
        let Node { name, node_id, .. } = client.call(ShowNode(self.node))?;
        if let Some(person) = person {
            person.confirm(&format!("Revoke {name} ({}) for good?", node_id.short()))?;
        }
        client.call(RevokeNode(node_id.to_string(), Revoke { reason: self.reason }))?;
        say!("Revoked {name} ({}).", node_id.short());
        Ok(())
    }
}

pub fn rename(home: &Home, node: &str, name: NodeName) -> Result {
    let renamed: Node =
        Client::connect(&home.instance)?.call(RenameNode(node.to_owned(), Rename { name }))?;
    say!("The node {} is now called {}.", renamed.node_id.short(), renamed.name);
    Ok(())
}
