//! The fields are those of anthropic/types/message_create_params.py and the types beside it.

use std::collections::HashSet;

use serde_json::Value;

use super::{Signatures, Unanswered, Verdict, fields, is_name, require};
use crate::provider::wire::{items, text};
use crate::provider::{REASONING, Request};

pub(super) fn check(request: &Request, signatures: &Signatures) -> Verdict {
    let body = &request.body;
    require(request.headers.contains_key("anthropic-version"), "anthropic-version is required")?;
    fields(body, "model max_tokens messages", "stream system tools cache_control")?;
    // A tool with a type is one of Anthropic's, which would run there.
    items(&body["tools"]).try_for_each(|it| fields(it, "name input_schema", "description"))?;
    // litellm/integrations/anthropic_cache_control_hook.py
    let marks = request.raw.matches(r#""cache_control":"#).count();
    require(marks <= 4, "A maximum of 4 blocks with cache_control may be provided.")?;
    let messages = body["messages"].as_array().ok_or("messages: a list is required")?;
    require(
        messages.last().is_some_and(|last| last["role"] == "user"),
        "prefill is not supported",
    )?;

    let (mut unanswered, mut ids) = (Unanswered::default(), HashSet::new());
    for (place, message) in messages.iter().enumerate() {
        fields(message, "role content", "")?;
        let is_result = |block: &&Value| block["type"] == "tool_result";
        // litellm/llms/anthropic/messages/native/transformation.py
        for result in items(&message["content"]).take_while(is_result) {
            fields(result, "type tool_use_id", "content is_error")?;
            unanswered.answer(&result["tool_use_id"])?;
            items(&result["content"]).try_for_each(check_content)?;
        }
        unanswered.none()?;
        for block in items(&message["content"]).skip_while(is_result) {
            match text(&block["type"]) {
                // litellm/llms/anthropic/common_utils.py, and its prompt_templates/factory.py
                "tool_use" => {
                    fields(block, "type id name input", "")?;
                    require(is_name(text(&block["id"]), "_-"), "id: String should match pattern")?;
                    require(ids.insert(text(&block["id"])), "tool_use ids must be unique")?;
                    require(block["input"].is_object(), "input: should be a dictionary")?;
                    unanswered.0.push(&block["id"]);
                }
                "thinking" => check_thinking(block, &messages[..place], request, signatures)?,
                _ => check_content(block)?,
            }
        }
    }
    unanswered.none()
}

fn check_content(block: &Value) -> Verdict {
    if block["type"] == "image" {
        return fields(&block["source"], "type media_type data", "");
    }
    fields(block, "type text", "cache_control")?;
    // litellm/llms/anthropic/common_utils.py
    require(!text(&block["text"]).trim().is_empty(), "text content blocks must be non-empty")
}

/// anthropic/types/thinking_block_param.py, anthropic/types/beta/
/// beta_thinking_dropped_input_transformation.py and pydantic/pydantic-ai#7984.
fn check_thinking(
    block: &Value,
    before: &[Value],
    request: &Request,
    signatures: &Signatures,
) -> Verdict {
    fields(block, "type thinking signature", "")?;
    let invalid = "Invalid `signature` in `thinking` block.";
    let origin = signatures.origin(&block["signature"], request);
    let origin = &origin.filter(|_| block["thinking"] == REASONING).ok_or(invalid)?.body;
    let is_same = ["model", "system", "tools"].iter().all(|it| origin[it] == request.body[it]);
    let is_same = is_same && items(&origin["messages"]).eq(before);
    require(is_same, format!("{invalid} The block is bound to a different conversation."))
}
