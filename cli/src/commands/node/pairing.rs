//! `node pairing`.

use hexis_contract::api::{ApprovePairing, DenyPairing, ListPairings};
use hexis_contract::{Approval, Denial, ErrorCode, Pairing, PairingKind};
use hexis_protocol::{NodeName, Note};

use crate::Result;
use crate::client::Client;
use crate::home::Home;
use crate::json::Format;
use crate::table::{Table, list, relative};

#[derive(clap::Args)]
#[command(args_conflicts_with_subcommands = true)]
pub struct Pairings {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    format: Format,
}

#[derive(clap::Subcommand)]
enum Command {
    /// List the requests that wait
    List(Format),
    /// Trust the request's key, for the capabilities listed under it
    Approve {
        #[command(flatten)]
        decision: Decision,
        /// Call a new node this, and not what it asked for
        #[arg(long)]
        name: Option<NodeName>,
    },
    /// Turn the request down
    Deny(Decision),
}

#[derive(clap::Args)]
struct Decision {
    /// The code that the node shows, or the request's id
    request: String,
    /// A remark to keep with the decision. A denied node is shown it
    #[arg(long, value_name = "TEXT")]
    note: Option<Note>,
    #[command(flatten)]
    format: Format,
}

impl Pairings {
    pub fn run(self, home: &Home) -> Result {
        let client = Client::connect(&home.instance)?;
        match self.command.unwrap_or(Command::List(self.format)) {
            Command::List(format) => {
                format.print(&client.all(ListPairings::default())?, |waiting| print(waiting))
            }
            Command::Approve { decision: Decision { request, note, format }, name } => format
                .print(
                    &client.call(ApprovePairing(request, Approval { name, note })).map_err(
                        |error| {
                            error.advise(
                                ErrorCode::NameTaken,
                                "To give it another, add --name OTHER.",
                            )
                        },
                    )?,
                    |approved: &Pairing| {
                        let Pairing { name, node_id, capabilities, connected, .. } = approved;
                        let state =
                            if *connected { "It is online." } else { "It is not connected now." };
                        say!(
                            "Approved {name} ({}) for {}. {state}",
                            node_id.short(),
                            list(capabilities)
                        );
                        Ok(())
                    },
                ),
            Command::Deny(Decision { request, note, format }) => format.print(
                &client.call(DenyPairing(request, Denial { note }))?,
                |denied: &Pairing| {
                    say!("Denied the request {} from {}.", denied.code, denied.name);
                    Ok(())
                },
            ),
        }
    }
}

pub fn print(waiting: &[Pairing]) -> Result {
    if waiting.is_empty() {
        tell!("No request is waiting. A node makes one with: hexis node run --gateway URL");
        return Ok(());
    }
    for request in waiting {
        let wants = match request.kind {
            PairingKind::Node => "asks to be paired",
            PairingKind::Capabilities => "is paired, and asks for more",
        };
        let link = if request.connected { "connected" } else { "not connected" };
        say!("{}  {} {wants}", request.code, request.name);
        Table::indented()
            .row([&"Capabilities", &list(&request.capabilities)])
            .row([&"Fingerprint", &request.node_id])
            .row([&"Address", &format!("{} ({link})", request.address)])
            .row([&"System", &format!("{}, Hexis {}", request.system, request.version)])
            .row([&"Expires", &relative(request.expires_at)])
            .print()?;
    }
    tell!("If the node shows the same code, run: hexis node pairing approve CODE");
    Ok(())
}
