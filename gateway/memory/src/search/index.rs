//! This gateway's view of one corpus: a few bytes and the vector's signs for each item, and the words
//! of the segments that are not sealed.

use std::collections::BTreeMap;

use hexis_contract::EmbeddingModel;
use hexis_store::{Corpus, CorpusState, Item, SEGMENT, SegmentState, Store, StoreError};
use serde::{Deserialize, Serialize};

use super::postings::{self, BUCKETS, Open};
use crate::embedding::Signs;
use crate::{Vector, blocking};

/// The bucket after those of the terms has the segment's slots.
const SLOTS: i64 = BUCKETS;
const CHANGES_AT_ONCE: u32 = 2000;
/// Up to so many passages, going through all the signs is about as quick as pgvector's index. That
/// index can also miss a passage among many that are alike.
pub(super) const PGVECTOR_FROM: usize = 1_500_000;

pub(super) struct Index {
    pub corpus: Corpus,
    pub model: EmbeddingModel,
    /// As it was when the segments were last brought up to date.
    pub state: CorpusState,
    pub segments: BTreeMap<i64, Segment>,
    /// Whether pgvector finds the nearest items, so that no signs are kept here.
    pub has_pgvector: bool,
    has_tried_pgvector: bool,
    /// The last change to the vectors that it holds.
    change: i64,
}

#[derive(Default)]
pub(super) struct Segment {
    version: i64,
    pub slots: Vec<Slot>,
    is_embedded: Vec<bool>,
    /// An item that the model could not read has none.
    pub signs: Vec<Option<Signs>>,
    /// `None` once it is sealed.
    pub open: Option<Open>,
    /// How many items it has, their terms in all, and how many of them lack a vector.
    pub count: usize,
    pub terms: usize,
    pub unembedded: usize,
}

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub(super) struct Slot {
    /// One more than its number of terms, and zero where there is no item.
    pub size: u16,
    pub kind: u8,
    pub is_private: bool,
    pub thread: u32,
}

impl Index {
    pub fn new(corpus: Corpus) -> Self {
        let (model, state, segments, change) = Default::default();
        Self {
            corpus,
            model,
            state,
            segments,
            change,
            has_pgvector: false,
            has_tried_pgvector: false,
        }
    }

    /// True once, when there are more than `from` passages.
    pub fn is_due_for_pgvector(&mut self, from: usize) -> bool {
        self.count() > from
            && !self.has_pgvector
            && !std::mem::replace(&mut self.has_tried_pgvector, true)
    }

    pub fn leave_signs_to_database(&mut self) {
        self.has_pgvector = true;
        self.segments.values_mut().for_each(|segment| segment.signs = Vec::new());
    }

    pub fn count(&self) -> usize {
        self.segments.values().map(|segment| segment.count).sum()
    }

    pub fn unembedded(&self) -> usize {
        self.segments.values().map(|segment| segment.unembedded).sum()
    }

    pub fn slot(&self, item: i64) -> Option<Slot> {
        let slots = &self.segments.get(&(item / SEGMENT))?.slots;
        slots.get(place(item)).copied().filter(|slot| slot.size > 0)
    }

    /// Up to `most` items that lack a vector, newest first.
    pub fn backlog(&self, most: usize) -> Vec<i64> {
        let segments = self.segments.iter().rev().filter(|(_, segment)| segment.unembedded > 0);
        let items = segments.flat_map(|(number, segment)| {
            let places =
                (0..segment.slots.len()).rev().filter(|place| segment.lacks_vector(*place));
            places.map(move |place| number * SEGMENT + place as i64)
        });
        items.take(most).collect()
    }

    /// Takes in what has changed in the database, and seals the segments that are full. It may be
    /// dropped at any wait.
    pub async fn refresh(
        &mut self,
        store: &Store,
        model: EmbeddingModel,
    ) -> Result<(), StoreError> {
        let state = store.corpus_state(self.corpus).await?;
        // Only a database that has gone back in time loses a vector with no segment changing.
        let is_from_before =
            state.change < self.state.change && state.segments == self.state.segments;
        if model != self.model || is_from_before {
            *self = Self { model, ..Self::new(self.corpus) };
        } else if state == self.state {
            return Ok(());
        }
        if self.segments.is_empty() {
            self.change = state.change;
            self.has_pgvector = self.corpus == Corpus::Passages && store.has_vector_index().await?;
        }
        self.state = CorpusState::default();
        self.segments.retain(|number, _| *number <= state.newest / SEGMENT);
        for number in (0..=state.newest / SEGMENT).filter(|_| state.newest > 0) {
            let stored = state.segment(number);
            let last = state.newest.min((number + 1) * SEGMENT - 1);
            let is_current = |it: &Segment| {
                it.version == stored.version && (it.open.is_some() || stored.is_sealed)
            };
            let known = self.segments.remove(&number).filter(is_current);
            let segment = match known {
                Some(segment) if stored.is_sealed && segment.open.is_none() => segment,
                Some(segment) if !stored.is_sealed => {
                    self.read_on(store, segment, stored, last).await?
                }
                _ => self.load(store, stored, last).await?,
            };
            self.segments.insert(number, segment);
        }
        while self.change < state.change {
            let changes =
                store.vector_changes(self.corpus, model, self.change, CHANGES_AT_ONCE).await?;
            for (_, item, bytes) in &changes {
                self.segments
                    .entry(item / SEGMENT)
                    .and_modify(|segment| segment.embed(*item, bytes, !self.has_pgvector));
            }
            let last = changes.last().map_or(0, |(change, ..)| *change);
            self.change = if changes.len() < CHANGES_AT_ONCE as usize {
                last.max(state.change)
            } else {
                last
            };
        }
        self.state = state;
        Ok(())
    }

    async fn load(
        &self,
        store: &Store,
        stored: SegmentState,
        last: i64,
    ) -> Result<Segment, StoreError> {
        let mut segment = Segment { version: stored.version, ..Segment::default() };
        let span = [stored.number * SEGMENT, (stored.number + 1) * SEGMENT - 1];
        for (item, bytes) in store.vectors_between(self.corpus, self.model, span).await? {
            segment.embed(item, &bytes, !self.has_pgvector);
        }
        let sealed = store.bucket(self.corpus, stored.number, SLOTS).await?;
        match sealed.and_then(|bytes| postcard::from_bytes::<Vec<Slot>>(&bytes).ok()) {
            Some(slots) if stored.is_sealed => {
                slots.into_iter().for_each(|slot| segment.push(slot))
            }
            _ => return self.read_on(store, segment, stored, last).await,
        }
        Ok(segment)
    }

    /// Adds the items up to the number `last`. A segment that cannot be sealed, as on a full disk,
    /// stays open.
    async fn read_on(
        &self,
        store: &Store,
        mut segment: Segment,
        stored: SegmentState,
        last: i64,
    ) -> Result<Segment, StoreError> {
        let first = stored.number * SEGMENT + segment.slots.len() as i64;
        if first > last {
            return Ok(segment);
        }
        let items = store.items_between(self.corpus, first, last).await?;
        let (mut segment, buckets) = blocking(move || {
            segment.extend(items, last);
            let buckets = (segment.slots.len() as i64 == SEGMENT).then(|| segment.buckets());
            (segment, buckets)
        })
        .await;
        if let Some(buckets) = buckets {
            match store.seal_segment(self.corpus, stored, buckets).await {
                Ok(true) => segment.open = None,
                Ok(false) => {}
                Err(error) => tracing::warn!("Cannot store a part of the search's index: {error}"),
            }
        }
        Ok(segment)
    }
}

impl Segment {
    fn extend(&mut self, items: Vec<Item>, last: i64) {
        let mut open = self.open.take().unwrap_or_default();
        for Item { seq, text, kind, is_private, thread } in
            items.into_iter().filter(|it| !it.text.trim().is_empty())
        {
            self.slots.resize(place(seq), Slot::default());
            let size = u16::try_from(open.add(place(seq) as u16, &text) + 1).unwrap_or(u16::MAX);
            self.push(Slot {
                size,
                is_private,
                kind: kind.map_or(0, |kind| kind as u8),
                thread: postings::hash(&thread),
            });
        }
        self.slots.resize(place(last) + 1, Slot::default());
        self.open = Some(open);
    }

    fn push(&mut self, slot: Slot) {
        self.slots.push(slot);
        self.count += usize::from(slot.size > 0);
        self.terms += usize::from(slot.size);
        self.unembedded += usize::from(self.lacks_vector(self.slots.len() - 1));
    }

    fn embed(&mut self, item: i64, bytes: &[u8], keeps_signs: bool) {
        let (place, length) = (place(item), self.is_embedded.len().max(place(item) + 1));
        self.unembedded -= usize::from(self.lacks_vector(place));
        self.is_embedded.resize(length, false);
        self.is_embedded[place] = true;
        if keeps_signs {
            self.signs.resize(length, None);
            self.signs[place] = Vector::signs(bytes);
        }
    }

    fn lacks_vector(&self, place: usize) -> bool {
        self.slots.get(place).is_some_and(|slot| slot.size > 0)
            && self.is_embedded.get(place) != Some(&true)
    }

    fn buckets(&self) -> Vec<Vec<u8>> {
        let terms = (0..BUCKETS)
            .flat_map(|bucket| Some(postcard::to_stdvec(&self.open.as_ref()?.bucket(bucket))));
        terms.chain([postcard::to_stdvec(&self.slots)]).map(Result::unwrap_or_default).collect()
    }
}

fn place(item: i64) -> usize {
    (item % SEGMENT) as usize
}
