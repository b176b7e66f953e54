//! How much of a query each memory holds.

use std::collections::HashMap;

use hexis_store::{Store, StoreError};

use crate::{Kind, words};

/// A word that this many memories hold is common. Listing no more of them bounds a search's time.
const COMMON: u32 = 1000;
/// No memory holds all of a long message, so this many of its rarest words count as all of it.
const ENOUGH_WORDS: usize = 5;

/// For each memory that holds any of the query's words, its share of them: from 0 to 1, with rare
/// words weighing more.
pub(crate) type Shares = HashMap<i64, f32>;

/// `population` is about how many memories there are.
pub(crate) async fn search(
    store: &Store,
    query: &str,
    kind: Option<Kind>,
    population: i64,
) -> Result<Shares, StoreError> {
    let words = words::of_query(query);
    let (mut shares, mut weights) = (Shares::new(), Vec::new());
    let (mut known, mut known_weight, mut any_common) = (Vec::new(), 0.0, false);
    for word in &words {
        let holders = store.memories_with_word(word, kind, COMMON).await?;
        let weight = (1.0 + population as f32 / holders.len().max(1) as f32).ln();
        weights.push(weight);
        if !holders.is_empty() {
            known.push(word.as_str());
            known_weight += weight;
        }
        if holders.len() < COMMON as usize {
            holders.into_iter().for_each(|seq| *shares.entry(seq).or_default() += weight);
        } else {
            any_common = true;
        }
    }
    // A common word's list is cut short at random, so it counts only together with all the rest.
    if any_common {
        let holders = store.newest_memories_with_words(&known, kind, COMMON).await?;
        shares.extend(holders.into_iter().map(|seq| (seq, known_weight)));
    }
    weights.sort_by(|a, b| b.total_cmp(a));
    let whole: f32 = weights.iter().take(ENOUGH_WORDS).sum();
    shares.values_mut().for_each(|share| *share = (*share / whole).min(1.0));
    Ok(shares)
}
