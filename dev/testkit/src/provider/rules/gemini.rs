//! The fields are those of google/genai/types.py, and the roles those of google/genai/chats.py.

use super::{Signatures, Unanswered, Verdict, fields, require};
use crate::provider::Request;
use crate::provider::wire::{items, text};

/// Taken for any call: litellm/litellm_core_utils/prompt_templates/factory.py.
const PLACEHOLDER: &str = "c2tpcF90aG91Z2h0X3NpZ25hdHVyZV92YWxpZGF0b3I=";

pub(super) fn check(request: &Request, signatures: &Signatures) -> Verdict {
    let body = &request.body;
    fields(body, "contents", "systemInstruction tools generationConfig")?;
    items(&body["tools"]).try_for_each(|tool| fields(tool, "functionDeclarations", ""))?;
    let contents: Vec<_> = items(&body["contents"]).collect();
    let turn =
        contents.iter().rposition(|it| it["role"] == "user" && it["parts"][0]["text"].is_string());
    let mut unanswered = Unanswered::default();
    for (place, content) in contents.into_iter().enumerate() {
        let (role, parts) = (text(&content["role"]), &content["parts"]);
        require(["user", "model"].contains(&role), "Role must be user or model")?;
        require(parts[0].is_object(), "contents.parts must not be empty")?;
        // litellm/llms/vertex_ai/gemini/transformation.py
        for result in items(parts).filter_map(|part| part.get("functionResponse")) {
            fields(result, "name response", "id")?;
            require(result["response"].is_object(), "response: an object is required")?;
            unanswered.answer(&result["name"])?;
        }
        unanswered.none()?;
        // The two refusals: docs.apiyi.com/en/faq/gemini-thought-signature-missing
        for part in items(parts) {
            fields(part, "", "text inlineData functionCall functionResponse thoughtSignature")?;
            let signature = &part["thoughtSignature"];
            let is_sound =
                signature == PLACEHOLDER || signatures.origin(signature, request).is_some();
            require(signature.is_null() || is_sound, "Corrupted thought signature.")?;
            let Some(call) = part.get("functionCall") else { continue };
            fields(call, "name", "id args")?;
            require(call["args"].is_object(), "args: an object is required")?;
            require(
                is_sound || Some(place) < turn || !unanswered.0.is_empty(),
                "Function call is missing a thought_signature in functionCall parts.",
            )?;
            unanswered.0.push(&call["name"]);
        }
    }
    unanswered.none()
}
