//! `hexis approvals`.

use hexis_contract::api::{
    ApproveCall, CreateGrant, DenyCall, ListApprovals, ListGrants, ListNodes, RevokeGrant, ShowNode,
};
use hexis_contract::{
    CallApproval, CallDenial, ErrorCode, Grant, GrantedRule, NewGrant, Node, ToolCall,
    describe_approval,
};
use hexis_policy::gate::Context;
use hexis_protocol::{Alias, Capability, NodeName, Note, Tag};
use hexis_text as text;

use crate::Result;
use crate::client::Client;
use crate::home::Home;
use crate::json::Format;
use crate::table::{Table, list, relative};
use crate::values::{self, Id};

#[derive(clap::Args)]
#[command(args_conflicts_with_subcommands = true)]
pub struct Approvals {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    format: Format,
}

#[derive(clap::Subcommand)]
enum Command {
    /// List the calls that wait
    List(Format),
    /// Let a call run, once and exactly as listed
    Approve {
        #[command(flatten)]
        id: Id,
        #[command(flatten)]
        format: Format,
    },
    /// Turn a call down. The model is told
    Deny {
        #[command(flatten)]
        id: Id,
        /// Why, for the model
        #[arg(long, value_name = "TEXT")]
        note: Option<Note>,
        #[command(flatten)]
        format: Format,
    },
    /// Approve calls ahead of time: one tool, with one host, or with aliases as they stand now
    Grant(Granting),
    /// List the standing grants
    Grants(Format),
    /// End a standing grant
    Revoke(Id),
}

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  hexis approvals grant --node desk --alias disk
  hexis approvals grant --node desk --action screen.capture --expires 1h
  hexis approvals grant --node desk --alias disk --context chat,voice
  hexis approvals grant --tag lab --alias disk,load,updates --context heartbeat
  hexis approvals grant speak --node desk
  hexis approvals grant node_mcp --node desk --action mcp.notes --command search
  hexis approvals grant node_copy --node nas --action share.archive --command write
  hexis approvals grant screen_input --node desk --expires 10m
  hexis approvals grant web_fetch --host en.wikipedia.org
  hexis approvals grant telegram_send --to 5550123 --context heartbeat
  hexis approvals grant mcp_fs_read_text_file
  hexis approvals grant shell --expires 10m")]
struct Granting {
    #[arg(default_value = "node_invoke")]
    tool: String,
    /// Its name, or at least 8 characters of its id. For several, use commas or repeat it
    #[arg(long = "node", value_name = "NODE")]
    nodes: Vec<String>,
    /// The nodes that have this tag now. One that gets it later is not covered
    #[arg(long, conflicts_with = "nodes")]
    tag: Option<Tag>,
    /// One or several, with any arguments that their rules take. For node_mcp, the server's tool. For a
    /// share: list, read, read-tree, write or overwrite
    #[arg(long = "alias", visible_alias = "command", value_name = "ALIAS", value_delimiter = ',')]
    aliases: Vec<Alias>,
    /// screen.capture, in place of an alias. For node_mcp, mcp.SERVER. For a share, share.NAME
    #[arg(long)]
    action: Option<Capability>,
    /// For a tool that reaches the web, the one host that it may send anything to
    #[arg(long)]
    host: Option<String>,
    /// The id of the one chat, or the mail addresses with commas between them, that it may send anything to
    #[arg(
        long,
        value_name = "CHAT|ADDRESSES",
        conflicts_with = "host",
        allow_hyphen_values = true
    )]
    to: Option<String>,
    /// Where it holds: chat, voice, channel, heartbeat or mcp [default: chat]
    #[arg(long = "context", value_name = "CONTEXT", value_delimiter = ',')]
    contexts: Vec<Context>,
    /// How long it lasts, such as 2h [default: 30d]
    #[arg(long, value_name = "TIME", value_parser = values::seconds)]
    expires: Option<f64>,
    #[command(flatten)]
    format: Format,
}

impl Approvals {
    pub fn run(self, home: &Home) -> Result {
        let client = Client::connect(&home.instance)?;
        let decided = |call: &ToolCall| {
            say!("{}\nIt is {}.", describe_approval(call), call.decision);
            Ok(())
        };
        match self.command.unwrap_or(Command::List(self.format)) {
            Command::List(format) => {
                format.print(&client.all(ListApprovals::default())?, |calls| waiting(calls))
            }
            Command::Approve { id, format } => format
                .print(&client.call(ApproveCall(id.id, CallApproval { always: false }))?, decided),
            Command::Deny { id, note, format } => {
                format.print(&client.call(DenyCall(id.id, CallDenial { note }))?, decided)
            }
            Command::Grant(granting) => granting.run(&client),
            Command::Grants(format) => {
                format.print(&client.all(ListGrants::default())?, |all| grants(all))
            }
            Command::Revoke(Id { id }) => {
                client.call(RevokeGrant(id))?;
                say!("Revoked the grant.");
                Ok(())
            }
        }
    }
}

impl Granting {
    fn run(self, client: &Client) -> Result {
        let Self { tool, nodes, tag, aliases, action, host, to, contexts, expires, format } = self;
        // A node's own name may have a comma in it.
        let split = |typed: String| match typed.contains(',')
            && client.call(ShowNode(typed.clone())).is_err()
        {
            true => typed.split(',').map(str::to_owned).collect(),
            false => vec![typed],
        };
        let (mut nodes, mut further): (Vec<_>, _) =
            (nodes.into_iter().flat_map(split).collect(), aliases.clone());
        let asked = NewGrant {
            tool,
            // An earlier gateway knows only these two.
            node: nodes.pop(),
            alias: further.pop(),
            nodes,
            aliases: further,
            tag,
            action,
            host,
            to,
            contexts: contexts.into_iter().collect(),
            expires_seconds: expires,
        };
        let made = client.patient().call(CreateGrant(asked)).map_err(|error| {
            error.advise(ErrorCode::Invalid, "For the flags, see: hexis approvals grant --help")
        })?;
        format.print(&made, |made| grants(std::slice::from_ref(made)))?;
        let Some(tag) = &made.tag else { return Ok(()) };
        let mut tagged: Vec<Node> = client.all(ListNodes::default())?;
        tagged.retain(|node| node.tags.contains(tag));
        for alias in &aliases {
            let lacks = |node: &&Node| {
                !made
                    .covers
                    .iter()
                    .any(|it| it.node_id == node.node_id && it.command == alias.as_str())
            };
            let lacking = text::join(tagged.iter().filter(lacks).map(|node| &node.name));
            if !lacking.is_empty() {
                tell!("warning: {alias} is not offered, and so not granted, on: {lacking}");
            }
        }
        Ok(())
    }
}

fn waiting(calls: &[ToolCall]) -> Result {
    for call in calls {
        let expiry = call.expires_at.map(relative).unwrap_or_default();
        say!("{}  expires {expiry}\n{}\n", call.id, describe_approval(call));
    }
    match calls {
        [] => tell!("No call is waiting. To see the earlier ones, run: hexis tools log"),
        _ => tell!("To decide, run: hexis approvals approve|deny ID"),
    }
    Ok(())
}

fn grants(grants: &[Grant]) -> Result {
    if grants.is_empty() {
        tell!(
            "There are no grants. To make one, run: hexis approvals grant --node NODE --alias ALIAS"
        );
        return Ok(());
    }
    let mut table = Table::headed(["ID", "TOOL", "NODE", "CONTEXTS", "EXPIRES", "COVERS"]);
    for grant in grants {
        let (contexts, expiry) = (list(&grant.contexts), relative(grant.expires_at));
        let (node, covers) = match (&grant.covers[..], &grant.tag) {
            ([] | [_], None) => (name(&grant.node), describe(grant)),
            (rules, tag) => {
                let outdated = rules.iter().filter(|rule| rule.outdated).count();
                let outdated = if outdated > 0 {
                    format!(", of which {outdated} outdated")
                } else {
                    String::new()
                };
                let tag = tag.as_ref().map(|tag| format!("tag {tag}")).unwrap_or_default();
                (tag, format!("these rules: {}{outdated}", rules.len()))
            }
        };
        table.row([&grant.id, &grant.tool, &node, &contexts, &expiry, &covers]);
        if grant.covers.len() > 1 || grant.tag.is_some() {
            for GrantedRule { node, command, argv, outdated, .. } in &grant.covers {
                let covers = describe_rule(command, argv.as_deref(), *outdated);
                table.row([&"", &"", &name(node), &"", &"", &covers]);
            }
        }
    }
    table.print()
}

fn name(node: &Option<NodeName>) -> String {
    node.as_ref().map(ToString::to_string).unwrap_or_default()
}

fn describe(grant: &Grant) -> String {
    match (&grant.command, &grant.destination) {
        (Some(command), _) => describe_rule(command, grant.argv.as_deref(), grant.outdated),
        (None, _) if grant.outdated => "nothing: the tool has changed or gone".to_owned(),
        (None, Some(destination)) => format!("anything to {destination}"),
        (None, None) => "any arguments".to_owned(),
    }
}

fn describe_rule(command: &str, argv: Option<&[String]>, outdated: bool) -> String {
    match argv {
        _ if outdated => format!("nothing: {command} has changed or gone"),
        Some(argv) => format!("{command} → {}", text::argv(argv)),
        None => command.to_owned(),
    }
}
