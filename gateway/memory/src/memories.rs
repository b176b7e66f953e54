//! Remembering, recalling, correcting and forgetting.

use std::sync::Arc;

use hexis_contract::MAX_FOUND;
use hexis_policy::flow::Marks;
use hexis_store::{Corpus, Store};
use jiff::Timestamp;

use crate::topics::Topics;
use crate::{Hit, Hits, Kind, Memory, MemoryError, NewMemory, Scope, Search};

/// Read beyond the limit, since importance and trust may lift them into it.
const RUNNERS_UP: usize = 20;
/// The part of a score that depends on each of those: enough to order near ties, and no more.
const TIE_BREAK: f64 = 0.05;

pub struct Memories {
    pub(crate) store: Store,
    pub search: Arc<Search>,
    topics: Topics,
}

#[derive(Debug, Default)]
pub struct Recall {
    /// What is plausibly relevant, best first.
    pub found: Vec<Found>,
    /// Why the search was by full text only, and what mends that.
    pub notice: Option<String>,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Found {
    pub memory: Memory,
    /// From 0 to 1.
    pub score: f64,
}

impl Memories {
    /// Loads nothing.
    pub fn new(search: Search) -> Self {
        Self { store: search.store().clone(), search: Arc::new(search), topics: Topics::default() }
    }

    /// The same content again returns the first memory, with the higher of the two importances.
    pub async fn remember(&self, new: NewMemory) -> Result<Memory, MemoryError> {
        Ok(self.store.add_memories(&[new.entry()?], Timestamp::now()).await?.remove(0))
    }

    /// Puts `content` in the place of a memory, which is kept as an earlier version. The new one is
    /// as important and as private.
    pub async fn correct(
        &self,
        old: &Memory,
        content: String,
        source: String,
        trust: f64,
        marks: Marks,
    ) -> Result<Memory, MemoryError> {
        let marks = Marks { private: marks.private || old.marks.private, ..marks };
        let (kind, importance, permanent) = (old.kind, old.importance, old.permanent);
        let new = NewMemory { content, kind, importance, trust, permanent, source, marks };
        Ok(self.store.correct_memory(old, &new.entry()?, Timestamp::now()).await?)
    }

    /// With no memories, it loads no model.
    pub async fn recall(
        &self,
        query: &str,
        kind: Option<Kind>,
        limit: usize,
    ) -> Result<Recall, MemoryError> {
        self.recall_within(query, Scope { kind, ..Scope::default() }, limit).await
    }

    pub async fn recall_within(
        &self,
        query: &str,
        scope: Scope,
        limit: usize,
    ) -> Result<Recall, MemoryError> {
        let (limit, is_public) = (limit.min(MAX_FOUND), scope.is_public);
        let Hits { hits, notice } =
            self.search.find(Corpus::Memories, query, scope, limit + RUNNERS_UP).await?;
        let weigh = |memory: Memory| {
            let weight = 1.0 - TIE_BREAK * (2.0 - memory.importance - memory.trust);
            Found { score: Hit::score_of(&hits, memory.seq) * weight, memory }
        };
        let mut memories = self.store.memories_numbered(&Hit::items(&hits)).await?;
        // One may have become private since it was indexed.
        memories.retain(|memory| !(is_public && memory.marks.private));
        let mut found: Vec<_> = memories.into_iter().map(weigh).collect();
        found.sort_by(|a, b| b.score.total_cmp(&a.score).then(b.memory.seq.cmp(&a.memory.seq)));
        found.truncate(limit);
        Ok(Recall { found, notice })
    }

    /// The agent has been told these, which keeps them from fading.
    pub async fn note_recalled(&self, found: &[Found]) {
        let episodic = found.iter().filter(|it| it.memory.kind == Kind::Episodic);
        let seqs: Vec<_> = episodic.map(|it| it.memory.seq).collect();
        // A full disk must not cost the recall.
        if !seqs.is_empty()
            && let Err(error) = self.store.note_recalled(&seqs, Timestamp::now()).await
        {
            tracing::warn!("Cannot note that memories were recalled: {error}");
        }
    }

    /// Whether `message` bears on each of `topics`. With no topics, it loads no model.
    pub async fn bears_on(&self, message: &str, topics: &[String]) -> Vec<bool> {
        if topics.is_empty() {
            return Vec::new();
        }
        self.topics.matching(&self.search, message, topics).await
    }

    /// The memory whose id begins with `id`.
    pub async fn find(&self, id: &str) -> Result<Memory, MemoryError> {
        Ok(self.store.find_memory(id).await?)
    }

    /// Forgets the memory whose id begins with `id`, with its earlier versions, and returns it.
    pub async fn forget(&self, id: &str) -> Result<Memory, MemoryError> {
        let memory = self.find(id).await?;
        self.store.forget_memory(&memory).await?;
        Ok(memory)
    }

    pub async fn count(&self) -> Result<u64, MemoryError> {
        Ok(self.store.count_memories().await?)
    }
}
