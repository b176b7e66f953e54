//! Whether a message bears on some short texts, such as tools' descriptions.

use std::collections::HashMap;
use std::sync::Arc;

use tokio::sync::Mutex;

use crate::search::subjects;
use crate::{EmbeddingModel, Search, Vector};

/// Words that agree in this many letters count as one: "forecast" and "forecasts".
const STEM: usize = 5;
const MAX_KEPT: usize = 1000;

#[derive(Default)]
pub(crate) struct Topics(Mutex<(EmbeddingModel, HashMap<String, Vector>)>);

impl Topics {
    /// By a word in common or, where the model is installed, by meaning.
    pub async fn matching(
        &self,
        search: &Arc<Search>,
        message: &str,
        topics: &[String],
    ) -> Vec<bool> {
        let (said, model) = (stems(message), search.model());
        let direction = search.embed_query(&model, message).await.ok();
        let ((known, vectors), mut verdicts) = (&mut *self.0.lock().await, Vec::new());
        if vectors.len() > MAX_KEPT || *known != model.kind() {
            (*known, *vectors) = (model.kind(), HashMap::new());
        }
        for topic in topics {
            if direction.is_some()
                && !vectors.contains_key(topic)
                && let Ok(vector) = search.embed(&model, topic.clone()).await
            {
                vectors.insert(topic.clone(), vector);
            }
            let near = direction.as_ref().zip(vectors.get(topic));
            let is_near = near.is_some_and(|(from, to)| from.similarity(to) >= model.relevant());
            verdicts.push(is_near || stems(topic).iter().any(|stem| said.contains(stem)));
        }
        verdicts
    }
}

fn stems(text: &str) -> Vec<String> {
    let stem = |word: &String| word.trim_end_matches('s').chars().take(STEM).collect();
    subjects(text).iter().map(stem).collect()
}
