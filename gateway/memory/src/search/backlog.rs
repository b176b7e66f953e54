//! Giving every item a vector. A search does a little of that itself, and a task does the rest.

use std::sync::Arc;
use std::sync::atomic::Ordering::SeqCst;

use hexis_store::{Corpus, StoreError};

use super::{CORPORA, Search};
use crate::{Model, ModelError, blocking};

/// A search waits for at most this many items with this many bytes: about half a second.
const AWAITED: (usize, usize) = (100, 12_000);
const BATCH: usize = 32;
/// Of one item, the model reads no more than this.
const READ: usize = 1200;

#[derive(Debug, thiserror::Error)]
pub(super) enum BacklogError {
    #[error(transparent)]
    Store(#[from] StoreError),
    #[error(transparent)]
    Model(#[from] ModelError),
}

impl Search {
    /// Has a task index what is new, and embed what lacks a vector of the chosen model.
    pub fn catch_up(self: &Arc<Self>) {
        self.is_behind.store(true, SeqCst);
        let Ok(turn) = Arc::clone(&self.working).try_lock_owned() else { return };
        let search = Arc::clone(self);
        tokio::spawn(async move {
            while search.is_behind.swap(false, SeqCst) {
                match search.embed_next().await {
                    Ok(true) => search.is_behind.store(true, SeqCst),
                    Ok(false) | Err(BacklogError::Model(_)) => {}
                    Err(error) => tracing::warn!("Embedding goes on at the next search: {error}"),
                }
            }
            drop(turn);
            if search.is_behind.load(SeqCst) {
                search.catch_up();
            }
        });
    }

    /// One batch of the first corpus that needs any. Says whether there was one.
    async fn embed_next(&self) -> Result<bool, BacklogError> {
        let (model, mut first) = (self.model(), None);
        for corpus in CORPORA {
            let mut index = self.indexes[corpus as usize].lock().await;
            index.refresh(&self.store, model.kind()).await?;
            first = first.or((index.unembedded() > 0).then_some(corpus));
        }
        let Some(corpus) = first else { return self.offer_signs().await.map(|()| false) };
        self.embed_newest(corpus, &model, false).await
    }

    /// Once every passage is embedded, has pgvector take the signs over, if the database has it.
    async fn offer_signs(&self) -> Result<(), BacklogError> {
        let index = &self.indexes[Corpus::Passages as usize];
        let is_due = { index.lock().await.is_due_for_pgvector(self.pgvector_from) };
        if is_due {
            if let Err(error) = self.store.make_vector_index().await {
                tracing::info!("Searching goes without pgvector: {error}");
            }
            if self.store.has_vector_index().await? {
                index.lock().await.leave_signs_to_database();
            }
        }
        Ok(())
    }

    /// Embeds a small backlog at once, so that what was just stored is found by its meaning.
    pub(super) async fn embed_few(
        &self,
        corpus: Corpus,
        model: &Model,
    ) -> Result<(), BacklogError> {
        let waiting = self.indexes[corpus as usize].lock().await.unembedded();
        if (1..=AWAITED.0).contains(&waiting) {
            self.embed_newest(corpus, model, true).await?;
        }
        Ok(())
    }

    /// Says whether there was anything to embed.
    async fn embed_newest(
        &self,
        corpus: Corpus,
        model: &Model,
        is_awaited: bool,
    ) -> Result<bool, BacklogError> {
        let embedder = self.embedder(model).await?;
        let (backlog, state) = {
            let index = self.indexes[corpus as usize].lock().await;
            (index.backlog(if is_awaited { AWAITED.0 } else { BATCH }), index.state.clone())
        };
        let (mut vectors, mut read) = (Vec::new(), 0);
        // One at a time, so that a gateway that stops waits for no batch.
        for item in self.store.items(corpus, &backlog).await? {
            read += item.text.len().min(READ);
            let embedder = Arc::clone(&embedder);
            let vector = blocking(move || embedder.embed_text(&item.text, is_awaited)).await?;
            vectors.push(vector.stored(item.seq));
            if is_awaited && read > AWAITED.1 {
                break;
            }
        }
        self.store.put_vectors(corpus, model.kind(), &vectors, &state).await?;
        Ok(!vectors.is_empty())
    }
}
