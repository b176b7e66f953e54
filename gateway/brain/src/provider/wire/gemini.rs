//! Gemini's `streamGenerateContent`. It caches a repeated start unasked.

use hexis_contract::ToolRequest;
use serde_json::{Value, json};

use super::{Fields, Reader, items, pick, text, with};
use crate::provider::names::Tool;
use crate::provider::reply::{Draft, End};
use crate::provider::request::{Entry, Outcome, Part, Request};
use crate::provider::{Model, Picture, Stop};

const SIGNATURE: &str = "thoughtSignature";
/// What Google gives for a call that has no signature: `skip_thought_signature_validator` in base64.
const PLACEHOLDER: &str = "c2tpcF90aG91Z2h0X3NpZ25hdHVyZV92YWxpZGF0b3I=";

/// A signature may come on any part, also an empty one at the end. A step's first call needs it.
#[derive(Default)]
pub(super) struct Chunks {
    calls: Vec<(ToolRequest, Fields)>,
    loose: Fields,
}

pub(super) fn path(model: &Model) -> String {
    // Google's own lists have the prefix, and a tuned model has another.
    let prefix = if model.name.contains('/') { "" } else { "models/" };
    format!("{prefix}{}:streamGenerateContent?alt=sse", model.name)
}

pub(super) fn body(model: &Model, request: &Request) -> Value {
    let tool = |Tool { name, own, schema, .. }: &Tool| json!({"name": name, "description": own.description, "parametersJsonSchema": schema});
    let tools: Vec<_> = request.tools.iter().map(tool).collect();
    let mut contents = Vec::new();
    let mut add = |role: &str, parts: Vec<Value>| {
        contents.extend((!parts.is_empty()).then(|| json!({"role": role, "parts": parts})));
    };
    for entry in &request.entries {
        match entry {
            Entry::User(text, pictures) => add(
                "user",
                pictures.iter().copied().map(image).chain([json!({"text": text})]).collect(),
            ),
            Entry::Assistant(parts) => add("model", said(model, parts)),
            Entry::Results(results) => {
                add("user", results.iter().map(result).collect());
                let pictures = results.iter().filter_map(Outcome::captioned_picture);
                add("user", pictures.flat_map(picture).collect());
            }
        }
    }
    json!({
        "generationConfig": model.max_output_tokens.map(|most| json!({"maxOutputTokens": most})),
        "tools": (!tools.is_empty()).then(|| json!([{"functionDeclarations": tools}])),
        "systemInstruction": {"parts": [{"text": request.system}]},
        "contents": contents,
    })
}

fn said(model: &Model, parts: &[Part]) -> Vec<Value> {
    let part = |part: &Part| match part {
        Part::Reasoning(_) => None,
        Part::Text(text, fields) => Some(with(json!({"text": text}), fields)),
        Part::Call(ToolRequest { id, tool, arguments }, fields) => {
            Some(with(json!({"functionCall": {"id": id, "name": tool, "args": arguments}}), fields))
        }
    };
    let mut parts: Vec<_> = parts.iter().filter_map(part).collect();
    if let Some(first) = parts.iter_mut().find(|part| part["functionCall"].is_object())
        && first[SIGNATURE].is_null()
        && model.quirks.wants_placeholders
    {
        first[SIGNATURE] = PLACEHOLDER.into();
    }
    parts
}

fn result(Outcome { call_id, tool, text, .. }: &Outcome) -> Value {
    json!({"functionResponse": {"id": call_id, "name": tool, "response": {"output": text}}})
}

fn picture((caption, picture): (String, &Picture)) -> [Value; 2] {
    [json!({"text": caption}), image(picture)]
}

fn image(picture: &Picture) -> Value {
    let Picture { media_type, base64, .. } = picture;
    json!({"inlineData": {"mimeType": media_type, "data": **base64}})
}

impl Reader for Chunks {
    fn read(&mut self, chunk: Value, draft: &mut Draft) {
        let (candidate, usage) = (&chunk["candidates"][0], &chunk["usageMetadata"]);
        for part in items(&candidate["content"]["parts"]) {
            let (call, signed) = (&part["functionCall"], pick(part, &[SIGNATURE]));
            if call.is_object() {
                let (id, tool) = (text(&call["id"]).to_owned(), text(&call["name"]).to_owned());
                self.calls
                    .push((ToolRequest { id, tool, arguments: call["args"].clone() }, signed));
            } else {
                self.loose.extend(signed);
            }
            if part["thought"] != true {
                draft.text(text(&part["text"]));
            }
        }
        let output = [&usage["candidatesTokenCount"], &usage["thoughtsTokenCount"]];
        draft.count(&[&usage["promptTokenCount"]], &usage["cachedContentTokenCount"], &output);

        let blocked = text(&chunk["promptFeedback"]["blockReason"]);
        draft.end = Some(match text(&candidate["finishReason"]) {
            _ if !blocked.is_empty() => End::Stop(Stop::Filtered(blocked.to_owned())),
            "" | "FINISH_REASON_UNSPECIFIED" => return,
            "STOP" => End::Stop(Stop::Finished),
            "MAX_TOKENS" | "CONTINUATION" => End::Stop(Stop::TooLong),
            reason @ ("MALFORMED_FUNCTION_CALL"
            | "MALFORMED_RESPONSE"
            | "UNEXPECTED_TOOL_CALL"
            | "TOO_MANY_TOOL_CALLS"
            | "OTHER") => End::Garbled(reason.to_owned()),
            reason @ "MISSING_THOUGHT_SIGNATURE" => {
                End::Error(json!({"code": 400, "message": reason}))
            }
            reason => End::Stop(Stop::Filtered(reason.to_owned())),
        });
    }

    fn finish(&mut self, draft: &mut Draft) {
        let Self { mut calls, mut loose } = std::mem::take(self);
        if let Some((_, unsigned)) = calls.first_mut().filter(|(_, fields)| fields.is_empty()) {
            unsigned.append(&mut loose);
        }
        draft.mark_text(0, loose);
        calls.into_iter().for_each(|(call, fields)| draft.call(call, fields));
    }
}
