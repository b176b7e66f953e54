//! The four wire formats: streamed replies, and what each provider insists on in a request.

use serde_json::{Value, json};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Wire {
    /// Chat completions, which DeepSeek, xAI and most servers speak too.
    OpenAi,
    Anthropic,
    Gemini,
    Ollama,
}

type Calls<'a> = [(&'a str, Value)];

impl Wire {
    /// A whole reply, with text word by word. Anthropic and Gemini sign their reasoning for calls.
    pub fn reply(self, text: &str, calls: &Calls) -> Vec<String> {
        let words = text.split_inclusive(' ');
        match self {
            Self::OpenAi => {
                let mut deltas: Vec<_> = words.map(|word| json!({"content": word})).collect();
                for (index, (name, arguments)) in calls.iter().enumerate() {
                    let function = json!({"name": name, "arguments": ""});
                    let start = json!({"index": index, "id": id(), "type": "function", "function": function});
                    let rest = halves(arguments)
                        .map(|half| json!({"index": index, "function": {"arguments": half}}));
                    deltas.extend(
                        [start].into_iter().chain(rest).map(|call| json!({"tool_calls": [call]})),
                    );
                }
                Self::completion(deltas, if calls.is_empty() { "stop" } else { "tool_calls" })
            }
            Self::Anthropic => anthropic(text, calls),
            Self::Gemini => {
                let mut parts: Vec<_> = words.map(|word| json!({"text": word})).collect();
                for (place, (name, args)) in calls.iter().enumerate() {
                    let mut part = json!({"functionCall": {"name": name, "args": args}});
                    if place == 0 {
                        part["thoughtSignature"] = json!("signed");
                    }
                    parts.push(part);
                }
                let content =
                    |part| json!({"content": {"role": "model", "parts": [part]}, "index": 0});
                let mut end = content(json!({"text": ""}));
                end["finishReason"] = json!("STOP");
                let candidates = parts.into_iter().map(content).chain([end]);
                candidates
                    .map(|one| format!("data: {}\r\n\r\n", json!({"candidates": [one]})))
                    .collect()
            }
            Self::Ollama => {
                let call = |(name, arguments): &(&str, Value)| {
                    let function = json!({"name": name, "arguments": arguments});
                    json!({"role": "assistant", "content": "", "tool_calls": [{"function": function}]})
                };
                let said = words.map(|word| json!({"role": "assistant", "content": word}));
                let lines = said
                    .chain(calls.iter().map(call))
                    .map(|message| json!({"message": message, "done": false}));
                let end = json!({"message": {"role": "assistant", "content": ""}, "done": true, "done_reason": "stop"});
                lines.chain([end]).map(|line| format!("{line}\n")).collect()
            }
        }
    }

    /// A stream of OpenAI's kind, from its deltas.
    pub fn completion(deltas: Vec<Value>, finish_reason: &str) -> Vec<String> {
        let chunk = |delta, reason: Option<&str>| {
            let choice = json!({"index": 0, "delta": delta, "finish_reason": reason});
            format!("data: {}\n\n", json!({"object": "chat.completion.chunk", "choices": [choice]}))
        };
        let start = chunk(json!({"role": "assistant", "content": null}), None);
        let end = [chunk(json!({}), Some(finish_reason)), "data: [DONE]\n\n".to_owned()];
        [start]
            .into_iter()
            .chain(deltas.into_iter().map(|delta| chunk(delta, None)))
            .chain(end)
            .collect()
    }

    /// The text of each tool result in a request.
    pub fn results(self, request: &Value) -> Vec<String> {
        let found: Vec<&Value> = match self {
            Self::OpenAi | Self::Ollama => {
                with(items(&request["messages"]), "role", "tool", "content")
            }
            Self::Anthropic => {
                with(parts(&request["messages"], "content"), "type", "tool_result", "content")
            }
            Self::Gemini => parts(&request["contents"], "parts")
                .filter_map(|part| part.pointer("/functionResponse/response"))
                .collect(),
        };
        found
            .into_iter()
            .map(|text| text.as_str().map_or_else(|| text.to_string(), String::from))
            .collect()
    }

    /// Each image in a request, as base64.
    pub fn images(self, request: &Value) -> Vec<String> {
        let (list, field, pointer) = match self {
            Self::OpenAi => ("messages", "content", "/image_url/url"),
            Self::Anthropic => ("messages", "content", "/source/data"),
            Self::Gemini => ("contents", "parts", "/inline_data/data"),
            Self::Ollama => ("messages", "images", ""),
        };
        let found = parts(&request[list], field).filter_map(|part| part.pointer(pointer)?.as_str());
        found.map(|data| data.trim_start_matches("data:image/png;base64,").to_owned()).collect()
    }

    pub(super) fn content_type(self) -> &'static str {
        if self == Self::Ollama { "application/x-ndjson" } else { "text/event-stream" }
    }

    /// Every call must have its result straight after it, and nothing else may be a result.
    pub(super) fn check(self, request: &Value) -> Result<(), String> {
        let mut open = 0;
        for message in items(&request[if self == Self::Gemini { "contents" } else { "messages" }]) {
            let alone = json!({"messages": [message], "contents": [message]});
            let blocks = items(&message["content"]).chain(items(&message["parts"]));
            let calls = blocks
                .filter(|part| part["type"] == "tool_use" || part["functionCall"].is_object());
            let (calls, results) =
                (calls.count() + items(&message["tool_calls"]).count(), self.results(&alone).len());
            let one_each = matches!(self, Self::OpenAi | Self::Ollama) && results == 1 && open > 0;
            if results != open && !one_each {
                return Err(format!("{open} results were due, and this has {results}: {message}"));
            }
            open = open - results + calls;
        }
        if open == 0 { Ok(()) } else { Err("the last calls have no results".to_owned()) }
    }
}

fn anthropic(text: &str, calls: &Calls) -> Vec<String> {
    let mut blocks: Vec<(Value, Vec<Value>)> = Vec::new();
    if !calls.is_empty() {
        let thinking = json!({"type": "thinking_delta", "thinking": "Hm."});
        let signature = json!({"type": "signature_delta", "signature": "signed"});
        blocks.push((json!({"type": "thinking", "thinking": ""}), vec![thinking, signature]));
    }
    if !text.is_empty() {
        let words =
            text.split_inclusive(' ').map(|word| json!({"type": "text_delta", "text": word}));
        blocks.push((json!({"type": "text", "text": ""}), words.collect()));
    }
    for (name, input) in calls {
        let deltas =
            halves(input).map(|half| json!({"type": "input_json_delta", "partial_json": half}));
        blocks.push((
            json!({"type": "tool_use", "id": id(), "name": name, "input": {}}),
            deltas.into(),
        ));
    }
    let message =
        json!({"id": "msg_1", "role": "assistant", "content": [], "usage": {"input_tokens": 1}});
    let mut events =
        vec![json!({"type": "message_start", "message": message}), json!({"type": "ping"})];
    for (index, (block, deltas)) in blocks.into_iter().enumerate() {
        events.push(json!({"type": "content_block_start", "index": index, "content_block": block}));
        events.extend(
            deltas.iter().map(
                |delta| json!({"type": "content_block_delta", "index": index, "delta": delta}),
            ),
        );
        events.push(json!({"type": "content_block_stop", "index": index}));
    }
    let reason = if calls.is_empty() { "end_turn" } else { "tool_use" };
    events.push(json!({"type": "message_delta", "delta": {"stop_reason": reason}, "usage": {"output_tokens": 1}}));
    events.push(json!({"type": "message_stop"}));
    events
        .iter()
        .map(|event| format!("event: {}\ndata: {event}\n\n", event["type"].as_str().unwrap()))
        .collect()
}

fn id() -> String {
    format!("call_{:x}", rand::random::<u64>())
}

/// A string stands for itself, so that it can be broken JSON.
fn halves(arguments: &Value) -> [String; 2] {
    let text = arguments.as_str().map_or_else(|| arguments.to_string(), String::from);
    let (first, second) = text.split_at(text.floor_char_boundary(text.len() / 2));
    [first.to_owned(), second.to_owned()]
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

fn parts<'a>(messages: &'a Value, field: &'a str) -> impl Iterator<Item = &'a Value> {
    items(messages).flat_map(move |message| items(&message[field]))
}

/// The `field` of each of `all` whose `tag` is `value`.
fn with<'a>(
    all: impl Iterator<Item = &'a Value>,
    tag: &str,
    value: &str,
    field: &str,
) -> Vec<&'a Value> {
    all.filter(|one| one[tag] == value).map(|one| &one[field]).collect()
}
