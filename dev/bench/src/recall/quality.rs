//! Paraphrased questions and unrelated messages, with the model and by full text alone.

use hexis_testkit::world::Gateway;
use serde_json::json;

use super::Api;
use crate::figure::Figure;

pub const REPORTED: &str = include_str!("../../data/recall-reported.txt");
pub const TUNING: &str = include_str!("../../data/recall-tuning.txt");

/// Each line's memory, which is empty for an unrelated message, and its query.
pub fn lines(set: &str) -> impl Iterator<Item = (&str, &str)> {
    let lines = set.lines().filter(|line| !line.starts_with('#'));
    lines.map(|line| line.split_once('|').unwrap()).map(|(left, right)| (left.trim(), right.trim()))
}

pub fn measure() -> Vec<Figure> {
    [("Held-out", REPORTED), ("Tuning", TUNING)].into_iter().flat_map(measure_set).collect()
}

fn measure_set((name, set): (&str, &str)) -> Vec<Figure> {
    let gateway = Gateway::start();
    let api = Api::of(&gateway);
    remember(&api, set);
    let mut figures = Vec::new();
    for (search, with_model) in [("full text alone", false), ("with embeddings", true)] {
        if with_model {
            gateway.give_model();
        }
        figures.extend(ask(&api, &format!("{name} set, {search}"), set, with_model));
    }
    figures
}

/// The set's memories must be there already.
pub(super) fn ask(api: &Api, name: &str, set: &str, with_model: bool) -> [Figure; 3] {
    let (unrelated, pairs): (Vec<_>, Vec<_>) = lines(set).partition(|line| line.0.is_empty());
    let place = |(memory, question): &(&str, &str)| {
        super::recall(api, question, with_model).iter().position(|found| found == memory)
    };
    let places: Vec<usize> = pairs.iter().filter_map(place).collect();
    let first = places.iter().filter(|place| **place == 0).count();
    [
        share(&format!("{name}: recall@1"), first, pairs.len()),
        share("  recall@5", places.len(), pairs.len()),
        noise(api, &unrelated, with_model),
    ]
}

pub(super) fn remember(api: &Api, set: &str) {
    for (memory, _) in lines(set).filter(|line| !line.0.is_empty()) {
        api.post("/memories", &json!({"content": memory}));
    }
}

fn noise(api: &Api, unrelated: &[(&str, &str)], with_model: bool) -> Figure {
    let noisy =
        unrelated.iter().filter(|(_, message)| !super::recall(api, message, with_model).is_empty());
    share("  unrelated messages that recall anything", noisy.count(), unrelated.len())
}

fn share(what: &str, count: usize, of: usize) -> Figure {
    Figure::new(format!("{what} ({count} of {of})"), 100.0 * count as f64 / of as f64, "%")
}
