//! `hexis ls`.

use hexis_contract::FileQuery;
use hexis_contract::api::{ListFiles, ShowNode};
use hexis_protocol::ShareName;
use hexis_transfer::{Item, ItemKind, Location};
use indicatif::HumanBytes;
use serde::Serialize;

use crate::Result;
use crate::client::Client;
use crate::home::Home;
use crate::json::Format;
use crate::table::Table;

#[derive(clap::Args)]
pub struct List {
    /// NODE: for its shares, or NODE:SHARE/PATH
    place: String,
    #[command(flatten)]
    format: Format,
}

#[derive(Serialize)]
struct Share {
    name: ShareName,
    write: bool,
    approved: bool,
}

impl List {
    pub fn run(self, home: &Home) -> Result {
        let client = Client::connect(&home.instance)?;
        if self.place.ends_with(':') || !Location::is_meant_by(&self.place) {
            return self.shares(&client, self.place.strip_suffix(':').unwrap_or(&self.place));
        }
        let Location { node, share, path } = self.place.parse()?;
        let query = FileQuery { path: format!("{share}/{path}") };
        self.format.print(&client.patient().call(ListFiles(node, query))?, |items| {
            if items.is_empty() {
                tell!("The folder is empty.");
                return Ok(());
            }
            let (mut table, zone) =
                (Table::headed(["SIZE", "MODIFIED", "NAME"]), jiff::tz::TimeZone::system());
            for Item { name, kind, bytes, modified_at } in items {
                let size = bytes.map(|bytes| HumanBytes(bytes).to_string()).unwrap_or_default();
                let mark = match kind {
                    ItemKind::File => "",
                    ItemKind::Folder => "/",
                    ItemKind::Other => "  (no copy takes it)",
                };
                table.row([
                    &size,
                    &zone.to_datetime(*modified_at).strftime("%F %R"),
                    &format!("{name}{mark}"),
                ]);
            }
            table.print()
        })
    }

    fn shares(&self, client: &Client, node: &str) -> Result {
        let node = client.call(ShowNode(node.to_owned()))?;
        let share = |capability| {
            let (write, approved) = (
                node.options.get(capability).is_some_and(|it| it.write),
                node.approved.contains(capability),
            );
            capability.share_name().map(|name| Share { name, write, approved })
        };
        self.format.print(&Vec::from_iter(node.offered.iter().filter_map(share)), |shares| {
            if shares.is_empty() {
                tell!("{} shares nothing. There, run: hexis node share NAME FOLDER", node.name);
                return Ok(());
            }
            let mut table = Table::headed(["SHARE", "ACCESS"]);
            for Share { name, write, approved } in shares {
                let access = match (approved, write) {
                    (false, _) => "not approved. See: hexis node pairing list",
                    (true, true) => "read and write",
                    (true, false) => "read",
                };
                table.row([&format!("{}:{name}", node.name), &access]);
            }
            table.print()
        })
    }
}
