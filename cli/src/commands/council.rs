//! `hexis council`.

use hexis_contract::api::{DeleteDeliberation, ListDeliberations, ShowDeliberation};
use hexis_contract::{Deliberation, short_id};

use crate::Result;
use crate::client::Client;
use crate::home::Home;
use crate::json::Format;
use crate::table::{Table, relative};
use crate::values::{Id, Limit};
use crate::watch::prose;

#[derive(clap::Subcommand)]
pub enum Command {
    /// List the deliberations, the latest first
    List {
        #[command(flatten)]
        limit: Limit,
        #[command(flatten)]
        format: Format,
    },
    /// Print one, with its synthesis, its dissent and each view
    Show {
        #[command(flatten)]
        id: Id,
        #[command(flatten)]
        format: Format,
    },
    /// Delete one
    Delete(Id),
}

impl Command {
    pub fn run(self, home: &Home) -> Result {
        let client = Client::connect(&home.instance)?;
        match self {
            Self::List { limit, format } => format
                .print(&client.list(ListDeliberations::default(), limit.limit)?, |all| list(all)),
            Self::Show { id, format } => format.print(&client.call(ShowDeliberation(id.id))?, show),
            Self::Delete(Id { id }) => {
                client.call(DeleteDeliberation(id))?;
                say!("Deleted the deliberation.");
                Ok(())
            }
        }
    }
}

fn list(all: &[Deliberation]) -> Result {
    if all.is_empty() {
        tell!("The council has not met. To have it meet, ask the agent to put a decision to it.");
        return Ok(());
    }
    let mut table = Table::headed(["ID", "WHEN", "TOPIC"]);
    for Deliberation { id, created_at, topic, .. } in all {
        table.row([
            &short_id(*id),
            &relative(*created_at),
            &hexis_contract::Conversation::title_of(topic),
        ]);
    }
    table.print()
}

fn show(run: &Deliberation) -> Result {
    for (heading, said) in run.parts() {
        say!("{}\n  {}", hexis_text::escape(heading), prose(said, ' ').replace('\n', "\n  "));
    }
    Ok(())
}
