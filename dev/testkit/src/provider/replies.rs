//! Streamed replies in each wire format, with text word by word.

use serde_json::{Value, json};

use super::{Provider, Wire};

pub(super) type Calls<'a> = [(&'a str, Value)];

pub const REASONING: &str = "Hm, let me ponder.";
/// What each signature begins with. Sixteen hex digits follow.
pub(super) const SIGNED: &str = "signed_";

impl Wire {
    /// A whole reply. Where reasoning is signed, it has some before its calls.
    pub fn reply(self, text: &str, calls: &Calls) -> Vec<String> {
        self.write(text, calls, !calls.is_empty())
    }

    /// A stream of Chat Completions, from its deltas.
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

    pub(super) fn write(self, text: &str, calls: &Calls, reasons: bool) -> Vec<String> {
        match self {
            Self::OpenAi => Self::completion(
                deltas(text, calls),
                if calls.is_empty() { "stop" } else { "tool_calls" },
            ),
            Self::Responses => named(responses(text, calls, reasons)),
            Self::Anthropic => named(anthropic(text, calls, reasons)),
            Self::Gemini => gemini(text, calls, reasons),
            Self::Ollama => ollama(text, calls, reasons),
        }
    }
}

pub(super) fn deltas(text: &str, calls: &Calls) -> Vec<Value> {
    let mut deltas: Vec<_> = words(text).map(|word| json!({"content": word})).collect();
    for (index, (name, arguments)) in calls.iter().enumerate() {
        let function = json!({"name": name, "arguments": ""});
        let start =
            json!({"index": index, "id": id("call"), "type": "function", "function": function});
        let rest =
            halves(arguments).map(|half| json!({"index": index, "function": {"arguments": half}}));
        deltas.extend([start].into_iter().chain(rest).map(|call| json!({"tool_calls": [call]})));
    }
    deltas
}

fn responses(text: &str, calls: &Calls, reasons: bool) -> Vec<Value> {
    // Each item as it begins, its deltas, and what it has gained once it is done.
    let mut items: Vec<(Value, Vec<Value>, Value)> = Vec::new();
    if reasons {
        let item = json!({"type": "reasoning", "id": id("rs"), "summary": [], "encrypted_content": "half"});
        items.push((item, Vec::new(), json!({"encrypted_content": signature()})));
    }
    if !text.is_empty() {
        let phase = if calls.is_empty() { "final_answer" } else { "commentary" };
        let item = json!({"type": "message", "id": id("msg"), "role": "assistant", "phase": phase, "content": []});
        let deltas =
            words(text).map(|word| json!({"type": "response.output_text.delta", "delta": word}));
        items.push((
            item,
            deltas.collect(),
            json!({"content": [{"type": "output_text", "text": text}]}),
        ));
    }
    for (name, arguments) in calls {
        let item = json!({"type": "function_call", "id": id("fc"), "call_id": id("call"), "name": name, "arguments": ""});
        let deltas = halves(arguments)
            .map(|half| json!({"type": "response.function_call_arguments.delta", "delta": half}));
        items.push((item, deltas.into(), json!({"arguments": halves(arguments).concat()})));
    }
    let mut events = vec![json!({"type": "response.created", "response": {"error": null}})];
    for (mut item, deltas, gained) in items {
        events.push(json!({"type": "response.output_item.added", "item": item}));
        events.extend(deltas);
        item.as_object_mut().unwrap().extend(gained.as_object().unwrap().clone());
        events.push(json!({"type": "response.output_item.done", "item": item}));
    }
    let (input, cached, output) = Provider::USAGE;
    let usage = json!({"input_tokens": input, "input_tokens_details": {"cached_tokens": cached}, "output_tokens": output});
    events.push(json!({"type": "response.completed", "response": {"error": null, "usage": usage}}));
    events
}

fn anthropic(text: &str, calls: &Calls, reasons: bool) -> Vec<Value> {
    let mut blocks: Vec<(Value, Vec<Value>)> = Vec::new();
    if reasons {
        let thinking = json!({"type": "thinking_delta", "thinking": REASONING});
        let signature = json!({"type": "signature_delta", "signature": signature()});
        blocks.push((json!({"type": "thinking", "thinking": ""}), vec![thinking, signature]));
    }
    if !text.is_empty() {
        let words = words(text).map(|word| json!({"type": "text_delta", "text": word}));
        blocks.push((json!({"type": "text", "text": ""}), words.collect()));
    }
    for (name, input) in calls {
        let deltas =
            halves(input).map(|half| json!({"type": "input_json_delta", "partial_json": half}));
        let block = json!({"type": "tool_use", "id": id("toolu"), "name": name, "input": {}});
        blocks.push((block, deltas.into()));
    }
    let (input, cached, output) = Provider::USAGE;
    let usage = json!({"input_tokens": 3, "cache_creation_input_tokens": input - cached - 3, "cache_read_input_tokens": cached, "output_tokens": 1});
    let message = json!({"id": "msg_1", "role": "assistant", "content": [], "usage": usage});
    let mut events =
        vec![json!({"type": "message_start", "message": message}), json!({"type": "ping"})];
    for (index, (block, deltas)) in blocks.into_iter().enumerate() {
        let delta = |delta| json!({"type": "content_block_delta", "index": index, "delta": delta});
        events.push(json!({"type": "content_block_start", "index": index, "content_block": block}));
        events.extend(deltas.iter().map(delta));
        events.push(json!({"type": "content_block_stop", "index": index}));
    }
    let delta = json!({"stop_reason": if calls.is_empty() { "end_turn" } else { "tool_use" }});
    events
        .push(json!({"type": "message_delta", "delta": delta, "usage": {"output_tokens": output}}));
    events.push(json!({"type": "message_stop"}));
    events
}

/// The signature is on the first call, or else on an empty part at the end.
fn gemini(text: &str, calls: &Calls, reasons: bool) -> Vec<String> {
    let thought = reasons.then(|| json!({"text": REASONING, "thought": true}));
    let mut parts: Vec<_> =
        thought.into_iter().chain(words(text).map(|word| json!({"text": word}))).collect();
    let signed = parts.len();
    parts.extend(
        calls.iter().map(|(name, args)| json!({"functionCall": {"name": name, "args": args}})),
    );
    parts.push(json!({"text": ""}));
    if reasons {
        parts[signed]["thoughtSignature"] = signature().into();
    }
    let chunk =
        |part| json!({"candidates": [{"content": {"role": "model", "parts": [part]}, "index": 0}]});
    let mut chunks: Vec<_> = parts.iter().map(chunk).collect();
    let (last, (input, cached, output)) = (chunks.last_mut().unwrap(), Provider::USAGE);
    last["candidates"][0]["finishReason"] = json!("STOP");
    last["usageMetadata"] = json!({"promptTokenCount": input, "cachedContentTokenCount": cached, "candidatesTokenCount": output - 1, "thoughtsTokenCount": 1});
    chunks.iter().map(|chunk| format!("data: {chunk}\r\n\r\n")).collect()
}

fn ollama(text: &str, calls: &Calls, reasons: bool) -> Vec<String> {
    let call = |(name, arguments): &(&str, Value)| {
        let function = json!({"name": name, "arguments": arguments});
        json!({"role": "assistant", "content": "", "tool_calls": [{"function": function}]})
    };
    let thinking =
        reasons.then(|| json!({"role": "assistant", "content": "", "thinking": REASONING}));
    let said = words(text).map(|word| json!({"role": "assistant", "content": word}));
    let messages = thinking.into_iter().chain(said).chain(calls.iter().map(call));
    let (input, _, output) = Provider::USAGE;
    let end = json!({"message": {"role": "assistant", "content": ""}, "done": true, "done_reason": "stop", "prompt_eval_count": input, "eval_count": output});
    let lines = messages.map(|message| json!({"message": message, "done": false}));
    lines.chain([end]).map(|line| format!("{line}\n")).collect()
}

fn named(events: Vec<Value>) -> Vec<String> {
    let write =
        |event: &Value| format!("event: {}\ndata: {event}\n\n", event["type"].as_str().unwrap());
    events.iter().map(write).collect()
}

pub(super) fn signature() -> String {
    format!("{SIGNED}{:016x}", rand::random::<u64>())
}

fn id(kind: &str) -> String {
    format!("{kind}_{:x}", rand::random::<u64>())
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split_inclusive(' ')
}

/// A string stands for itself, so that it can be broken JSON.
fn halves(arguments: &Value) -> [String; 2] {
    let text = arguments.as_str().map_or_else(|| arguments.to_string(), String::from);
    let (first, second) = text.split_at(text.floor_char_boundary(text.len() / 2));
    [first.to_owned(), second.to_owned()]
}
