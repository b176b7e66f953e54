//! `hexis desk`.

use hexis_contract::api::{ClearDesk, ListDesk, OpenDeskItem, PinDeskItem, SearchDocuments};
use hexis_contract::{
    DeskCleared, DeskClearing, DeskItem, DocumentSearch, ItemQuery, Pin, short_id,
};
use hexis_text as text;

use super::docs::{Part, as_ingested, show};
use crate::Result;
use crate::client::Client;
use crate::home::Home;
use crate::json::Format;
use crate::table::{Table, relative};
use crate::values::{Id, Query};

#[derive(clap::Subcommand)]
pub enum Command {
    /// List what is on the desk
    List {
        /// Only what is pinned
        #[arg(long)]
        pinned: bool,
        #[command(flatten)]
        format: Format,
    },
    /// Print an item's text, a part at a time
    Open {
        #[command(flatten)]
        id: Id,
        #[command(flatten)]
        part: Part,
        #[command(flatten)]
        format: Format,
    },
    /// Search only what is on the desk
    Search {
        #[command(flatten)]
        query: Query,
        #[command(flatten)]
        format: Format,
    },
    /// Keep an item on the desk, however long it goes unused
    Pin(Id),
    /// Let it leave the desk again
    Unpin(Id),
    /// Take items off the desk. Their documents stay
    #[command(group = clap::ArgGroup::new("which").required(true).multiple(true))]
    Clear {
        /// The items' ids
        #[arg(group = "which")]
        ids: Vec<String>,
        /// Those of this document
        #[arg(long, value_name = "DOC_ID", group = "which")]
        doc: Option<String>,
        /// All of them
        #[arg(long, group = "which")]
        all: bool,
        /// Also those that are pinned
        #[arg(long)]
        include_pinned: bool,
    },
}

impl Command {
    pub fn run(self, home: &Home) -> Result {
        let client = Client::connect(&home.instance)?.patient();
        match self {
            Self::List { pinned, format } => {
                let mut items = client.all(ListDesk::default())?;
                items.retain(|item| item.pinned || !pinned);
                format.print(&items, |items| list(items))?;
            }
            Self::Open { id: Id { id }, part: Part { offset, chars }, format } => {
                let read = client.call(OpenDeskItem(id.clone(), ItemQuery { offset, chars }))?;
                format.print(&read, |read| show::text(read, &format!("hexis desk open {id}")))?;
            }
            Self::Search { query, format } => {
                let (query, limit) = query.into_parts();
                let asked = DocumentSearch {
                    query: query.clone(),
                    chunks: true,
                    desk: true,
                    limit,
                    ..<_>::default()
                };
                show::found(
                    client.call(SearchDocuments(asked))?,
                    &query,
                    true,
                    "hexis desk list",
                    format,
                )?;
            }
            Self::Pin(Id { id }) => {
                let item = client.call(PinDeskItem(id, Pin { pinned: true }))?;
                say!("Pinned. To release it, run: hexis desk unpin {}", short_id(item.id));
            }
            Self::Unpin(Id { id }) => {
                let item = client.call(PinDeskItem(id, Pin { pinned: false }))?;
                say!("Unpinned. To take it off now, run: hexis desk clear {}", short_id(item.id));
            }
            Self::Clear { ids, doc, all, include_pinned } => {
                let asked =
                    DeskClearing { ids, document: doc.map(as_ingested), all, include_pinned };
                let DeskCleared { cleared, pinned } = client.call(ClearDesk(asked))?;
                let taken = text::counted(cleared.len() as u64, "item");
                say!(
                    "Took {taken} off the desk. To put a document back, run: hexis docs load DOCUMENT"
                );
                if pinned > 0 {
                    say!(
                        "Left {}. To take those off too, add --include-pinned.",
                        text::counted(pinned, "pinned item")
                    );
                }
            }
        }
        Ok(())
    }
}

fn list(items: &[DeskItem]) -> Result {
    let Some(first) = items.first() else {
        tell!(
            "Nothing was found on the desk. To put a document there, run: hexis docs load DOCUMENT"
        );
        return Ok(());
    };
    let mut table = Table::headed(["ID", "PINNED", "USED", "DOCUMENT", "PART", "REASON"]);
    for DeskItem { id, path, part, reason, pinned, used_at, .. } in items {
        let (pinned, part) =
            (if *pinned { "yes" } else { "" }, if part.is_empty() { "all" } else { part });
        table.row([
            &short_id(*id),
            &pinned,
            &relative(*used_at),
            path,
            &part,
            &reason.as_deref().unwrap_or_default(),
        ]);
    }
    table.print()?;
    tell!("To read one, run: hexis desk open {}", short_id(first.id));
    Ok(())
}
