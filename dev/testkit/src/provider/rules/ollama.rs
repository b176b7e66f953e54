//! The fields are those of ollama/_types.py.

use serde_json::Value;

use super::{Unanswered, Verdict, fields, require};
use crate::provider::wire::{items, text};

const DEFAULT_CONTEXT: u64 = 4096;
const BYTES_PER_TOKEN: u64 = 4;

pub(super) fn check(body: &Value) -> Verdict {
    fields(body, "model messages", "stream tools options")?;
    let (mut unanswered, mut bytes) = (Unanswered::default(), body["tools"].to_string().len());
    for message in items(&body["messages"]) {
        fields(message, "role", "content thinking images tool_name tool_calls")?;
        require(message["content"].is_string(), "content: a string is required")?;
        bytes += text(&message["content"]).len();
        match text(&message["role"]) {
            "tool" => unanswered.answer(&message["tool_name"])?,
            _ => unanswered.none()?,
        }
        for call in items(&message["tool_calls"]) {
            require(call["function"]["arguments"].is_object(), "arguments: an object is required")?;
            unanswered.0.push(&call["function"]["name"]);
        }
    }
    // Ollama drops the oldest messages in silence (server/prompt.go in ollama/ollama). A test must
    // hear of that, so here it is a refusal.
    let context = body["options"]["num_ctx"].as_u64().unwrap_or(DEFAULT_CONTEXT);
    require(bytes as u64 <= context * BYTES_PER_TOKEN, "the start would be dropped")?;
    unanswered.none()
}
