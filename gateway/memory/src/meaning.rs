//! The search by meaning: the model once it is needed, and a vector for every memory.

use std::collections::HashMap;
use std::panic::resume_unwind;
use std::sync::{Arc, OnceLock};

use hexis_store::{Store, StoreError};
use tokio::sync::{Mutex, OwnedMutexGuard};

use crate::index::Index;
use crate::model::Stamp;
use crate::{Embedder, Kind, Model, ModelError, Vector};

/// How many memories are embedded at a time. A search waits for one such batch: about half a
/// second.
const BATCH: u32 = 100;
const CHANGES_AT_ONCE: u32 = 2000;

pub(crate) struct Meaning {
    store: Store,
    model: Model,
    embedder: OnceLock<Arc<Embedder>>,
    /// Held while loading. The files that failed are not read again until they change.
    failure: Mutex<Option<(Stamp, ModelError)>>,
    index: Arc<Mutex<Index>>,
    /// Held by a search while it embeds a batch, so that others wait for that batch too.
    first_batch: Mutex<()>,
    /// Held while memories are being embedded.
    embedding: Arc<Mutex<()>>,
}

#[derive(Debug, thiserror::Error)]
pub(crate) enum MeaningError {
    #[error(transparent)]
    Store(#[from] StoreError),
    #[error(transparent)]
    Model(#[from] ModelError),
}

impl Meaning {
    pub fn new(store: Store, model: Model) -> Self {
        Self {
            store,
            model,
            embedder: OnceLock::new(),
            failure: Mutex::default(),
            index: Arc::default(),
            first_batch: Mutex::default(),
            embedding: Arc::default(),
        }
    }

    pub fn model(&self) -> &Model {
        &self.model
    }

    pub fn is_loaded(&self) -> bool {
        self.embedder.get().is_some()
    }

    pub async fn embed(&self, text: String) -> Result<Vector, ModelError> {
        let embedder = self.embedder().await?;
        blocking(move || embedder.embed(&text)).await
    }

    /// Embeds the newest memories that lack a vector, and leaves any others to a task of their
    /// own. Says whether that was all of them.
    pub async fn embed_backlog(&self) -> Result<bool, MeaningError> {
        let embedder = self.embedder().await?;
        let _first_batch = self.first_batch.lock().await;
        let Ok(turn) = Arc::clone(&self.embedding).try_lock_owned() else { return Ok(false) };
        let more = embed_batch(&self.store, &embedder).await?;
        if more {
            tokio::spawn(embed_rest(self.store.clone(), embedder, turn));
        }
        Ok(!more)
    }

    /// Like [`Index::compare`], once the index holds the change numbered `change`.
    pub async fn compare(
        &self,
        query: Vector,
        kind: Option<Kind>,
        most: usize,
        also: Vec<i64>,
        change: i64,
    ) -> Result<HashMap<i64, f32>, StoreError> {
        let mut index = Arc::clone(&self.index).lock_owned().await;
        if change != index.change() {
            self.catch_up(&mut index).await?;
        }
        Ok(blocking(move || index.compare(&query, kind, most, &also)).await)
    }

    async fn catch_up(&self, index: &mut Index) -> Result<(), StoreError> {
        loop {
            let changes = self.store.vector_changes(index.change(), CHANGES_AT_ONCE).await?;
            let more = changes.len() == CHANGES_AT_ONCE as usize;
            index.apply(changes);
            if !more {
                return Ok(());
            }
        }
    }

    async fn embedder(&self) -> Result<Arc<Embedder>, ModelError> {
        let mut failure = self.failure.lock().await;
        if let Some(embedder) = self.embedder.get() {
            return Ok(Arc::clone(embedder));
        }
        let (model, stamp) = (self.model.clone(), self.model.stamp());
        if let Some((_, error)) = failure.as_ref().filter(|(failed, _)| *failed == stamp) {
            return Err(error.clone());
        }
        match blocking(move || Embedder::load(&model)).await {
            Ok(embedder) => Ok(Arc::clone(self.embedder.get_or_init(|| Arc::new(embedder)))),
            Err(error) => {
                tracing::warn!("Memories are searched by full text only: {error}");
                *failure = Some((stamp, error.clone()));
                Err(error)
            }
        }
    }
}

async fn embed_rest(store: Store, embedder: Arc<Embedder>, _turn: OwnedMutexGuard<()>) {
    loop {
        match embed_batch(&store, &embedder).await {
            Ok(true) => {}
            Ok(false) => return tracing::info!("Every memory is embedded"),
            Err(error) => return tracing::warn!("Embedding goes on at the next recall: {error}"),
        }
    }
}

/// Says whether more are waiting.
async fn embed_batch(store: &Store, embedder: &Arc<Embedder>) -> Result<bool, MeaningError> {
    let waiting = store.unembedded_memories(BATCH + 1).await?;
    let more = waiting.len() > BATCH as usize;
    let mut vectors = Vec::new();
    // One at a time, so that a query gets its turn and a gateway that stops waits for no batch.
    for memory in waiting.into_iter().take(BATCH as usize) {
        let embedder = Arc::clone(embedder);
        let vector = blocking(move || embedder.embed(&memory.content)).await?;
        vectors.push((memory.seq, vector.to_bytes()));
    }
    store.embed_memories(&vectors).await?;
    Ok(more)
}

async fn blocking<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> T {
    match tokio::task::spawn_blocking(work).await.map_err(|error| error.try_into_panic()) {
        Ok(done) => done,
        Err(Ok(panic)) => resume_unwind(panic),
        // The runtime is stopping, and drops this task next.
        Err(Err(_cancelled)) => std::future::pending().await,
    }
}
