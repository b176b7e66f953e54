//! Remembering, recalling and forgetting.

use std::collections::HashMap;

use hexis_contract::MAX_FOUND;
use hexis_store::{MemoryState, Store};
use jiff::Timestamp;

use crate::full_text::FullText;
use crate::meaning::{Meaning, MeaningError};
use crate::rank::Found;
use crate::topics::Topics;
use crate::{Kind, Memory, MemoryError, Model, NewMemory, Vector, rank, words};

/// In characters. A longer query loses its middle.
const MAX_QUERY: usize = 2000;
/// Read beyond the limit, since importance may lift them into it.
const RUNNERS_UP: usize = 20;

pub struct Memories {
    store: Store,
    full_text: FullText,
    meaning: Meaning,
    topics: Topics,
}

#[derive(Debug, Default)]
pub struct Recall {
    /// What is plausibly relevant, best first.
    pub found: Vec<Found>,
    /// Why the search was by full text only, and what mends that.
    pub notice: Option<String>,
}

impl Memories {
    /// Loads nothing.
    pub fn new(store: Store, model: Model) -> Self {
        Self {
            full_text: FullText::new(store.clone()),
            meaning: Meaning::new(store.clone(), model),
            topics: Topics::default(),
            store,
        }
    }

    pub fn model(&self) -> &Model {
        self.meaning.model()
    }

    /// The same content again returns the first memory, with the higher of the two importances.
    pub async fn remember(&self, new: NewMemory) -> Result<Memory, MemoryError> {
        let mut entry = new.entry(None)?;
        // Only a recall is worth loading the model for, and it embeds what was left without.
        if self.meaning.is_loaded() {
            let vector = self.meaning.embed(entry.content.clone()).await.ok();
            entry.vector = vector.as_ref().map(Vector::to_bytes);
        }
        Ok(self.store.add_memories(&[entry], Timestamp::now()).await?.remove(0))
    }

    /// With no memories, it loads no model.
    pub async fn recall(
        &self,
        query: &str,
        kind: Option<Kind>,
        limit: usize,
    ) -> Result<Recall, MemoryError> {
        let (query, limit) = (shorten(query), limit.min(MAX_FOUND));
        let state = self.store.memory_state().await?;
        if state.newest == 0 || limit == 0 || query.is_empty() {
            return Ok(Recall::default());
        }
        let (shares, prepared) =
            tokio::join!(self.full_text.search(&query, kind, state), self.prepare(&query, state),);
        let (shares, most) = (shares?, limit + RUNNERS_UP);
        let (similarities, notice) = match prepared {
            Ok(Prepared { vector, notice, .. }) if vector == Vector::BLANK => {
                (HashMap::new(), notice)
            }
            Ok(Prepared { vector, change, notice }) => {
                let holders = shares.keys().copied().collect();
                (self.meaning.compare(vector, kind, most, holders, change).await?, notice)
            }
            Err(MeaningError::Model(why)) => {
                (HashMap::new(), Some(format!("Searched by full text only: {why}")))
            }
            Err(MeaningError::Store(error)) => return Err(error.into()),
        };
        let scores = rank::shortlist(&shares, &similarities, most);
        let listed: Vec<i64> = scores.keys().copied().collect();
        let mut found = rank::order(self.store.memories_numbered(&listed).await?, &scores);
        found.truncate(limit);
        Ok(Recall { found, notice })
    }

    /// Whether `message` bears on each of `topics`. With no topics, it loads no model.
    pub async fn bears_on(&self, message: &str, topics: &[String]) -> Vec<bool> {
        if topics.is_empty() {
            return Vec::new();
        }
        self.topics.matching(&self.meaning, &shorten(message), topics).await
    }

    /// Forgets the memory whose id begins with `id`, and returns it.
    pub async fn forget(&self, id: &str) -> Result<Memory, MemoryError> {
        let memory = self.store.find_memory(id).await?;
        self.store.forget_memory(&memory).await?;
        Ok(memory)
    }

    pub async fn count(&self) -> Result<u64, MemoryError> {
        Ok(self.store.count_memories().await?)
    }

    async fn prepare(&self, query: &str, state: MemoryState) -> Result<Prepared, MeaningError> {
        let vector = self.meaning.embed(query.to_owned()).await?;
        if !state.any_unembedded {
            return Ok(Prepared { vector, change: state.vector_change, notice: None });
        }
        let notice = match self.meaning.embed_backlog().await {
            Ok(true) => None,
            Ok(false) => Some("they are still being embedded. Try again shortly.".to_owned()),
            // Such as a full disk, which need not stop a search.
            Err(error) => Some(error.to_string()),
        };
        Ok(Prepared {
            vector,
            change: self.store.memory_state().await?.vector_change,
            notice: notice.map(|why| format!("Searched some memories by full text only: {why}")),
        })
    }
}

/// What a search by meaning starts from.
struct Prepared {
    vector: Vector,
    change: i64,
    notice: Option<String>,
}

fn shorten(query: &str) -> String {
    let mut characters: Vec<char> = query.trim().chars().collect();
    words::keep_ends(&mut characters, MAX_QUERY);
    characters.into_iter().collect()
}
