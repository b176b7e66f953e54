//! Anthropic's Messages API.

use hexis_contract::ToolRequest;
use serde_json::{Value, json};

use super::{Fields, Reader, append, parse_arguments, pick, text};
use crate::provider::names::Tool;
use crate::provider::reply::{Draft, End};
use crate::provider::request::{Entry, Outcome, Part, Request};
use crate::provider::{Model, Picture, Stop};

pub(super) const VERSION: &str = "2023-06-01";
/// The API wants a limit. Every current model allows this one.
const MAX_TOKENS: u32 = 64_000;
const INPUT: [&str; 3] = ["input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens"];

#[derive(Default)]
pub(super) struct Events {
    /// The content block that is open, and the arguments so far if it is a call.
    block: Fields,
    arguments: String,
    usage: Fields,
    stop_reason: String,
}

pub(super) fn body(model: &Model, request: &Request) -> Value {
    let tool = |Tool { name, own, schema, .. }: &Tool| json!({"name": name, "description": own.description, "input_schema": schema});
    // The mark at the top stands for the last message. That on the system prompt lets a new
    // conversation find the tools in the cache.
    let cached = json!({"type": "ephemeral"});
    json!({
        "model": model.name,
        "max_tokens": model.max_output_tokens.unwrap_or(MAX_TOKENS),
        "stream": true,
        "cache_control": cached,
        "tools": Value::from_iter(request.tools.iter().map(tool)),
        "system": [{"type": "text", "text": request.system, "cache_control": cached}],
        "messages": Value::from_iter(request.entries.iter().map(message)),
    })
}

fn message(entry: &Entry) -> Value {
    let (role, content): (_, Value) = match entry {
        Entry::User(text, pictures) if pictures.is_empty() => ("user", text.as_str().into()),
        Entry::User(text, pictures) => {
            let said = json!({"type": "text", "text": text});
            ("user", pictures.iter().copied().map(image).chain([said]).collect())
        }
        Entry::Assistant(parts) => ("assistant", parts.iter().map(block).collect()),
        Entry::Results(results) => ("user", results.iter().map(result).collect()),
    };
    json!({"role": role, "content": content})
}

fn block(part: &Part) -> Value {
    match part {
        Part::Reasoning(block) => (*block).clone(),
        Part::Text(text, _) => json!({"type": "text", "text": text}),
        Part::Call(ToolRequest { id, tool, arguments }, _) => {
            json!({"type": "tool_use", "id": id, "name": tool, "input": arguments})
        }
    }
}

fn image(picture: &Picture) -> Value {
    let Picture { media_type, base64, .. } = picture;
    json!({"type": "image", "source": {"type": "base64", "media_type": media_type, "data": **base64}})
}

fn result(Outcome { call_id, text, picture, .. }: &Outcome) -> Value {
    let content = picture.map_or(json!(text), |picture| {
        let said = (!text.trim().is_empty()).then(|| json!({"type": "text", "text": text}));
        said.into_iter().chain([image(picture)]).collect()
    });
    json!({"type": "tool_result", "tool_use_id": call_id, "content": content})
}

impl Reader for Events {
    fn read(&mut self, event: Value, draft: &mut Draft) {
        let delta = &event["delta"];
        match text(&event["type"]) {
            "message_start" => self.count(&event["message"]["usage"], draft),
            "content_block_start" => {
                let block = &event["content_block"];
                self.block = block.as_object().cloned().unwrap_or_default();
                if block["type"] == "text" {
                    draft.mark_text(draft.written().len(), Fields::new());
                    draft.text(text(&block["text"]));
                }
            }
            "content_block_delta" => {
                draft.text(text(&delta["text"]));
                self.arguments += text(&delta["partial_json"]);
                for field in ["thinking", "signature"] {
                    if let Some(piece) = delta[field].as_str() {
                        append(self.block.entry(field).or_insert(Value::Null), piece);
                    }
                }
            }
            "content_block_stop" => self.close_block(draft),
            "message_delta" => {
                self.stop_reason += text(&delta["stop_reason"]);
                self.count(&event["usage"], draft);
            }
            "message_stop" => {
                let end = match self.stop_reason.as_str() {
                    "max_tokens" | "model_context_window_exceeded" => End::Stop(Stop::TooLong),
                    reason @ "refusal" => End::Stop(Stop::Filtered(reason.to_owned())),
                    reason @ "schema_enforcement_failed" => End::Garbled(reason.to_owned()),
                    _ => End::Stop(Stop::Finished),
                };
                (draft.end, draft.is_over) = (Some(end), true);
            }
            _ => {}
        }
    }
}

impl Events {
    fn close_block(&mut self, draft: &mut Draft) {
        let block = Value::Object(std::mem::take(&mut self.block));
        let written = std::mem::take(&mut self.arguments);
        match text(&block["type"]) {
            "thinking" | "redacted_thinking" => draft.reasoning(block),
            "tool_use" => {
                let (id, tool) = (text(&block["id"]).to_owned(), text(&block["name"]).to_owned());
                let arguments = if written.is_empty() {
                    block["input"].clone()
                } else {
                    parse_arguments(written)
                };
                draft.call(ToolRequest { id, tool, arguments }, Fields::new());
            }
            _ => {}
        }
    }

    /// Each count is a total so far, and an event may leave any of them out.
    fn count(&mut self, usage: &Value, draft: &mut Draft) {
        self.usage.extend(pick(usage, &INPUT));
        let input = INPUT.map(|name| self.usage.get(name).unwrap_or(&Value::Null));
        draft.count(&input, input[2], &[&usage["output_tokens"]]);
    }
}
