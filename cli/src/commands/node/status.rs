//! `node status`.

use std::collections::BTreeMap;
use std::path::PathBuf;

use hexis_contract::api::{ListNodes, ListPairings};
use hexis_contract::{Alias, Node, Pairing};
use hexis_daemon::{Gateway, LinkState, LivePolicy, Pause, Report};
use hexis_protocol::message::SlotOffer;
use hexis_protocol::{
    Capabilities, Capability, Carrier, NodeId, NodeName, PairingCode, RuleOptions, ShareName,
};
use hexis_text as text;
use serde::Serialize;

use super::daemon::describe_pause;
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
    paused_until: Option<jiff::Timestamp>,
    /// The daemon's link, in words.
    link: String,
    /// Null while it has no link.
    carrier: Option<Carrier>,
    /// The codes that wait for an operator.
    codes: Vec<PairingCode>,
    gateway: Option<Gateway>,
    /// Those that are enabled and can be served.
    capabilities: Capabilities,
    /// Those that are enabled and cannot, with the reason.
    unavailable: BTreeMap<Capability, String>,
    /// Those of each capability that has any.
    options: BTreeMap<Capability, RuleOptions>,
    aliases: Vec<Alias>,
    /// The folder of each share.
    shares: BTreeMap<ShareName, String>,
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
        let (offer, pause) = (offer.unwrap_or_default(), home.node.pause());
        let shares = policy.current().map(|it| {
            it.shares().map(|(name, spec)| (name.clone(), spec.folder.clone())).collect()
        });
        let report = home.node.daemon().holder()?;
        let link = report.as_ref().map(|report| &report.link);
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
            paused: pause.is_some(),
            paused_until: pause.and_then(|pause| pause.until),
            carrier: report.as_ref().and_then(|report| report.carrier),
            link: report
                .as_ref()
                .map_or("not running. Start it with: hexis node run".into(), describe_link),
            codes: waiting.iter().map(|pending| pending.code.clone()).collect(),
            gateway: home.node.gateway()?,
            aliases: Alias::all_in(&offer),
            shares: shares.unwrap_or_default(),
            capabilities: offer.capabilities,
            options: offer.options.capabilities,
            unavailable: policy
                .obstacles()
                .into_iter()
                .flatten()
                .map(|(name, why)| (name, why.to_string()))
                .collect(),
            policy: home.node.policy().path(),
            problem,
        })
    }

    fn print(&self) -> Result {
        say!("This machine: {}", self.name);
        let mut table = Table::indented();
        table.row([&"Fingerprint", &self.node_id]).row([&"Daemon", &self.link]);
        if self.paused {
            table.row([&"Paused", &describe_pause(Pause { until: self.paused_until })]);
        }
        let addresses = self.gateway.iter().flat_map(|gateway| &gateway.addresses);
        table.row([&"Gateway", &list(addresses)]).row([&"Policy", &self.policy.display()]);
        if let Some(problem) = &self.problem {
            return table.row([&"Problem", &problem.replace('\n', ". ")]).print();
        }
        table.row([&"Capabilities", &describe_capabilities(&self.capabilities, &self.options)]);
        for (index, (name, folder)) in self.shares.iter().enumerate() {
            table.row([&if index == 0 { "Shares" } else { "" }, &format!("{name} → {folder}")]);
        }
        for (capability, obstacle) in &self.unavailable {
            table.row([&"Unavailable", &format!("{capability}: {obstacle}")]);
        }
        add_aliases(&mut table, &self.aliases);
        table.print()
    }
}

pub fn describe_link(Report { link, carrier, .. }: &Report) -> String {
    let over = over(*carrier);
    match link {
        LinkState::Connecting(None) => "connecting".to_owned(),
        LinkState::Connecting(Some(why)) => format!("offline: {why}"),
        LinkState::Pending(pending) => format!("waiting for approval of the code {}", pending.code),
        LinkState::Online(welcome) if welcome.pending.is_empty() => {
            format!("online as {}{over}", welcome.name)
        }
        LinkState::Online(welcome) => {
            let codes = list(welcome.pending.iter().map(|pending| &pending.code));
            format!("online as {}{over}, and waiting for approval of {codes}", welcome.name)
        }
    }
}

fn over(carrier: Option<Carrier>) -> String {
    carrier.map(|carrier| format!(" over {carrier}")).unwrap_or_default()
}

fn print_node(node: &Node) -> Result {
    let state = match (node.online, node.paused) {
        (true, false) => format!("online from {}{}", node.address, over(node.carrier)),
        (true, true) => format!("paused by its owner, at {}", node.address),
        (false, _) => format!("offline, last seen {}", relative(node.last_seen_at)),
    };
    let mut table = Table::indented();
    table
        .row([&"State", &state])
        .row([&"System", &format!("{}, Hexis {}", node.system, node.version)])
        .row([&"Capabilities", &describe_capabilities(&node.capabilities, &node.options)]);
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
    let slot = |slot: &SlotOffer| match alias.options.defaults.get(&slot.name) {
        Some(usual) => format!(" [{}={}:{}, or else {usual}]", slot.name, slot.kind, slot.spec),
        None => format!(" <{}={}:{}>", slot.name, slot.kind, slot.spec),
    };
    let slots: String = alias.slots.iter().map(slot).collect();
    let free = if alias.allow_args { " [ARGS…]" } else { "" };
    let limit =
        alias.timeout_seconds.and_then(|it| jiff::SignedDuration::try_from_secs_f64(it).ok());
    let limit = describe_options(&alias.options, limit.map(|limit| format!("up to {limit:#}")));
    format!("{}{}{free} → {}{limit}", alias.name, text::escape(&slots), text::argv(&alias.argv))
}

fn describe_capabilities(
    all: &Capabilities,
    options: &BTreeMap<Capability, RuleOptions>,
) -> String {
    let options = |name| options.get(name).map(|it| describe_options(it, None)).unwrap_or_default();
    list(all.iter().map(|name| format!("{name}{}", options(name))))
}

/// In brackets after a space, and after `first`. Empty if there is nothing to say.
pub fn describe_options(options: &RuleOptions, first: Option<String>) -> String {
    let RuleOptions { stdin, launch, follow, write, confirm, at_most, image, until, defaults: _ } =
        options;
    let flags = [
        (stdin, "takes input"),
        (launch, "is left running"),
        (follow, "runs while its caller stays"),
        (write, "writable"),
        (confirm, "waits for the owner"),
    ];
    let words = first
        .into_iter()
        .chain(flags.into_iter().filter(|(is_set, _)| **is_set).map(|(_, words)| words.to_owned()))
        .chain(image.iter().map(|kind| format!("gives a {kind} image")))
        .chain(at_most.iter().map(|rate| format!("at most {rate}")))
        .chain(
            until
                .iter()
                .filter_map(|until| Some(format!("ends {}", relative(until.parse().ok()?)))),
        );
    Some(text::join(words))
        .filter(|words| !words.is_empty())
        .map(|words| format!(" ({words})"))
        .unwrap_or_default()
}
