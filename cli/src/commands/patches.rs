//! `hexis patches`.

use hexis_contract::api::{ApplyPatch, DeletePatch, ListPatches, RevertPatch, ShowPatch};
use hexis_contract::{Conversation, Patch, short_id};
use hexis_text as text;

use crate::Result;
use crate::client::Client;
use crate::home::Home;
use crate::json::Format;
use crate::table::{Table, relative};
use crate::terminal::Yes;
use crate::values::Id;

#[derive(clap::Subcommand)]
pub enum Command {
    /// List the patches, the latest first
    List(Format),
    /// Print one's diff
    Show {
        #[command(flatten)]
        id: Id,
        #[command(flatten)]
        format: Format,
    },
    /// Print one's diff, and make the change
    Apply {
        #[command(flatten)]
        id: Id,
        #[command(flatten)]
        yes: Yes,
    },
    /// Undo one that was applied
    Revert(Id),
    /// Delete one. Its file stays as it is
    #[command(visible_alias = "reject")]
    Delete(Id),
}

impl Command {
    pub fn run(self, home: &Home) -> Result {
        let client = Client::connect(&home.instance)?.patient();
        match self {
            Self::List(format) => {
                format.print(&client.all(ListPatches::default())?, |all| list(all))?
            }
            Self::Show { id, format } => {
                format.print(&client.call(ShowPatch(id.id))?, |patch| {
                    show(patch)?;
                    let next = if patch.applied {
                        "undo it, run: hexis patches revert"
                    } else {
                        "apply it, run: hexis patches apply"
                    };
                    tell!("To {next} {}", short_id(patch.id));
                    Ok(())
                })?
            }
            Self::Apply { id, yes } => {
                let patch = client.call(ShowPatch(id.id))?;
                show(&patch)?;
                yes.confirm("Apply it?")?;
                client.call(ApplyPatch(patch.id.into()))?;
                tell!("Applied. To undo it, run: hexis patches revert {}", short_id(patch.id));
            }
            Self::Revert(Id { id }) => {
                say!("{} is as it was.", text::escape(&client.call(RevertPatch(id))?.file()));
            }
            Self::Delete(Id { id }) => {
                client.call(DeletePatch(id))?;
                say!("Deleted the patch.");
            }
        }
        Ok(())
    }
}

fn list(all: &[Patch]) -> Result {
    if all.is_empty() {
        tell!("The agent has proposed no change to its plugins or skills.");
        return Ok(());
    }
    let mut table = Table::headed(["ID", "STATE", "PROPOSED", "FILE", "REASON"]);
    for patch in all {
        let (state, reason) = (
            if patch.applied { "applied" } else { "waiting" },
            Conversation::title_of(&patch.reason),
        );
        table.row([
            &short_id(patch.id),
            &state,
            &relative(patch.created_at),
            &patch.file(),
            &reason,
        ]);
    }
    table.print()
}

fn show(patch: &Patch) -> Result {
    let (file, diff) = (text::escape(&patch.file()), text::escape_lines(patch.diff.trim_end()));
    say!("The agent's reason: {}\n--- {file}\n+++ {file}\n{diff}", text::quote(&patch.reason));
    if patch.marks.foreign {
        tell!("warning: {}", Patch::FOREIGN);
    }
    Ok(())
}
