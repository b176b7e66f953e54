//! How much of a query each memory holds.

use std::collections::{HashMap, HashSet};
use std::sync::{Mutex, MutexGuard, PoisonError};

use hexis_store::{MemoryState, Store, StoreError};

use crate::{Kind, words};

/// A word that this many memories hold is common. Listing no more of them bounds a search's time.
const COMMON: u32 = 1000;
/// Forgetting can make a word rare again, so what is known of them lasts for this many changes.
const COMMON_FOR: i64 = 100;
/// No memory holds all of a long message, so this many of its rarest words count as all of it.
const ENOUGH_WORDS: usize = 5;

/// For each memory that holds any of the query's words, its share of them: from 0 to 1, with rare
/// words weighing more.
pub(crate) type Shares = HashMap<i64, f32>;

pub(crate) struct FullText {
    store: Store,
    /// PostgreSQL reads a word's whole list however little of it is wanted, so these are the
    /// slowest words to look up.
    common: Mutex<CommonWords>,
}

#[derive(Default)]
struct CommonWords {
    since_change: i64,
    words: HashSet<(String, Option<Kind>)>,
}

impl FullText {
    pub fn new(store: Store) -> Self {
        Self { store, common: Mutex::default() }
    }

    pub async fn search(
        &self,
        query: &str,
        kind: Option<Kind>,
        state: MemoryState,
    ) -> Result<Shares, StoreError> {
        let words = words::of_query(query);
        let (mut shares, mut weights) = (Shares::new(), Vec::new());
        let (mut held, mut held_weight, mut any_common) = (Vec::new(), 0.0, false);
        for word in &words {
            let holders = self.holders_if_rare(word, kind, state).await?;
            let count = holders.as_ref().map_or(COMMON as usize, Vec::len);
            let weight = (1.0 + state.newest as f32 / count.max(1) as f32).ln();
            weights.push(weight);
            if count > 0 {
                held.push(word.as_str());
                held_weight += weight;
            }
            any_common |= holders.is_none();
            for memory in holders.into_iter().flatten() {
                *shares.entry(memory).or_default() += weight;
            }
        }
        // Too many hold a common word to list them, so it counts only together with all the rest.
        if any_common {
            let holders = self.store.memories_with_words(&held, kind, COMMON).await?;
            shares.extend(holders.into_iter().map(|memory| (memory, held_weight)));
        }
        weights.sort_by(|a, b| b.total_cmp(a));
        let whole: f32 = weights.iter().take(ENOUGH_WORDS).sum();
        shares.values_mut().for_each(|share| *share = (*share / whole).min(1.0));
        Ok(shares)
    }

    async fn holders_if_rare(
        &self,
        word: &str,
        kind: Option<Kind>,
        state: MemoryState,
    ) -> Result<Option<Vec<i64>>, StoreError> {
        let key = (word.to_owned(), kind);
        if self.common(state).words.contains(&key) {
            return Ok(None);
        }
        let holders = self.store.memories_with_words(&[word], kind, COMMON).await?;
        if holders.len() < COMMON as usize {
            return Ok(Some(holders));
        }
        self.common(state).words.insert(key);
        Ok(None)
    }

    fn common(&self, state: MemoryState) -> MutexGuard<'_, CommonWords> {
        let mut common = self.common.lock().unwrap_or_else(PoisonError::into_inner);
        if state.vector_change >= common.since_change + COMMON_FOR {
            *common = CommonWords { since_change: state.vector_change, words: HashSet::new() };
        }
        common
    }
}
