//! `node status`.

use std::collections::BTreeMap;
use std::path::PathBuf;

use hexis_contract::api::{ListNodes, ListPairings};
use hexis_contract::{Alias, Node, Pairing};
use hexis_daemon::{Gateway, LinkState, LivePolicy};
use hexis_protocol::{Capabilities, Capability, NodeId, NodeName, PairingCode};
use hexis_text as text;
use serde::Serialize;

use super::pairing;
use crate::Result;
use crate::client::{Client, ClientError};
use crate::home::Home;
use crate::json::Format;
use crate::table::{Table, list, relative};

#[derive(clap::Args)]
pub struct Status {
    /// Show only this machine, and do not ask the gateway
    #[arg(long)]
    local_only: bool,
    #[command(flatten)]
    format: Format,
}

#[derive(Default, Serialize)]
struct Overview {
    local: Option<Local>,
    /// Whether a gateway on this machine was asked for `nodes` and `pending`.
    gateway_asked: bool,
    nodes: Vec<Node>,
    pending: Vec<Pairing>,
}

#[derive(Serialize)]
struct Local {
    node_id: NodeId,
    name: NodeName,
    running: bool,
    online: bool,
    paused: bool,
    /// The daemon's link, in words.
    link: String,
    /// The codes that wait for an operator.
    codes: Vec<PairingCode>,
    gateway: Option<Gateway>,
    /// Those that are enabled and can be served.
    capabilities: Capabilities,
    /// Those that are enabled and cannot, with the reason.
    unavailable: BTreeMap<Capability, String>,
    aliases: Vec<Alias>,
    policy: PathBuf,
    /// Why the policy cannot be used, while it cannot.
    problem: Option<String>,
}

impl Status {
    pub fn run(self, home: &Home) -> Result {
        let local = home.node.is_initialised().then(|| Local::read(home)).transpose()?;
        let mut overview = Overview { local, ..Overview::default() };
        match (!self.local_only).then(|| Client::connect(&home.instance)) {
            Some(Err(away @ ClientError::NotRunning)) if home.instance.folder().exists() => {
                tell!("Nodes are not listed, since {away}");
            }
            None | Some(Err(ClientError::NotRunning)) => {}
            Some(client) => {
                let client = client?;
                overview.gateway_asked = true;
                (overview.nodes, overview.pending) =
                    (client.all(ListNodes::default())?, client.all(ListPairings::default())?);
            }
        }
        self.format.print(&overview, Overview::print)
    }
}

impl Overview {
    fn print(&self) -> Result {
        match &self.local {
            Some(local) => local.print()?,
            None if self.gateway_asked => {}
            None => say!("This machine is not a node yet. Run: hexis node init --name NAME"),
        }
        if !self.gateway_asked {
            return Ok(());
        }
        let gap = if self.local.is_some() { "\n" } else { "" };
        if self.nodes.is_empty() {
            say!("{gap}The gateway has no nodes. To add one, run: hexis node invite");
        }
        for (index, node) in self.nodes.iter().enumerate() {
            say!("{}{} ({})", if index == 0 { gap } else { "\n" }, node.name, node.node_id.short());
            print_node(node)?;
        }
        if !self.pending.is_empty() {
            say!();
            pairing::print(&self.pending)?;
        }
        Ok(())
    }
}

impl Local {
    fn read(home: &Home) -> Result<Self> {
        let identity = home.node.identity()?;
        let policy = LivePolicy::new(&home.node, &identity.key);
        let offer = policy.offer();
        let problem = offer.as_ref().err().map(ToString::to_string);
        let offer = offer.unwrap_or_default();
        let link = home.node.daemon().holder()?.map(|report| report.link);
        let waiting = match &link {
            Some(LinkState::Pending(pending)) => std::slice::from_ref(pending),
            Some(LinkState::Online(welcome)) => &welcome.pending,
            _ => &[],
        };
        Ok(Self {
            node_id: identity.id(),
            name: identity.name,
            running: link.is_some(),
            online: matches!(link, Some(LinkState::Online(_))),
            paused: home.node.is_paused(),
            link: link
                .as_ref()
                .map_or("not running. Start it with: hexis node run".into(), describe_link),
            codes: waiting.iter().map(|pending| pending.code.clone()).collect(),
            gateway: home.node.gateway()?,
            capabilities: offer.capabilities,
            unavailable: policy
                .obstacles()
                .into_iter()
                .flatten()
                .map(|(name, why)| (name, why.to_string()))
                .collect(),
            aliases: offer.aliases.into_iter().map(Alias::from).collect(),
            policy: home.node.policy().path(),
            problem,
        })
    }

    fn print(&self) -> Result {
        say!("This machine: {}", self.name);
        let mut table = Table::indented();
        table.row([&"Fingerprint", &self.node_id]).row([&"Daemon", &self.link]);
        if self.paused {
            table.row([&"Paused", &"nothing runs until: hexis node resume"]);
        }
        let addresses = self.gateway.iter().flat_map(|gateway| &gateway.addresses);
        table.row([&"Gateway", &list(addresses)]).row([&"Policy", &self.policy.display()]);
        if let Some(problem) = &self.problem {
            return table.row([&"Problem", &problem.replace('\n', ". ")]).print();
        }
        table.row([&"Capabilities", &list(&self.capabilities)]);
        for (capability, obstacle) in &self.unavailable {
            table.row([&"Unavailable", &format!("{capability}: {obstacle}")]);
        }
        add_aliases(&mut table, &self.aliases);
        table.print()
    }
}

pub fn describe_link(link: &LinkState) -> String {
    match link {
        LinkState::Connecting(None) => "connecting".to_owned(),
        LinkState::Connecting(Some(why)) => format!("offline: {why}"),
        LinkState::Pending(pending) => format!("waiting for approval of the code {}", pending.code),
        LinkState::Online(welcome) if welcome.pending.is_empty() => {
            format!("online as {}", welcome.name)
        }
        LinkState::Online(welcome) => {
            let codes = list(welcome.pending.iter().map(|pending| &pending.code));
            format!("online as {}, and waiting for approval of {codes}", welcome.name)
        }
    }
}

fn print_node(node: &Node) -> Result {
    let state = match (node.online, node.paused) {
        (true, false) => format!("online from {}", node.address),
        (true, true) => format!("paused by its owner, at {}", node.address),
        (false, _) => format!("offline, last seen {}", relative(node.last_seen_at)),
    };
    let mut table = Table::indented();
    table
        .row([&"State", &state])
        .row([&"System", &format!("{}, Hexis {}", node.system, node.version)])
        .row([&"Capabilities", &list(&node.capabilities)]);
    if !node.tags.is_empty() {
        table.row([&"Tags", &list(&node.tags)]);
    }
    match &node.problem {
        Some(problem) => drop(table.row([&"Problem", problem])),
        None => add_aliases(&mut table, &node.aliases),
    }
    table.print()
}

fn add_aliases(table: &mut Table<2>, aliases: &[Alias]) {
    if aliases.is_empty() {
        table.row([&"Aliases", &"none. On the node, run: hexis node allow ALIAS -- PROGRAM"]);
    }
    for (index, alias) in aliases.iter().enumerate() {
        let about =
            alias.description.as_ref().map(|about| format!("  # {about}")).unwrap_or_default();
        table.row([
            &if index == 0 { "Aliases" } else { "" },
            &format!("{}{about}", describe_alias(alias)),
        ]);
    }
}

/// An alias as it is called, and the argv that it stands for.
pub fn describe_alias(alias: &Alias) -> String {
    let slots: String = alias
        .slots
        .iter()
        .map(|slot| format!(" <{}={}:{}>", slot.name, slot.kind, slot.spec))
        .collect();
    let free = if alias.allow_args { " [ARGS…]" } else { "" };
    let limit =
        alias.timeout_seconds.and_then(|it| jiff::SignedDuration::try_from_secs_f64(it).ok());
    let limit = limit.map(|limit| format!("  (up to {limit:#})")).unwrap_or_default();
    format!("{}{}{free} → {}{limit}", alias.name, text::escape(&slots), text::argv(&alias.argv))
}
