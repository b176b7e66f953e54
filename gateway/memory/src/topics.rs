//! Whether a message bears on some short texts, such as tools' descriptions.

use std::collections::HashMap;

use tokio::sync::Mutex;

use crate::meaning::Meaning;
use crate::rank::RELEVANT;
use crate::{Vector, words};

/// Words that agree in this many letters count as one: "forecast" and "forecasts".
const STEM: usize = 5;
const MAX_KEPT: usize = 1000;

#[derive(Default)]
pub(crate) struct Topics(Mutex<HashMap<String, Vector>>);

impl Topics {
    /// By a word in common or, where the model is installed, by meaning.
    pub async fn matching(&self, meaning: &Meaning, message: &str, topics: &[String]) -> Vec<bool> {
        let said: Vec<_> =
            words::subjects(words::of_memory(message)).iter().map(|it| stem(it)).collect();
        let direction = meaning.embed(message.to_owned()).await.ok().map(|vector| vector.probe());
        let (mut vectors, mut verdicts) = (self.0.lock().await, Vec::new());
        if vectors.len() > MAX_KEPT {
            vectors.clear();
        }
        for topic in topics {
            if direction.is_some()
                && !vectors.contains_key(topic)
                && let Ok(vector) = meaning.embed(topic.clone()).await
            {
                vectors.insert(topic.clone(), vector);
            }
            let near = direction.as_ref().zip(vectors.get(topic));
            let shared =
                words::subjects(words::of_memory(topic)).iter().any(|it| said.contains(&stem(it)));
            verdicts.push(shared || near.is_some_and(|(from, to)| from.similarity(to) >= RELEVANT));
        }
        verdicts
    }
}

fn stem(word: &str) -> String {
    word.trim_end_matches('s').chars().take(STEM).collect()
}
