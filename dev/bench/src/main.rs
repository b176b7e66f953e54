//! `make bench`: measures the executable that `CARGO_BIN_EXE_hexis` names. Arguments pick groups.

#![allow(clippy::expect_used, clippy::unwrap_used)]

mod audit;
mod backend;
mod caching;
mod channels;
mod copy;
mod dashboard;
mod desktop;
mod distance;
mod documents;
mod extend;
mod faults;
mod figure;
mod fleet;
mod flood;
mod floor;
mod footprint;
mod job;
mod link;
mod load;
mod mail;
mod mind;
mod network;
mod offer;
mod openssh;
mod recall;
mod schedules;
mod speakers;
mod ssh;
mod stored;
mod tcp;
mod turn;
mod voice;

use std::process::ExitCode;

use crate::figure::Figure;

type Group = fn() -> Vec<Figure>;

const GROUPS: &[(&str, Group)] = &[
    ("footprint", footprint::measure),
    ("link", link::measure),
    ("ssh", ssh::measure),
    ("mtu", ssh::measure_with_small_packets),
    ("tcp", tcp::measure),
    ("copy", copy::measure),
    ("desktop", desktop::measure),
    ("distance", distance::measure),
    ("job", job::measure),
    ("fleet", fleet::measure),
    ("stored", stored::measure),
    ("audit", audit::measure),
    ("faults-sqlite", || faults::measure(false)),
    ("faults-postgres", || faults::measure(true)),
    ("turn", turn::measure),
    ("caching", caching::measure),
    ("offer", offer::measure),
    ("extend", extend::measure),
    ("schedules", schedules::measure),
    ("channels", channels::measure),
    ("mail", mail::measure),
    ("backend", backend::measure),
    ("dashboard", dashboard::measure),
    ("cancel", dashboard::measure_cancel),
    ("recall", recall::speed::measure),
    ("relevance", recall::measure_quality),
    ("formats", documents::formats::measure),
    ("passages-sqlite", documents::passages::measure_sqlite),
    ("passages-postgres", || documents::passages::measure_postgres(false)),
    ("passages-pgvector", || documents::passages::measure_postgres(true)),
    ("mind-sqlite", || mind::measure(false)),
    ("mind-postgres", || mind::measure(true)),
    ("mind-vectors", mind::measure_vectors),
    ("wake", voice::wake::measure),
    ("false-wakes", voice::wake::measure_false_wakes),
    ("hesitation", voice::conversation::measure_hesitation),
    ("interruption", voice::conversation::measure_interruption),
    ("listening", voice::listening::measure),
    ("words", voice::words::measure),
    ("speakers", speakers::measure),
    ("speakers-tuning", speakers::measure_for_tuning),
    ("music", speakers::music::measure),
    ("reply", voice::reply::measure),
];

/// Prints a table, and then the same as one line of JSON. Fails if a target is missed.
fn main() -> ExitCode {
    let asked: Vec<String> = std::env::args().skip(1).collect();
    let names: Vec<&str> = GROUPS.iter().map(|(name, _)| *name).collect();
    if let Some(odd) = asked.iter().find(|name| !names.contains(&name.as_str())) {
        eprintln!("There is no group {odd}. There are: {}.", names.join(", "));
        return ExitCode::FAILURE;
    }
    let (mut all_met, mut figures) = (true, Vec::new());
    for (name, measure) in GROUPS {
        if asked.is_empty() || asked.iter().any(|group| group == name) {
            println!("{name}");
            for figure in measure() {
                println!("  {figure}");
                all_met &= figure.is_met();
                figures.push(figure.to_json(name));
            }
        }
    }
    println!("{}", serde_json::Value::from(figures));
    if all_met { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}
