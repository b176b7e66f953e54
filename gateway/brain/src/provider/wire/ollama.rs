//! Ollama's own chat API, the only one of its APIs that takes the size of the context.

use hexis_contract::ToolRequest;
use serde_json::{Value, json};

use super::{Fields, Reader, append, function, items, text};
use crate::provider::reply::{Draft, End};
use crate::provider::request::{Entry, Outcome, Part, Request};
use crate::provider::{Model, Stop};

#[derive(Default)]
pub(super) struct Lines {
    thinking: String,
}

pub(super) fn body(model: &Model, request: &Request) -> Value {
    let mut messages = vec![json!({"role": "system", "content": request.system})];
    for entry in &request.entries {
        match entry {
            Entry::User(text, pictures) if pictures.is_empty() => {
                messages.push(json!({"role": "user", "content": text}))
            }
            Entry::User(text, pictures) => {
                let images: Vec<_> = pictures.iter().map(|picture| &*picture.base64).collect();
                messages.push(json!({"role": "user", "content": text, "images": images}));
            }
            Entry::Assistant(parts) => messages.push(assistant(parts)),
            Entry::Results(results) => {
                let result = |it: &Outcome| json!({"role": "tool", "tool_name": it.tool, "content": it.text});
                messages.extend(results.iter().map(result));
                for (caption, picture) in results.iter().filter_map(Outcome::captioned_picture) {
                    messages.push(
                        json!({"role": "user", "content": caption, "images": [*picture.base64]}),
                    );
                }
            }
        }
    }
    // With less than Hexis assumes, Ollama would drop the start of a conversation in silence.
    let mut options = json!({"num_ctx": model.context_tokens});
    if let Some(most) = model.max_output_tokens {
        options["num_predict"] = most.into();
    }
    json!({
        "model": model.name,
        "stream": true,
        "options": options,
        "tools": Value::from_iter(request.tools.iter().map(function)),
        "messages": messages,
    })
}

fn assistant(parts: &[Part]) -> Value {
    let (mut message, mut calls) = (json!({"role": "assistant", "content": ""}), Vec::new());
    for part in parts {
        match part {
            Part::Reasoning(thinking) => message["thinking"] = (*thinking).clone(),
            Part::Text(text, _) => append(&mut message["content"], text),
            Part::Call(call, _) => {
                calls.push(json!({"function": {"name": call.tool, "arguments": call.arguments}}));
            }
        }
    }
    if !calls.is_empty() {
        message["tool_calls"] = calls.into();
    }
    message
}

impl Reader for Lines {
    fn read(&mut self, line: Value, draft: &mut Draft) {
        let message = &line["message"];
        self.thinking += text(&message["thinking"]);
        draft.text(text(&message["content"]));
        for call in items(&message["tool_calls"]) {
            let (id, function) = (text(&call["id"]).to_owned(), &call["function"]);
            let (tool, arguments) =
                (text(&function["name"]).to_owned(), function["arguments"].clone());
            draft.call(ToolRequest { id, tool, arguments }, Fields::new());
        }
        if line["done"] == true {
            if !self.thinking.is_empty() {
                draft.reasoning(self.thinking.as_str().into());
            }
            draft.count(&[&line["prompt_eval_count"]], &Value::Null, &[&line["eval_count"]]);
            let stop = if line["done_reason"] == "length" { Stop::TooLong } else { Stop::Finished };
            (draft.end, draft.is_over) = (Some(End::Stop(stop)), true);
        }
    }
}
