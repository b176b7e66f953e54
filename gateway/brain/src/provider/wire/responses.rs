//! OpenAI's Responses API. Nothing is stored there, so reasoning comes back encrypted, and each
//! request holds the whole conversation.

use hexis_contract::{Provider, ToolRequest};
use serde_json::{Value, json};

use super::{Fields, Reader, data_url, parse_arguments, pick, text, with};
use crate::provider::names::Tool;
use crate::provider::reply::{Draft, End};
use crate::provider::request::{Entry, Outcome, Part, Request};
use crate::provider::{Model, Picture, Stop};

const NAMESPACE: &str = "hexis";

pub(super) struct Events;

pub(super) fn body(model: &Model, request: &Request) -> Value {
    // Strict is the default, and would make every optional argument a required one.
    let tool = |Tool { name, own, schema, .. }: &Tool| json!({"type": "function", "name": name, "description": own.description, "parameters": schema, "strict": false});
    let mut body = json!({
        "model": model.name,
        "stream": true,
        "store": false,
        "include": ["reasoning.encrypted_content"],
        "prompt_cache_key": request.conversation,
        "max_output_tokens": model.max_output_tokens,
        "tools": Value::from_iter(request.tools.iter().map(tool)),
        "instructions": request.system,
        "input": Value::from_iter(request.entries.iter().flat_map(input)),
    });
    if model.provider == Provider::CHATGPT {
        fit_plan(&mut body);
    }
    body
}

/// A ChatGPT plan takes no limit on a reply, and tools only within a namespace.
fn fit_plan(body: &mut Value) {
    body["max_output_tokens"].take();
    if body["tools"] != json!([]) {
        let tools = body["tools"].take();
        body["tools"] = json!([{"type": "namespace", "name": NAMESPACE, "description": "Hexis's tools.", "tools": tools}]);
    }
    let items = body["input"].as_array_mut().into_iter().flatten();
    items
        .filter(|item| item["type"] == "function_call")
        .for_each(|call| call["namespace"] = json!(NAMESPACE));
}

fn input(entry: &Entry) -> Vec<Value> {
    match entry {
        Entry::User(text, pictures) => {
            vec![json!({"role": "user", "content": content(text, pictures)})]
        }
        Entry::Assistant(parts) => parts.iter().map(item).collect(),
        Entry::Results(results) => results.iter().map(result).collect(),
    }
}

/// A message or a call goes without its item's id, which OpenAI would try to look up.
fn item(part: &Part) -> Value {
    match part {
        Part::Reasoning(item) => (*item).clone(),
        Part::Text(text, fields) => with(json!({"role": "assistant", "content": text}), fields),
        Part::Call(ToolRequest { id, tool, arguments }, _) => {
            json!({"type": "function_call", "call_id": id, "name": tool, "arguments": arguments.to_string()})
        }
    }
}

fn content(text: &str, pictures: &[&Picture]) -> Value {
    let image =
        |it: &&Picture| json!({"type": "input_image", "image_url": data_url(it), "detail": "auto"});
    match pictures {
        [] => json!(text),
        _ => [json!({"type": "input_text", "text": text})]
            .into_iter()
            .chain(pictures.iter().map(image))
            .collect(),
    }
}

fn result(Outcome { call_id, text, picture, .. }: &Outcome) -> Value {
    let output = content(text, picture.as_slice());
    json!({"type": "function_call_output", "call_id": call_id, "output": output})
}

impl Reader for Events {
    fn read(&mut self, event: Value, draft: &mut Draft) {
        let (item, response) = (&event["item"], &event["response"]);
        let end = match (text(&event["type"]), text(&item["type"])) {
            ("response.output_item.added", "message") => {
                if !draft.written().is_empty() {
                    draft.text("\n\n");
                }
                return draft.mark_text(draft.written().len(), pick(item, &["phase"]));
            }
            ("response.output_text.delta" | "response.refusal.delta", _) => {
                return draft.text(text(&event["delta"]));
            }
            ("response.output_item.done", "reasoning") if item["encrypted_content"].is_string() => {
                let kept = pick(item, &["type", "id", "summary", "encrypted_content"]);
                return draft.reasoning(kept.into());
            }
            ("response.output_item.done", "function_call") => {
                let [id, tool, written] =
                    ["call_id", "name", "arguments"].map(|field| text(&item[field]).to_owned());
                let call = ToolRequest { id, tool, arguments: parse_arguments(written) };
                return draft.call(call, Fields::new());
            }
            ("response.completed", _) => End::Stop(Stop::Finished),
            ("response.incomplete", _) => match text(&response["incomplete_details"]["reason"]) {
                "max_output_tokens" => End::Stop(Stop::TooLong),
                reason @ "content_filter" => End::Stop(Stop::Filtered(reason.to_owned())),
                reason => End::Garbled(reason.to_owned()),
            },
            ("response.failed", _) => End::Error(response["error"].clone()),
            ("error", _) => End::Error(event.clone()),
            _ => return,
        };
        let usage = &response["usage"];
        let cached = &usage["input_tokens_details"]["cached_tokens"];
        draft.count(&[&usage["input_tokens"]], cached, &[&usage["output_tokens"]]);
        (draft.end, draft.is_over) = (Some(end), true);
    }
}
