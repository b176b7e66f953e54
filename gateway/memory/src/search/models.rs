//! The embedding model, once it is needed.

use std::sync::Arc;

use hexis_contract::EmbeddingModel;

use super::Search;
use crate::embedding::Stamp;
use crate::{Embedder, Model, ModelError, Vector, blocking};

/// What came of the last attempt to load one. Files that failed are not read again until they change.
pub(super) struct Loaded {
    kind: EmbeddingModel,
    embedder: Result<Arc<Embedder>, (Stamp, ModelError)>,
    /// A turn looks for its message among the tools and among the memories.
    last_query: Option<(String, Vector)>,
}

impl Search {
    /// The one that the settings name.
    pub fn model(&self) -> Model {
        Model::new(&self.cache, (self.choice)())
    }

    pub(crate) async fn embed(&self, model: &Model, text: String) -> Result<Vector, ModelError> {
        let embedder = self.embedder(model).await?;
        blocking(move || embedder.embed_text(&text, true)).await
    }

    /// Once the model is loaded for this, it also embeds what is new.
    pub(crate) async fn embed_query(
        self: &Arc<Self>,
        model: &Model,
        query: &str,
    ) -> Result<Vector, ModelError> {
        let (embedder, query) = (self.embedder(model).await?, query.to_owned());
        let last = self.loaded.lock().await.as_mut().and_then(|loaded| loaded.last_query.take());
        let (query, vector) = match last.filter(|(last, _)| *last == query) {
            Some(last) => last,
            None => {
                blocking(move || embedder.embed_query(&query).map(|vector| (query, vector))).await?
            }
        };
        if let Some(loaded) = self.loaded.lock().await.as_mut().filter(|it| it.kind == model.kind())
        {
            loaded.last_query = Some((query, vector.clone()));
        }
        self.catch_up();
        Ok(vector)
    }

    pub(super) async fn embedder(&self, model: &Model) -> Result<Arc<Embedder>, ModelError> {
        let mut loaded = self.loaded.lock().await;
        match loaded.as_ref().filter(|it| it.kind == model.kind()).map(|it| &it.embedder) {
            Some(Ok(embedder)) => return Ok(Arc::clone(embedder)),
            Some(Err((stamp, error))) if *stamp == model.stamp() => return Err(error.clone()),
            _ => *loaded = None,
        }
        let (own, stamp) = (model.clone(), model.stamp());
        let result = blocking(move || Embedder::load(&own).map(Arc::new)).await;
        // A missing model is told to whoever searches.
        if let Err(error @ (ModelError::Damaged { .. } | ModelError::Failed(_))) = &result {
            tracing::warn!("Searches go by full text only: {error}");
        }
        let embedder = result.clone().map_err(|error| (stamp, error));
        *loaded = Some(Loaded { kind: model.kind(), embedder, last_query: None });
        result
    }
}
