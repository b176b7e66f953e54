//! Listing, searching, adding, correcting and forgetting memories.

use hexis_contract::api::{
    CorrectMemory, Forget, ListMemories, PullModel, Recall, Remember, SearchConversations,
    ShowMemory,
};
use hexis_contract::{Found, FoundMessages, Memory, MemoryDetail, Page, Recalled};
use hexis_memory::{self as memory, Kind, MemoryError, Origin, Trust};
use hexis_policy::flow::Marks;

use crate::{Access, OperationError, Result, page};

const DEFAULT_FOUND: usize = 10;
const DEFAULT_IMPORTANCE: f64 = 0.5;

pub async fn list(gateway: Access, ListMemories(query): ListMemories) -> Result<Page<Memory>> {
    let limit = page::limit(query.limit);
    let items = gateway
        .store
        .memories(query.kind, query.status.unwrap_or_default(), query.cursor, limit + 1)
        .await?;
    let Page { items, next } = page::cut(items, limit, |memory| memory.seq);
    Ok(Page { items: items.into_iter().map(|it| it.shown).collect(), next })
}

pub async fn show(gateway: Access, ShowMemory(id): ShowMemory) -> Result<MemoryDetail> {
    let memory = gateway.store.find_memory(&id).await?;
    let earlier = gateway.store.earlier_memories(&memory).await?.into_iter();
    Ok(MemoryDetail { memory: memory.shown, earlier: earlier.map(|it| it.shown).collect() })
}

pub async fn search_conversations(
    gateway: Access,
    SearchConversations(asked): SearchConversations,
) -> Result<FoundMessages> {
    Ok(gateway.memories.search_conversations(asked, None).await?)
}

/// A POST, since a query may be longer than a URL.
pub async fn recall(gateway: Access, Recall(asked): Recall) -> Result<Recalled> {
    let limit = asked.limit.unwrap_or(DEFAULT_FOUND);
    let memory::Recall { found, notice } =
        gateway.memories.recall(&asked.query, asked.kind, limit).await?;
    let found = found.into_iter().map(|it| Found { memory: it.memory.shown, score: it.score });
    Ok(Recalled { items: found.collect(), notice })
}

pub async fn add(gateway: Access, Remember(asked): Remember) -> Result<Memory> {
    let new = memory::NewMemory {
        content: asked.content,
        kind: asked.kind.unwrap_or(Kind::Semantic),
        importance: asked.importance.unwrap_or(DEFAULT_IMPORTANCE),
        trust: asked.trust.unwrap_or(Trust::OPERATOR),
        permanent: false,
        source: asked.source.unwrap_or_else(|| "gateway".to_owned()),
        marks: Marks { private: asked.private, foreign: false },
    };
    Ok(gateway.memories.remember(new).await?.shown)
}

pub async fn correct(gateway: Access, CorrectMemory(id, asked): CorrectMemory) -> Result<Memory> {
    let (old, source) = (gateway.memories.find(&id).await?, gateway.caller.name.clone());
    Ok(gateway
        .memories
        .correct(&old, asked.content, source, Trust::OPERATOR, Marks::NONE)
        .await?
        .shown)
}

pub async fn forget(gateway: Access, Forget(id): Forget) -> Result<Memory> {
    Ok(gateway.brain.forget(&id).await?.shown)
}

pub async fn pull(gateway: Access, PullModel(): PullModel) -> Result {
    let model = gateway.memories.search.model();
    let pull = move || {
        if model.is_intact() { Ok(()) } else { model.pull(&Origin::hub(), &|_| ()) }
    };
    tokio::task::spawn_blocking(pull)
        .await
        .map_err(OperationError::unavailable)?
        .map_err(OperationError::upstream)?;
    gateway.memories.search.catch_up();
    Ok(())
}

impl From<MemoryError> for OperationError {
    fn from(error: MemoryError) -> Self {
        use MemoryError::*;
        match error {
            Store(error) => error.into(),
            Empty | TooLong { .. } | Importance(_) | Trust(_) => Self::invalid(error),
        }
    }
}
