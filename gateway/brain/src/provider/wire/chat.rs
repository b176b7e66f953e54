//! Chat Completions, as DeepSeek, xAI and the many servers that imitate OpenAI speak it.
//!
//! They have no one place for reasoning, so it goes back in the fields that it came in.

use hexis_contract::{Provider, ToolRequest};
use serde_json::{Value, json};

use super::fragments::Calls;
use super::frames::DONE;
use super::{Fields, Reader, append, data_url, function, items, pick, text, with};
use crate::provider::reply::{Draft, End};
use crate::provider::request::{Entry, Outcome, Part, Request};
use crate::provider::{Model, Picture, Stop};

/// The least that is taken for the reasoning of a message that had none.
const PLACEHOLDER: &str = " ";

#[derive(Default)]
pub(super) struct Chunks {
    calls: Calls,
    reasoning: Fields,
    /// OpenRouter's blocks of reasoning.
    details: Vec<Value>,
}

pub(super) fn body(model: &Model, request: &Request) -> Value {
    let mut messages = vec![json!({"role": "system", "content": request.system})];
    for entry in &request.entries {
        match entry {
            Entry::User(text, pictures) if pictures.is_empty() => {
                messages.push(json!({"role": "user", "content": text}))
            }
            Entry::User(text, pictures) => {
                let said = [json!({"type": "text", "text": text})];
                let content: Value =
                    said.into_iter().chain(pictures.iter().copied().map(image)).collect();
                messages.push(json!({"role": "user", "content": content}));
            }
            Entry::Assistant(parts) => messages.push(assistant(model, parts)),
            Entry::Results(results) => messages.extend(answers(results)),
        }
    }
    if model.is_of("claude") && !model.quirks.refuses_cache_marks {
        let last = messages.len() - 1;
        for place in [0, last] {
            mark_for_caching(&mut messages[place]["content"]);
        }
    }
    let limit = if model.quirks.wants_max_completion_tokens {
        "max_completion_tokens"
    } else {
        "max_tokens"
    };
    json!({
        "model": model.name,
        "stream": true,
        "stream_options": (!model.quirks.refuses_stream_options).then(|| json!({"include_usage": true})),
        limit: model.max_output_tokens,
        "tools": Value::from_iter(request.tools.iter().map(function)),
        "messages": messages,
    })
}

/// Claude caches only up to a mark, which the services in front of it take on a part of a message.
fn mark_for_caching(content: &mut Value) {
    if content.as_str().is_some_and(|text| !text.trim().is_empty()) {
        *content = json!([{"type": "text", "text": content}]);
    }
    if let Some(part) = content.as_array_mut().and_then(|parts| parts.last_mut()) {
        part["cache_control"] = json!({"type": "ephemeral"});
    }
}

fn assistant(model: &Model, parts: &[Part]) -> Value {
    let (mut message, mut calls) = (json!({"role": "assistant", "content": ""}), Vec::new());
    if model.provider == Provider::DEEPSEEK || model.quirks.wants_placeholders {
        message["reasoning_content"] = PLACEHOLDER.into();
    }
    for part in parts {
        match part {
            Part::Reasoning(Value::Object(fields)) => message = with(message, fields),
            Part::Reasoning(_) => {}
            Part::Text(text, _) => append(&mut message["content"], text),
            Part::Call(ToolRequest { id, tool, arguments }, fields) => {
                let function = json!({"name": tool, "arguments": arguments.to_string()});
                calls.push(with(
                    json!({"id": id, "type": "function", "function": function}),
                    fields,
                ));
            }
        }
    }
    if !calls.is_empty() {
        message["tool_calls"] = calls.into();
    }
    message
}

fn answers(results: &[Outcome]) -> impl Iterator<Item = Value> {
    let pictures = results.iter().filter_map(Outcome::captioned_picture);
    let content: Vec<_> = pictures
        .flat_map(|(caption, picture)| [json!({"type": "text", "text": caption}), image(picture)])
        .collect();
    let pictures = (!content.is_empty()).then(|| json!({"role": "user", "content": content}));
    let answer =
        |it: &Outcome| json!({"role": "tool", "tool_call_id": it.call_id, "content": it.text});
    results.iter().map(answer).chain(pictures)
}

fn image(picture: &Picture) -> Value {
    json!({"type": "image_url", "image_url": {"url": data_url(picture)}})
}

impl Reader for Chunks {
    fn read(&mut self, chunk: Value, draft: &mut Draft) {
        if chunk == DONE {
            draft.end.get_or_insert(End::Stop(Stop::Finished));
            draft.is_over = true;
        }
        let (choice, usage) = (&chunk["choices"][0], &chunk["usage"]);
        let delta = &choice["delta"];
        draft.text(text(&delta["content"]));
        draft.text(text(&delta["refusal"]));
        // Mistral's reasoning models send a list of parts.
        items(&delta["content"]).for_each(|part| draft.text(text(&part["text"])));
        items(&delta["tool_calls"]).for_each(|piece| self.calls.add(piece));
        self.add_reasoning(delta);

        let cached = [
            &usage["prompt_tokens_details"]["cached_tokens"],
            &usage["prompt_cache_hit_tokens"],
            &usage["cached_tokens"],
        ];
        let cached = cached.into_iter().find(|count| count.is_u64()).unwrap_or(&Value::Null);
        // Some leave reasoning out of the completion's count, and none out of the total.
        let rest = usage["total_tokens"].as_u64().zip(usage["prompt_tokens"].as_u64());
        let rest = rest.map(|(total, input)| Value::from(total.saturating_sub(input)));
        let output = rest.as_ref().unwrap_or(&usage["completion_tokens"]);
        draft.count(&[&usage["prompt_tokens"]], cached, &[output]);

        let reason = text(&choice["finish_reason"]);
        draft.end = Some(match reason {
            "" => return,
            "length" | "model_length" => End::Stop(Stop::TooLong),
            "error" | "insufficient_system_resource" => End::Garbled(reason.to_owned()),
            _ if reason.to_uppercase().contains("MALFORMED") => End::Garbled(reason.to_owned()),
            _ if reason.starts_with("content_filter") => {
                End::Stop(Stop::Filtered(reason.to_owned()))
            }
            _ => End::Stop(Stop::Finished),
        });
    }

    fn finish(&mut self, draft: &mut Draft) {
        let Self { calls, mut reasoning, details } = std::mem::take(self);
        if !details.is_empty() {
            reasoning.insert("reasoning_details".to_owned(), details.into());
        }
        if !reasoning.is_empty() {
            draft.reasoning(reasoning.into());
        }
        calls.finish().into_iter().for_each(|(call, fields)| draft.call(call, fields));
    }
}

impl Chunks {
    fn add_reasoning(&mut self, delta: &Value) {
        for field in ["reasoning_content", "reasoning"] {
            if let Some(piece) = delta[field].as_str().filter(|piece| !piece.is_empty()) {
                append(self.reasoning.entry(field).or_insert(Value::Null), piece);
            }
        }
        self.reasoning.extend(pick(delta, &["extra_content"]));
        for piece in items(&delta["reasoning_details"]) {
            let goes_on = |last: &&mut Value| {
                piece["data"].is_null() && ["type", "index"].iter().all(|it| last[it] == piece[it])
            };
            match (self.details.last_mut().filter(goes_on), piece.as_object()) {
                (Some(last), Some(fields)) => {
                    for (name, value) in fields.iter().filter(|(_, value)| !value.is_null()) {
                        match name.as_str() {
                            "text" | "summary" | "signature" => {
                                append(&mut last[name], text(value))
                            }
                            _ => last[name] = value.clone(),
                        }
                    }
                }
                (None, Some(_)) => self.details.push(piece.clone()),
                (_, None) => {}
            }
        }
    }
}
