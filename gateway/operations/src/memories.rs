//! Listing, searching, adding and forgetting memories.

use hexis_contract::api::{Forget, ListMemories, PullModel, Recall, Remember};
use hexis_contract::{Found, Memory, Page, Recalled};
use hexis_memory::{self as memory, Kind, MemoryError, Origin};
use hexis_policy::flow::Marks;

use crate::{Access, OperationError, Result, page};

const DEFAULT_FOUND: usize = 10;
const DEFAULT_IMPORTANCE: f64 = 0.5;

pub async fn list(gateway: Access, ListMemories(query): ListMemories) -> Result<Page<Memory>> {
    let limit = page::limit(query.limit);
    let items = gateway.store.memories(query.kind, query.cursor, limit + 1).await?;
    let Page { items, next } = page::cut(items, limit, |memory| memory.seq);
    Ok(Page { items: items.into_iter().map(Memory::from).collect(), next })
}

/// A POST, since a query may be longer than a URL.
pub async fn recall(gateway: Access, Recall(asked): Recall) -> Result<Recalled> {
    let limit = asked.limit.unwrap_or(DEFAULT_FOUND);
    let memory::Recall { found, notice } =
        gateway.memories.recall(&asked.query, asked.kind, limit).await?;
    let found = found.into_iter().map(|it| Found { memory: it.memory.into(), score: it.score });
    Ok(Recalled { items: found.collect(), notice })
}

pub async fn add(gateway: Access, Remember(asked): Remember) -> Result<Memory> {
    let new = memory::NewMemory {
        content: asked.content,
        kind: asked.kind.unwrap_or(Kind::Semantic),
        importance: asked.importance.unwrap_or(DEFAULT_IMPORTANCE),
        source: asked.source.unwrap_or_else(|| "gateway".to_owned()),
        marks: Marks { private: asked.private, foreign: false },
    };
    Ok(gateway.memories.remember(new).await?.into())
}

pub async fn forget(gateway: Access, Forget(id): Forget) -> Result<Memory> {
    Ok(gateway.brain.forget(&id).await?.into())
}

pub async fn pull(gateway: Access, PullModel(): PullModel) -> Result {
    let pull = move || {
        let model = gateway.memories.model();
        if model.is_intact() { Ok(()) } else { model.pull(&Origin::hub(), &|_| ()) }
    };
    tokio::task::spawn_blocking(pull)
        .await
        .map_err(OperationError::unavailable)?
        .map_err(OperationError::upstream)?;
    Ok(())
}

impl From<MemoryError> for OperationError {
    fn from(error: MemoryError) -> Self {
        use MemoryError::*;
        match error {
            Store(error) => error.into(),
            Empty | TooLong { .. } | Importance(_) => Self::invalid(error),
        }
    }
}
