//! Text to vector. Everything here blocks.

mod bert;
mod english;
mod model;
mod unigram;
mod vector;

use std::sync::Arc;

use hexis_contract::EmbeddingModel;
use rten::ThreadPool;

use self::bert::Bert;
use self::english::English;
pub use self::model::Model;
pub(crate) use self::model::Stamp;
use self::unigram::Unigram;
pub(crate) use self::vector::Signs;
pub use self::vector::Vector;
use crate::ModelError;

/// With the two that mark a text's ends, the length that the models were trained on.
const TEXT_TOKENS: usize = 254;
/// Somebody waits for a query, and its time grows with its length.
const QUERY_TOKENS: usize = 94;
/// No more of a text can fill those.
const MAX_CHARACTERS: usize = 3000;

pub struct Embedder {
    network: Network,
    /// The second thread halves the time of a long message. A sentence is too little work for more.
    prompt: Arc<ThreadPool>,
    /// One thread, so that a large backlog leaves the machine usable.
    background: Arc<ThreadPool>,
}

enum Network {
    English(Box<English>),
    Multilingual(Box<(Unigram, Bert)>),
}

impl Embedder {
    pub fn load(model: &Model) -> Result<Self, ModelError> {
        let [prompt, background] =
            [2, 1].map(|threads| Arc::new(ThreadPool::with_num_threads(threads)));
        let [tokenizer, weights] = model.parts();
        let tokenizer = model.read(tokenizer)?;
        let network = prompt.run(|| match model.kind() {
            EmbeddingModel::English => {
                Ok(Network::English(English::load(&tokenizer, model.read(weights)?)?.into()))
            }
            EmbeddingModel::Multilingual => Ok(Network::Multilingual(
                (Unigram::load(&tokenizer)?, Bert::load(model.open(weights)?)?).into(),
            )),
        })?;
        Ok(Self { network, prompt, background })
    }

    pub fn embed_query(&self, text: &str) -> Result<Vector, ModelError> {
        self.embed(text, QUERY_TOKENS, &self.prompt)
    }

    pub fn embed_text(&self, text: &str, is_awaited: bool) -> Result<Vector, ModelError> {
        self.embed(text, TEXT_TOKENS, if is_awaited { &self.prompt } else { &self.background })
    }

    /// One text at a time: the English model scales its numbers to a whole batch, so a text's vector
    /// would depend on its neighbours.
    fn embed(
        &self,
        text: &str,
        most: usize,
        threads: &Arc<ThreadPool>,
    ) -> Result<Vector, ModelError> {
        // Neither tokenizer takes these out itself.
        let text = shorten(text, MAX_CHARACTERS).replace(hexis_text::is_hidden, " ");
        let states = match &self.network {
            Network::English(english) => english.states(&text, most, threads)?,
            Network::Multilingual(parts) => {
                threads.run(|| parts.1.states(&parts.0.tokens(&text, most)))?
            }
        };
        Ok(Vector::mean(&states))
    }
}

/// Takes out the middle, since a long message mostly has its point at the start or at the end.
pub(crate) fn keep_ends<T>(items: &mut Vec<T>, most: usize) {
    let excess = items.len().saturating_sub(most);
    if excess > 0 {
        items.drain(most / 2..most / 2 + excess);
    }
}

/// The ends of a text, with at most `most` characters.
pub(crate) fn shorten(text: &str, most: usize) -> String {
    let mut characters: Vec<char> = text.trim().chars().collect();
    keep_ends(&mut characters, most);
    characters.into_iter().collect()
}
