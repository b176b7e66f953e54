//! Asking the agent's model for something, outside any conversation.

use futures_util::future::BoxFuture;
use serde::de::DeserializeOwned;
use serde_json::Value;

/// The agent's model, with no tools and no conversation.
pub trait LanguageModel: Send + Sync {
    /// Why it cannot be asked, if it cannot.
    fn obstacle(&self) -> Option<String>;
    fn ask<'a>(&'a self, task: &'a str, text: String) -> BoxFuture<'a, Result<String, String>>;
}

/// The first JSON in an answer. Models put words or a fence around it.
pub fn json_in(answer: &str) -> impl Iterator<Item = Value> {
    let value_at = |(at, _)| {
        serde_json::Deserializer::from_str(&answer[at..]).into_iter::<Value>().next()?.ok()
    };
    answer.match_indices(['{', '[']).take(2).filter_map(value_at)
}

/// The items of the list `field` in an answer, or of a bare list. One of the wrong shape is left out.
pub fn list_in<T: DeserializeOwned>(answer: &str, field: &str) -> Result<Vec<T>, String> {
    let list = json_in(answer).find_map(|value| match value.get(field) {
        Some(list) => list.as_array().cloned(),
        None => value.as_array().filter(|all| all.iter().all(Value::is_object)).cloned(),
    });
    let list = list.ok_or("the model did not answer with the JSON that it was asked for")?;
    Ok(list.into_iter().flat_map(serde_json::from_value).collect())
}
