//! The fields are those of openai/types/chat/completion_create_params.py and the types beside it,
//! and each vendor's own for reasoning.

use serde_json::Value;

use super::{Signatures, Unanswered, Verdict, fields, is_json_object, require};
use crate::provider::wire::items;
use crate::provider::{Request, Vendor, Wire};

pub(super) fn check(vendor: Vendor, request: &Request, signatures: &Signatures) -> Verdict {
    let body = &request.body;
    fields(body, "model messages", "stream stream_options tools max_tokens max_completion_tokens")?;
    // NousResearch/hermes-agent#95003 and can1357/oh-my-pi#7970
    for (name, _) in Wire::OpenAi.tools(body).iter().filter(|_| vendor == Vendor::Xai) {
        let is_free = !["web_search", "tool_search"].contains(&name.as_str());
        require(is_free, format!("The function name {name} is reserved"))?;
    }
    let messages: Vec<_> = items(&body["messages"]).collect();
    let turn = messages.iter().rposition(|message| message["role"] == "user");
    let mut unanswered = Unanswered::default();
    for (place, message) in messages.into_iter().enumerate() {
        if message["role"] == "tool" {
            fields(message, "role tool_call_id content", "")?;
            unanswered.answer(&message["tool_call_id"])?;
            continue;
        }
        unanswered.none()?;
        if message["role"] != "assistant" {
            fields(message, "role content", "")?;
            continue;
        }
        for call in items(&message["tool_calls"]) {
            let own = if vendor == Vendor::GeminiCompatible { "extra_content" } else { "" };
            fields(call, "id type function", own)?;
            require(is_json_object(&call["function"]["arguments"]), "arguments are no JSON")?;
            unanswered.0.push(&call["id"]);
        }
        let is_signed = |signature: &Value| signatures.origin(signature, request).is_some();
        check_reasoning(vendor, message, Some(place) > turn, is_signed)?;
    }
    unanswered.none()
}

fn check_reasoning(
    vendor: Vendor,
    message: &Value,
    is_in_this_turn: bool,
    is_signed: impl Fn(&Value) -> bool,
) -> Verdict {
    let own = match vendor {
        Vendor::DeepSeek | Vendor::Kimi | Vendor::Xai => "reasoning_content",
        Vendor::OpenRouter => "reasoning reasoning_details",
        _ => "",
    };
    fields(message, "role", &format!("content tool_calls {own}"))?;
    let has_reasoning = message["reasoning_content"].as_str().is_some_and(|it| !it.is_empty());
    let first_call = &message["tool_calls"][0];
    let unsigned = "Function call is missing a thought_signature in functionCall parts.";
    match vendor {
        // litellm/llms/deepseek/chat/transformation.py
        Vendor::DeepSeek => require(
            has_reasoning,
            "The `reasoning_content` in the thinking mode must be passed back to the API.",
        ),
        _ if first_call.is_null() => Ok(()),
        // litellm/llms/moonshot/chat/transformation.py
        Vendor::Kimi => {
            require(has_reasoning, "reasoning_content is missing in a tool call message")
        }
        _ if !is_in_this_turn => Ok(()),
        // crmne/ruby_llm#591
        Vendor::GeminiCompatible => require(
            is_signed(&first_call["extra_content"]["google"]["thought_signature"]),
            unsigned,
        ),
        // massgen/MassGen#624
        Vendor::OpenRouter => {
            require(items(&message["reasoning_details"]).any(|it| is_signed(&it["data"])), unsigned)
        }
        _ => Ok(()),
    }
}
