//! One pass over a whole corpus, for the items that are worth a closer look.

use std::collections::HashMap;

use hexis_store::SEGMENT;

use super::Scope;
use super::index::{Index, Slot};
use super::postings::{self, Lists};
use super::rank::{self, Candidate, Words};
use super::words::{self, Query};
use crate::Vector;

/// BM25's two constants: how soon a repeated word stops counting, and how much a long text loses.
const SATURATION: f32 = 1.2;
const LENGTH: f32 = 0.5;
/// Among fewer texts, a word that all of them have would count for nothing.
const FEWEST: f32 = 10.0;
/// What another form of a word counts, where no stemmer says that it is one.
const AKIN: f32 = 0.7;
/// No text holds all of a long message, so this many of its rarest words count as all of it.
const ENOUGH_WORDS: usize = 5;
/// How many items are compared exactly, beyond those that are asked for.
pub(super) const CANDIDATES: usize = 150;
/// The best ones' neighbours are compared too.
const CENTRES: usize = 25;
/// How many numbers away a neighbour may be. Tools' results stand between the messages.
const REACH: i64 = 12;

/// The sealed buckets that the query's terms are in, by segment and bucket.
pub(super) type Buckets = HashMap<(i64, i64), Vec<u8>>;

/// For each segment, what each of its items has of the query.
pub(super) struct Tally(HashMap<i64, Vec<Words>>);

impl Tally {
    pub fn of(index: &Index, query: &Query, sealed: &Buckets) -> Self {
        let count = index.count() as f32;
        let usual_size = index.segments.values().map(|it| it.terms).sum::<usize>() as f32 / count;
        let (mut tally, mut weights) = (HashMap::new(), Vec::new());
        for term in &query.terms {
            let mut lists = Vec::new();
            for (&number, segment) in &index.segments {
                let bucket = postings::bucket_of(term);
                let all: Lists<'_> = match (&segment.open, sealed.get(&(number, bucket))) {
                    (Some(open), _) => open.bucket(bucket),
                    (None, bytes) => {
                        bytes.and_then(|it| postcard::from_bytes(it).ok()).unwrap_or_default()
                    }
                };
                for (held, postings) in all {
                    if held == term {
                        lists.push((number, &segment.slots, postings, 1.0));
                    } else if query.is_loose && words::are_akin(held, term) {
                        lists.push((number, &segment.slots, postings, AKIN));
                    }
                }
            }
            let holders = |likeness: f32| {
                lists.iter().filter(move |it| it.3 == likeness).map(|it| it.2.len() / 2)
            };
            let holders = Some(holders(1.0).sum())
                .filter(|it| *it > 0)
                .unwrap_or_else(|| holders(AKIN).sum::<usize>());
            let holders = (holders as f32).clamp(1.0, count.max(1.0));
            let weight = (1.0 + (count.max(FEWEST) - holders + 0.5) / (holders + 0.5)).ln();
            weights.push(weight);
            // An item counts once for a term, with the likest form that it has.
            lists.sort_by(|a, b| b.3.total_cmp(&a.3));
            for (number, slots, postings, likeness) in lists {
                let sums =
                    tally.entry(number).or_insert_with(|| vec![Words::default(); slots.len()]);
                for (place, times) in postings::each(postings) {
                    let Some((sum, slot)) = sums.get_mut(place).zip(slots.get(place)) else {
                        continue;
                    };
                    if std::mem::replace(&mut sum.last_term, weights.len() as u8)
                        != weights.len() as u8
                    {
                        let (times, size) = (f32::from(times), f32::from(slot.size) / usual_size);
                        let damping = SATURATION * (1.0 - LENGTH + LENGTH * size);
                        sum.cover += weight * likeness;
                        sum.bm25 +=
                            weight * likeness * times * (SATURATION + 1.0) / (times + damping);
                    }
                }
            }
        }
        weights.sort_by(|a, b| b.total_cmp(a));
        let whole = weights.iter().take(ENOUGH_WORDS).sum::<f32>().recip();
        for sum in tally.values_mut().flatten() {
            (sum.cover, sum.bm25) = ((sum.cover * whole).min(1.0), sum.bm25 * whole);
        }
        Self(tally)
    }

    fn of_item(&self, item: i64) -> Words {
        let sums = self.0.get(&(item / SEGMENT));
        sums.and_then(|sums| sums.get((item % SEGMENT) as usize)).copied().unwrap_or_default()
    }
}

/// The items that look best by their words and their vectors' signs, and the best ones' neighbours.
/// `near` are those that the database has found.
pub(super) fn candidates(
    index: &Index,
    tally: &Tally,
    query: Option<&Vector>,
    near: Vec<i64>,
    scope: &Scope,
    most: usize,
) -> Vec<Candidate> {
    let (estimator, most) = (query.map(Vector::estimator), most + CANDIDATES);
    let (mut best, mut bar) = (Vec::<(f32, i64)>::new(), f32::MIN);
    let order = |a: &(f32, i64), b: &(f32, i64)| b.0.total_cmp(&a.0).then(b.1.cmp(&a.1));
    for (first, last) in scope.spans_within(index.state.newest) {
        for (number, segment) in index.segments.range(first / SEGMENT..=last / SEGMENT) {
            let (base, sums) =
                (number * SEGMENT, tally.0.get(number).map_or(&[][..], Vec::as_slice));
            let slots = segment.slots.iter().enumerate().take((last - base + 1) as usize);
            for (place, slot) in slots.skip((first - base).max(0) as usize) {
                let words = sums.get(place).copied().unwrap_or_default();
                let signs = segment.signs.get(place).and_then(Option::as_ref);
                let cosine =
                    estimator.as_ref().zip(signs).map(|(query, signs)| query.cosine(signs));
                let score = rank::own_score(words, cosine);
                if score >= bar && scope.takes(*slot) && (cosine.is_some() || words.cover > 0.0) {
                    best.push((score, base + place as i64));
                }
                if best.len() == 4 * most {
                    bar = best.select_nth_unstable_by(most, order).1.0;
                    best.truncate(most);
                }
            }
        }
    }
    best.sort_unstable_by(order);
    best.truncate(most);
    let mut items: Vec<_> = best.iter().map(|(_, item)| *item).collect();
    let beside = |item: &i64| neighbours(index, *item).into_iter().flatten();
    items.extend(items[..CENTRES.min(items.len())].iter().flat_map(beside).collect::<Vec<_>>());
    items.extend(near);
    items.sort_unstable();
    items.dedup();
    let candidate = |item: i64| {
        let slot = index.slot(item).filter(|slot| scope.takes(*slot) && scope.spans(item))?;
        let (words, neighbours) = (tally.of_item(item), neighbours(index, item));
        Some(Candidate { item, thread: slot.thread, words, cosine: None, neighbours })
    };
    items.into_iter().filter_map(candidate).collect()
}

/// The items before and after one in its thread.
fn neighbours(index: &Index, item: i64) -> [Option<i64>; 2] {
    let thread = index.slot(item).map(|slot| slot.thread);
    [-1, 1].map(|step| {
        let mut others = (1..=REACH).map(|far| item + far * step).filter(|other| *other > 0);
        others.find(|other| index.slot(*other).map(|slot| slot.thread) == thread)
    })
}

impl Scope {
    fn takes(&self, slot: Slot) -> bool {
        slot.size > 0
            && !(self.is_public && slot.is_private)
            && self.kind.is_none_or(|kind| kind as u8 == slot.kind)
    }

    fn spans(&self, item: i64) -> bool {
        let has = |(first, last): &(i64, i64)| (first..=last).contains(&&item);
        self.spans.as_ref().is_none_or(|spans| spans.iter().any(has))
    }

    /// In order, and with no overlap.
    pub(super) fn spans_within(&self, newest: i64) -> Vec<(i64, i64)> {
        let (mut spans, mut next) = (self.spans.clone().unwrap_or_else(|| vec![(0, newest)]), 0);
        spans.sort_unstable();
        spans.retain_mut(|(first, last)| {
            (*first, *last) = (next.max(*first), newest.min(*last));
            next = next.max(*last + 1);
            first <= last
        });
        spans
    }
}
