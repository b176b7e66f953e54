//! `make bench`: measures the executable that `CARGO_BIN_EXE_hexis` names. Arguments pick groups.

#![allow(clippy::expect_used, clippy::unwrap_used)]

mod api;
mod figure;
mod footprint;
mod link;
mod recall;
mod turn;
mod voice;

use std::process::ExitCode;

use crate::figure::Figure;

type Group = fn() -> Vec<Figure>;

const GROUPS: &[(&str, Group)] = &[
    ("footprint", footprint::measure),
    ("link", link::measure),
    ("turn", turn::measure),
    ("recall", recall::measure),
    ("wake", voice::wake::measure),
    ("listening", voice::listening::measure),
    ("words", voice::words::measure),
    ("reply", voice::reply::measure),
];

/// Fails if a target is missed.
fn main() -> ExitCode {
    let asked: Vec<String> = std::env::args().skip(1).collect();
    let names: Vec<&str> = GROUPS.iter().map(|(name, _)| *name).collect();
    if let Some(odd) = asked.iter().find(|name| !names.contains(&name.as_str())) {
        eprintln!("There is no group {odd}. There are: {}.", names.join(", "));
        return ExitCode::FAILURE;
    }
    let mut all_met = true;
    for (name, measure) in GROUPS {
        if asked.is_empty() || asked.iter().any(|group| group == name) {
            println!("{name}");
            for figure in measure() {
                println!("  {figure}");
                all_met &= figure.is_met();
            }
        }
    }
    if all_met { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}
