//! What the agent remembers, and the search over memories, passages and conversations.
//! `docs/search.md` describes the search.

mod conversations;
mod embedding;
mod error;
mod language_model;
mod memories;
mod new_memory;
mod search;
mod topics;

pub use embedding::{Embedder, Model, Vector};
pub use error::{MemoryError, ModelError, PullError};
pub use hexis_contract::{EmbeddingModel, MemoryId, MemoryKind as Kind};
pub use hexis_downloads::Origin;
pub use hexis_store::Memory;
pub use language_model::{LanguageModel, json_in, list_in};
pub use memories::{Found, Memories, Recall};
pub use new_memory::{MAX_CONTENT, NewMemory, Trust};
pub use search::{Hit, Hits, Scope, Search, same_words};

async fn blocking<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> T {
    match tokio::task::spawn_blocking(work).await.map_err(|error| error.try_into_panic()) {
        Ok(done) => done,
        Err(Ok(panic)) => std::panic::resume_unwind(panic),
        // The runtime is stopping, and drops this task next.
        Err(Err(_cancelled)) => std::future::pending().await,
    }
}
