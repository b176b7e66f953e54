//! The fields are those of openai/types/responses/response_create_params.py and the types beside it.

use serde_json::Value;

use super::{Signatures, Unanswered, Verdict, fields, is_json_object, require};
use crate::provider::Request;
use crate::provider::wire::{items, text};

/// The answer to tools on Chat Completions: BerriAI/litellm#34569.
pub(in crate::provider) const NO_CHAT_TOOLS: &str = "Function tools with reasoning_effort are not \
    supported in /v1/chat/completions. To use function tools, use /v1/responses.";

pub(super) fn check(request: &Request, signatures: &Signatures) -> Verdict {
    let body = &request.body;
    let optional = "stream store include instructions tools prompt_cache_key max_output_tokens";
    fields(body, "model input", optional)?;
    for tool in items(&body["tools"]) {
        fields(tool, "type name parameters strict", "description")?;
        require(tool["type"] == "function", "a hosted tool would run at OpenAI")?;
    }
    let mut unanswered = Unanswered::default();
    for item in items(&body["input"]) {
        match text(&item["type"]) {
            // vercel/ai#7543
            "reasoning" => {
                fields(item, "type id summary", "encrypted_content")?;
                require(item["encrypted_content"].is_string(), "Item with that id not found")?;
                let origin = signatures.origin(&item["encrypted_content"], request);
                require(origin.is_some(), "The encrypted content could not be verified.")?;
            }
            // No item's id, which names nothing where nothing is stored: langchain-ai/langchain#38372.
            // The length: litellm/completion_extras/litellm_responses_transformation/transformation.py
            "function_call" => {
                fields(item, "type call_id name arguments", "")?;
                require(text(&item["call_id"]).len() <= 64, "call_id: string too long")?;
                require(
                    is_json_object(&item["arguments"]),
                    "arguments: a JSON string is required",
                )?;
                unanswered.0.push(&item["call_id"]);
            }
            "function_call_output" => {
                fields(item, "type call_id output", "")?;
                unanswered.answer(&item["call_id"])?;
                items(&item["output"]).try_for_each(check_part)?;
            }
            _ if item["role"] == "assistant" => fields(item, "role content", "type phase")?,
            _ => fields(item, "role content", "type").and(unanswered.none())?,
        }
    }
    unanswered.none()
}

fn check_part(part: &Value) -> Verdict {
    match text(&part["type"]) {
        "input_image" => fields(part, "type image_url detail", ""),
        "input_text" => fields(part, "type text", ""),
        other => Err(format!("Invalid value: '{other}'")),
    }
}
