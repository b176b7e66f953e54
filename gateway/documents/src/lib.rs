//! The cabinet of ingested documents, the desk, and the facts that a model draws from them.
//! `docs/documents.md` describes them.

mod cabinet;
mod child;
mod desk;
mod error;
mod extract;
mod ingest;
mod ocr;
mod study;

use std::sync::Arc;

use futures_util::future::BoxFuture;
use hexis_memory::{LanguageModel, Memories};
use hexis_policy::flow::Marks;
pub use hexis_reader::Hints;
use hexis_store::Store;
use tokio::sync::Semaphore;

pub use crate::error::DocumentError;
pub use crate::ingest::Source;

/// What a document bears, and all that comes from one.
pub const MARKS: Marks = Marks::BOTH;
/// How many files are parsed at once. Each may take a core and a GiB.
const READERS: usize = 2;

pub struct Documents {
    store: Store,
    memories: Arc<Memories>,
    readers: Semaphore,
    pub model: Arc<dyn LanguageModel>,
}

/// Gets the words of a recording.
pub trait Transcriber: Sync {
    fn transcribe<'a>(&'a self, recording: &'a [u8]) -> BoxFuture<'a, Result<String, String>>;
}

impl Documents {
    pub fn new(store: Store, memories: Arc<Memories>, model: Arc<dyn LanguageModel>) -> Self {
        Self { store, memories, readers: Semaphore::new(READERS), model }
    }
}

type Result<T, E = DocumentError> = std::result::Result<T, E>;
