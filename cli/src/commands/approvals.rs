//! `hexis approvals`.

use hexis_contract::api::{
    ApproveCall, CreateGrant, DenyCall, ListApprovals, ListGrants, RevokeGrant,
};
use hexis_contract::{CallApproval, CallDenial, ErrorCode, Grant, NewGrant, ToolCall};
use hexis_policy::gate::Context;
use hexis_protocol::{Alias, Capability, Note};
use hexis_text as text;

use crate::Result;
use crate::client::Client;
use crate::home::Home;
use crate::json::Format;
use crate::table::{Table, list, relative};
use crate::values::{self, Id};
use crate::watch::describe_approval;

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
    /// Approve calls ahead of time: one tool, with one host or one alias as it stands now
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
  hexis approvals grant speak --node desk
  hexis approvals grant node_mcp --node desk --action mcp.notes --command search
  hexis approvals grant web_fetch --host en.wikipedia.org
  hexis approvals grant mcp_fs_read_text_file
  hexis approvals grant shell --expires 10m")]
struct Granting {
    #[arg(default_value = "node_invoke")]
    tool: String,
    /// Its name, or at least 8 characters of its id
    #[arg(long)]
    node: Option<String>,
    /// With any arguments that its rule takes. For node_mcp, the server's tool
    #[arg(long, visible_alias = "command")]
    alias: Option<Alias>,
    /// screen.capture, in place of an alias. For node_mcp, mcp.SERVER
    #[arg(long)]
    action: Option<Capability>,
    /// For web_fetch, the one host that it may send anything to
    #[arg(long)]
    host: Option<String>,
    /// Where it holds: chat, voice, heartbeat or mcp [default: chat]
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
            Command::Grant(Granting {
                tool,
                node,
                alias,
                action,
                host,
                contexts,
                expires,
                format,
            }) => {
                let contexts = contexts.into_iter().collect();
                let asked = NewGrant {
                    tool,
                    node,
                    action,
                    alias,
                    host,
                    contexts,
                    expires_seconds: expires,
                };
                format.print(
                    &client.patient().call(CreateGrant(asked)).map_err(|error| {
                        error.advise(
                            ErrorCode::Invalid,
                            "For the flags, see: hexis approvals grant --help",
                        )
                    })?,
                    |made| grants(std::slice::from_ref(made)),
                )
            }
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
        let covers = match (&grant.command, &grant.argv) {
            (None, _) if grant.outdated => "nothing: the tool has changed or gone".to_owned(),
            (None, _) => match &grant.destination {
                Some(destination) => format!("anything to {destination}"),
                None => "any arguments".to_owned(),
            },
            (Some(command), _) if grant.outdated => {
                format!("nothing: {command} has changed or gone")
            }
            (Some(command), Some(argv)) => format!("{command} → {}", text::argv(argv)),
            (Some(command), None) => command.clone(),
        };
        let node = grant.node.as_ref().map(ToString::to_string).unwrap_or_default();
        let (contexts, expiry) = (list(&grant.contexts), relative(grant.expires_at));
        table.row([&grant.id, &grant.tool, &node, &contexts, &expiry, &covers]);
    }
    table.print()
}
