//! What the agent remembers, and the search over it: full text from the database, joined with
//! embeddings that are computed here. `docs/memory.md` describes the search.

mod embedder;
mod error;
mod full_text;
mod index;
mod meaning;
mod memories;
mod model;
mod new_memory;
mod rank;
mod topics;
mod vector;
mod words;

pub use embedder::Embedder;
pub use error::{MemoryError, ModelError, PullError};
pub use hexis_contract::{MemoryId, MemoryKind as Kind};
pub use hexis_downloads::Origin;
pub use hexis_store::Memory;
pub use memories::{Memories, Recall};
pub use model::Model;
pub use new_memory::{MAX_CONTENT, NewMemory};
pub use rank::Found;
pub use vector::Vector;
