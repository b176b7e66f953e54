//! How fast a recall is among 100,000 memories, and how good among a few.

mod corpus;
mod quality;
mod speed;

use hexis_testkit::world::Api;
use serde_json::json;

use crate::figure::Figure;

pub fn measure() -> Vec<Figure> {
    quality::measure().into_iter().chain(speed::measure()).collect()
}

/// The contents of the best five. Fails unless the search used the model, or did not, as said.
fn recall(api: &Api, query: &str, with_model: bool) -> Vec<String> {
    let answer = api.post("/memories/recall", &json!({"query": query, "limit": 5}));
    assert_eq!(answer["notice"].is_null(), with_model, "{answer}");
    let found = answer["items"].as_array().unwrap();
    found.iter().map(|found| found["content"].as_str().unwrap().to_owned()).collect()
}
