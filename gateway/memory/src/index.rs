//! This gateway's copy of every vector. A search compares with them all, so it misses nothing.

use std::collections::HashMap;

use hexis_store::VectorChange;

use crate::{Kind, Vector, rank};

#[derive(Default)]
pub(crate) struct Index {
    entries: Vec<Entry>,
    places: HashMap<i64, usize>,
    change: i64,
}

struct Entry {
    memory: i64,
    kind: Kind,
    vector: Vector,
}

impl Index {
    /// The last change that it holds.
    pub fn change(&self) -> i64 {
        self.change
    }

    pub fn apply(&mut self, changes: Vec<VectorChange>) {
        for VectorChange { change, memory, vector } in changes {
            self.change = change;
            self.remove(memory);
            if let Some((kind, bytes)) = vector
                && let Some(vector) = Vector::from_bytes(&bytes)
                && vector != Vector::BLANK
            {
                self.places.insert(memory, self.entries.len());
                self.entries.push(Entry { memory, kind, vector });
            }
        }
    }

    /// The similarity to `query` of the `most` nearest memories, and of each of `also`.
    pub fn compare(
        &self,
        query: &Vector,
        kind: Option<Kind>,
        most: usize,
        also: &[i64],
    ) -> HashMap<i64, f32> {
        let probe = query.probe();
        let compared = |entry: &Entry| (entry.memory, probe.similarity(&entry.vector));
        let of_kind =
            self.entries.iter().filter(|entry| kind.is_none_or(|kind| entry.kind == kind));
        let near = of_kind.map(compared).filter(|(_, similarity)| *similarity >= rank::RELEVANT);
        let asked = also.iter().filter_map(|memory| self.entries.get(*self.places.get(memory)?));
        rank::best(near.collect(), most).chain(asked.map(compared)).collect()
    }

    fn remove(&mut self, memory: i64) {
        let Some(place) = self.places.remove(&memory) else { return };
        self.entries.swap_remove(place);
        if let Some(moved) = self.entries.get(place) {
            self.places.insert(moved.memory, place);
        }
    }
}
