//! How fast a recall is among 100,000 memories, and how good among a few.

mod conversations;
pub mod corpus;
mod quality;
pub mod speed;

use hexis_instance::Database;
use hexis_memory::{EmbeddingModel, Vector};
use hexis_protocol::Keypair;
use hexis_store::{Corpus, Store};
use hexis_testkit::world::Api;
use serde_json::json;

use crate::figure::Figure;

pub fn measure_quality() -> Vec<Figure> {
    quality::measure().into_iter().chain(conversations::measure()).collect()
}

/// For filling a database while no gateway would do it quickly enough.
pub async fn open(url: &str) -> Store {
    Store::open(&Database::parse(url, "".as_ref()).unwrap(), &Keypair::generate()).await.unwrap()
}

/// Gives the items from the number `first` on these vectors.
pub async fn put_vectors(
    store: &Store,
    corpus: Corpus,
    first: i64,
    vectors: impl Iterator<Item = Vector>,
) {
    let (mut vectors, state) =
        ((first..).zip(vectors).peekable(), store.corpus_state(corpus).await.unwrap());
    while vectors.peek().is_some() {
        let batch: Vec<_> =
            vectors.by_ref().take(20_000).map(|(item, it)| it.stored(item)).collect();
        store.put_vectors(corpus, EmbeddingModel::English, &batch, &state).await.unwrap();
    }
}

/// The contents of the best five. Fails unless the search used the model, or did not, as said.
fn recall(api: &Api, query: &str, with_model: bool) -> Vec<String> {
    let answer = api.post("/memories/recall", &json!({"query": query, "limit": 5}));
    assert_eq!(answer["notice"].is_null(), with_model, "{answer}");
    let found = answer["items"].as_array().unwrap();
    found.iter().map(|found| found["content"].as_str().unwrap().to_owned()).collect()
}
