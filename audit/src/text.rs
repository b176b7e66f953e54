//! The words in an entry. The chain keeps only a salted digest of them, so they can be deleted.

use hexis_protocol::Secret;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use crate::hash::hash;

/// Bytes of JSON. A job with no arguments and a usual receipt takes about 1,200.
const MAX_KEPT_FOR_GOOD: usize = 2048;
const SALT: &str = "salt";

/// What stands in the chain, as the field `text`.
#[derive(Serialize, Deserialize)]
struct Digested {
    fields: Vec<String>,
    digest: String,
}

/// What became of an entry's words.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Text {
    /// It never had any beside it.
    Inline,
    Kept,
    Deleted,
}

/// Takes the words out of a new entry, if it has any.
pub(crate) fn take_out(entry: &mut Value) -> Option<Value> {
    let is_wordy = || entry["args"] != json!([]) || entry.to_string().len() > MAX_KEPT_FOR_GOOD;
    let fields: &[&str] = match entry["kind"].as_str()? {
        // A receipt has the argv, and its signature would confirm a guess of that.
        "job" if is_wordy() => &["args", "reason", "receipt"],
        // A denial's reason has the operator's note. Any other names who or what approved.
        "approval" if entry["decision"] == "denied" => {
            &["arguments", "argv", "destination", "reason"]
        }
        "approval" => &["arguments", "argv", "destination"],
        _ => return None,
    };
    let fields: Vec<_> = fields.iter().map(ToString::to_string).collect();
    let mut text = Value::Object(remove(entry, &fields));
    text[SALT] = json!(Secret::random());
    entry["text"] = json!(Digested { fields, digest: hash(&mut text) });
    Some(text)
}

/// Takes them out of an exported entry again. `None` if they do not match their digest.
pub(crate) fn check(entry: &mut Value) -> Option<Text> {
    let Some(digested) = entry.get("text") else { return Some(Text::Inline) };
    let Digested { mut fields, digest } = Digested::deserialize(digested).ok()?;
    fields.push(SALT.to_owned());
    match remove(entry, &fields) {
        text if text.is_empty() => Some(Text::Deleted),
        text => (hash(&mut text.into()) == digest).then_some(Text::Kept),
    }
}

/// Whether the words of a listed entry are gone.
pub fn is_deleted(entry: &Value) -> bool {
    entry.get("text").is_some() && entry.get(SALT).is_none()
}

fn remove(entry: &mut Value, fields: &[String]) -> Map<String, Value> {
    fields.iter().filter_map(|field| entry.as_object_mut()?.remove_entry(field)).collect()
}
