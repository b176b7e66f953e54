//! Which memories are worth returning, and in what order. The numbers were chosen on the tuning
//! part of the benchmark's questions.

use std::collections::HashMap;

use crate::Memory;
use crate::full_text::Shares;

/// The score from which a memory is plausibly relevant. Meaning alone can reach it.
pub(crate) const RELEVANT: f32 = 0.28;
/// How far holding all of the query's words lifts a memory towards a score of 1. It is no less
/// than [`RELEVANT`], so that a name or a number is found whatever the model makes of it.
const WORDS_LIFT: f32 = 0.3;
/// The share of the query's words that a memory needs when there is nothing else to go by.
const RELEVANT_SHARE: f32 = 0.3;
/// The part of a score that depends on importance: enough to order near ties, and no more.
const IMPORTANCE: f64 = 0.05;

pub(crate) type Scores = HashMap<i64, f32>;

#[derive(Debug, Clone, PartialEq)]
pub struct Found {
    pub memory: Memory,
    /// From 0 to 1.
    pub score: f64,
}

/// The scores of the `most` best of the relevant memories. `similarities` lacks those that could
/// not be compared.
pub(crate) fn shortlist(shares: &Shares, similarities: &HashMap<i64, f32>, most: usize) -> Scores {
    let joined = similarities.iter().filter_map(|(memory, similarity)| {
        // Squared, since one word in common out of several is mostly chance.
        let lift = WORDS_LIFT * shares.get(memory).map_or(0.0, |share| share.powi(2));
        let score = lift + (1.0 - lift) * similarity.clamp(0.0, 1.0);
        (score >= RELEVANT).then_some((*memory, score))
    });
    let words_only = (shares.iter())
        .filter(|(memory, share)| **share >= RELEVANT_SHARE && !similarities.contains_key(memory))
        .map(|(memory, share)| (*memory, *share));
    best(joined.chain(words_only).collect(), most).collect()
}

/// The `most` highest in no order, and of equals the newest.
pub(crate) fn best(mut scores: Vec<(i64, f32)>, most: usize) -> impl Iterator<Item = (i64, f32)> {
    if scores.len() > most {
        scores.select_nth_unstable_by(most, |a, b| b.1.total_cmp(&a.1).then(b.0.cmp(&a.0)));
    }
    scores.into_iter().take(most)
}

/// Best first, and of equals the newest.
pub(crate) fn order(memories: Vec<Memory>, scores: &Scores) -> Vec<Found> {
    let weigh = |memory: Memory| {
        let weight = 1.0 - IMPORTANCE * (1.0 - memory.importance);
        Some(Found { score: f64::from(*scores.get(&memory.seq)?) * weight, memory })
    };
    let mut found: Vec<_> = memories.into_iter().filter_map(weigh).collect();
    found.sort_by(|a, b| b.score.total_cmp(&a.score).then(b.memory.seq.cmp(&a.memory.seq)));
    found
}
