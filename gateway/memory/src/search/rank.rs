//! Which items are worth returning, and in what order. The numbers were chosen on the tuning parts of
//! the benchmark's questions.

use std::collections::{HashMap, HashSet};

use hexis_store::Corpus;

use super::Hit;

/// How much all of the query's words raise the cosine, and what they add whatever that is.
const WORDS_FACTOR: f32 = 1.2;
const WORDS_ALONE: f32 = 0.2;
/// The share of the query's words that makes an item relevant when there is no cosine to go by.
const RELEVANT_COVER: f32 = 0.3;
/// What an item takes of the scores of the one before it and the one after it. An answer seldom
/// repeats its question's words, and a passage has its own.
const SHARES: [f32; 2] = [0.6, 0.2];
const PASSAGES_SHARES: [f32; 2] = [0.1, 0.1];
/// A neighbour gives only of what it has above the candidate in this place, or above the last.
const ORDINARY: usize = 30;
/// How much of the usual relevance a good item's neighbour needs. A message needs none.
const BESIDE: f32 = 0.7;
/// From so many memories on, the best one's relevance must rise by this for each factor of e.
const FEW_MEMORIES: f32 = 100.0;
const RISE: f32 = 0.025;

/// What an item has of a query's words, with rare ones weighing more.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Words {
    /// The share that it holds, from 0 to 1.
    pub cover: f32,
    /// The same with BM25's regard for repeats and length, so it may pass 1.
    pub bm25: f32,
    /// The last of the query's terms that has been counted.
    pub last_term: u8,
}

#[derive(Debug)]
pub(super) struct Candidate {
    pub item: i64,
    pub thread: u32,
    pub words: Words,
    /// `None` if it could not be compared.
    pub cosine: Option<f32>,
    /// The one before it and the one after it.
    pub neighbours: [Option<i64>; 2],
}

pub(super) struct Ranking {
    pub corpus: Corpus,
    /// For a recall that nobody has asked for, how many memories there are.
    pub rivals: usize,
    /// The model's cosine from which a text is plausibly relevant.
    pub relevant: f32,
    pub one_per_thread: bool,
}

/// Words count for more where the meaning agrees, since one word in common is mostly chance.
pub(super) fn own_score(words: Words, cosine: Option<f32>) -> f32 {
    let cosine = cosine.unwrap_or(RELEVANT_COVER * words.cover).max(0.0);
    cosine * (1.0 + WORDS_FACTOR * words.bm25) + WORDS_ALONE * words.bm25 * words.cover
}

impl Ranking {
    /// The `most` best, and of equals the newest.
    pub fn order(&self, candidates: &[Candidate], most: usize) -> Vec<Hit> {
        let by_item: HashMap<_, _> = candidates.iter().map(|it| (it.item, it)).collect();
        let bar = self.bar();
        if !candidates.iter().any(|it| it.words.cover > 0.99 || self.relevance(it) >= bar) {
            return Vec::new();
        }
        let mut scores: Vec<_> =
            candidates.iter().map(|it| own_score(it.words, it.cosine)).collect();
        scores.sort_by(|a, b| b.total_cmp(a));
        let ordinary = scores.get(ORDINARY).or(scores.last()).copied().unwrap_or(0.0);
        let mut hits = Vec::new();
        for candidate in candidates {
            let beside = candidate
                .neighbours
                .map(|it| by_item.get(&it?).filter(|it| self.relevance(it) >= bar));
            let [before, after] = beside.map(|it| {
                it.map_or(0.0, |it| (own_score(it.words, it.cosine) - ordinary).max(0.0))
            });
            let shares = if self.corpus == Corpus::Passages { PASSAGES_SHARES } else { SHARES };
            let lent = shares[0] * before + shares[1] * after;
            let least = match self.corpus {
                Corpus::Messages if lent > 0.0 => f32::MIN,
                _ if lent > 0.0 => self.relevant * BESIDE,
                _ => self.relevant,
            };
            if self.relevance(candidate) >= least {
                let score = own_score(candidate.words, candidate.cosine) + lent;
                hits.push((
                    Hit { item: candidate.item, score: f64::from(score / (score + 0.5)) },
                    candidate.thread,
                ));
            }
        }
        hits.sort_by(|(a, _), (b, _)| b.score.total_cmp(&a.score).then(b.item.cmp(&a.item)));
        let mut seen = HashSet::new();
        let hits =
            hits.into_iter().filter(|(_, thread)| !self.one_per_thread || seen.insert(*thread));
        hits.map(|(hit, _)| hit).take(most).collect()
    }

    /// The cosine, lifted by the words. Holding all of them is enough alone, so that a name or a
    /// number is found whatever the model makes of it.
    fn relevance(&self, Candidate { words, cosine, .. }: &Candidate) -> f32 {
        let lift = (self.relevant + 0.02) * words.cover.powi(2);
        cosine.map_or(words.cover * self.relevant / RELEVANT_COVER, |cosine| {
            lift + (1.0 - lift) * cosine.clamp(0.0, 1.0)
        })
    }

    /// The relevance that the best item needs, or else there is no result. Memories are recalled
    /// unasked, and the more there are, the nearer one comes to any message by chance.
    fn bar(&self) -> f32 {
        self.relevant + RISE * (self.rivals as f32 / FEW_MEMORIES).max(1.0).ln()
    }
}
