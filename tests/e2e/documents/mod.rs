//! `hexis ingest`, `hexis docs`, `hexis desk`, and what the agent does with documents.

mod agent;
mod cabinet;
mod facts;
mod formats;
mod sources;

use hexis_testkit::postgres::Postgres;
use hexis_testkit::world::{Gateway, Machine, quote};
use serde_json::Value;

pub const WARRANTY: &str = "The warranty on the heat exchanger ends on 14 March 2031.";

fn on_both_databases(test: impl Fn(Gateway)) {
    let postgres = Postgres::start();
    for database in ["sqlite".to_owned(), postgres.url()] {
        test(Gateway::on_database(&database));
    }
}

/// Ingests the boiler's handbook, and returns the citation of its warranty.
pub fn with_boiler(gateway: &Machine) -> String {
    gateway.give_documents("house", &["boiler.pdf"]);
    gateway.ok("ingest --input house --no-facts");
    best(gateway, "warranty")["citation"].as_str().unwrap().to_owned()
}

fn search(gateway: &Machine, words: &str) -> Vec<Value> {
    gateway.json(&format!("docs search {} --chunks", quote(words))).as_array().unwrap().clone()
}

#[track_caller]
fn best(gateway: &Machine, words: &str) -> Value {
    search(gateway, words).into_iter().next().unwrap_or_else(|| panic!("nothing has {words}"))
}

/// The last part of each one's path, sorted.
fn names(items: &Value) -> Vec<&str> {
    let paths = items.as_array().unwrap().iter().map(|it| it["path"].as_str().unwrap());
    let mut names: Vec<_> = paths.map(|path| path.rsplit('/').next().unwrap()).collect();
    names.sort_unstable();
    names
}
