//! The commands for the agent's self, its exchange, its retention, its learning and its consent.

pub mod consents;
pub mod export;
pub mod import;
pub mod learning;
pub mod maturity;
pub mod persona;
pub mod retention;
pub mod review;

use hexis_contract::{ProposalAction, Trait};
use hexis_text as text;
use uuid::Uuid;

use crate::Result;
use crate::terminal::Yes;
use crate::values::Id;

/// Shows a proposal, and with an action decides it.
#[derive(clap::Args)]
pub struct Decide {
    #[command(flatten)]
    id: Id,
    /// apply, reject or reopen. Without it, the proposal is only shown
    #[arg(long)]
    action: Option<ProposalAction>,
    #[command(flatten)]
    yes: Yes,
}

/// The one whose id begins with `asked`.
fn pick<T>(all: Vec<T>, asked: &str, id: fn(&T) -> Uuid, listing: &str) -> Result<T> {
    let start = asked.trim().to_lowercase();
    let mut found =
        all.into_iter().filter(|it| start.len() >= 8 && id(it).to_string().starts_with(&start));
    match (found.next(), found.next()) {
        (Some(one), None) => Ok(one),
        _ => Err(format!(
            "{} is not the id of one. To see them, run: hexis {listing}",
            text::quote(asked)
        )
        .into()),
    }
}

/// Each in full, since it is what a person decides on.
fn print_traits<'a>(sign: &str, traits: impl IntoIterator<Item = &'a Trait>) -> Result {
    for Trait { kind, text, .. } in traits {
        say!("  {sign}{}: {}", text::escape(kind), text::escape(text));
    }
    Ok(())
}

fn words(name: impl ToString) -> String {
    name.to_string().replace('_', " ")
}
