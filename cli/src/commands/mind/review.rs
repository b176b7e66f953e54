//! `hexis import-review`.

use std::collections::BTreeMap;

use hexis_contract::api::{ListStaged, ReviewStaged};
use hexis_contract::{Review, ReviewAction, StagedQuery, StagedRecord, StagedState, short_id};
use serde_json::Value;

use crate::Result;
use crate::client::Client;
use crate::home::Home;
use crate::json::Format;
use crate::table::Table;
use crate::values::{Id, Limit};

type Changes = BTreeMap<String, Value>;

#[derive(clap::Subcommand)]
pub enum Command {
    /// List the records that wait, oldest first
    List {
        /// pending, accepted, rejected, quoted, demoted or analysis
        #[arg(long, default_value = "pending")]
        state: StagedState,
        #[command(flatten)]
        limit: Limit,
        #[command(flatten)]
        format: Format,
    },
    /// Let a record in. It stays foreign
    Accept {
        #[command(flatten)]
        id: Id,
        /// Why. It is kept with the record
        #[arg(long, value_name = "TEXT")]
        rationale: Option<String>,
        #[command(flatten)]
        format: Format,
    },
    /// Turn a record down. Its history is kept
    Reject(Reasoned),
    /// Change a record. It goes on waiting
    Modify {
        #[command(flatten)]
        reasoned: Reasoned,
        /// The fields to overwrite, such as '{"content": "..."}'
        #[arg(long, value_name = "JSON", value_parser = changes)]
        changes: Changes,
        /// Such as clarification, formatting or correction
        #[arg(long, value_name = "KIND")]
        modification_kind: String,
    },
    /// Keep its words as an archived memory, which is not recalled
    Quote(Reasoned),
    /// Copy an analysis record to those that wait
    Promote(Reasoned),
    /// Move a record that waits to the analysis records
    Demote(Reasoned),
}

#[derive(clap::Args)]
pub struct Reasoned {
    #[command(flatten)]
    id: Id,
    /// Why. It is kept with the record
    #[arg(long, value_name = "TEXT")]
    rationale: String,
    #[command(flatten)]
    format: Format,
}

impl Command {
    pub fn run(self, home: &Home) -> Result {
        let client = Client::connect(&home.instance)?.patient();
        let plain = |action, rationale| Review {
            action,
            rationale,
            changes: None,
            modification_kind: None,
        };
        let reasoned = |action, Reasoned { id, rationale, format }| {
            (id, plain(action, Some(rationale)), format)
        };
        let (id, review, format) = match self {
            Self::List { state, limit, format } => {
                let query = StagedQuery { state: Some(state), ..StagedQuery::default() };
                return format
                    .print(&client.list(ListStaged(query), limit.limit)?, |all| print(all));
            }
            Self::Accept { id, rationale, format } => {
                (id, plain(ReviewAction::Accept, rationale), format)
            }
            Self::Reject(asked) => reasoned(ReviewAction::Reject, asked),
            Self::Quote(asked) => reasoned(ReviewAction::Quote, asked),
            Self::Promote(asked) => reasoned(ReviewAction::Promote, asked),
            Self::Demote(asked) => reasoned(ReviewAction::Demote, asked),
            Self::Modify { reasoned: asked, changes, modification_kind } => {
                let (id, review, format) = reasoned(ReviewAction::Modify, asked);
                (
                    id,
                    Review {
                        changes: Some(changes),
                        modification_kind: Some(modification_kind),
                        ..review
                    },
                    format,
                )
            }
        };
        format.print(&client.call(ReviewStaged(id.id, review))?, |record| {
            print(std::slice::from_ref(record))
        })
    }
}

fn changes(typed: &str) -> std::result::Result<Changes, String> {
    serde_json::from_str(typed)
        .map_err(|why| format!(r#"it is not a JSON object ({why}). Put it in single quotes, like '{{"content": "..."}}'"#))
}

fn print(records: &[StagedRecord]) -> Result {
    if records.is_empty() {
        tell!("There are no such records.");
        return Ok(());
    }
    let mut table = Table::headed(["ID", "STATE", "SECTION", "FROM", "WORDS"]);
    for StagedRecord { id, state, section, origin_instance, summary, .. } in records {
        table.row([&short_id(*id), state, section, origin_instance, summary]);
    }
    table.print()
}
