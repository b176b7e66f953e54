//! Whose server a scripted one stands in for.

use serde_json::{Value, json};

use super::replies::{self, Calls, REASONING, signature};
use super::{Provider, Wire};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Vendor {
    Anthropic,
    OpenAi,
    Gemini,
    DeepSeek,
    Xai,
    Ollama,
    /// The rest are set up as `openai-compatible`.
    Kimi,
    GeminiCompatible,
    OpenRouter,
    /// Such as llama.cpp. It has only Chat Completions, and leaves reasoning in the text.
    Local,
}

impl Vendor {
    pub const ALL: [Self; 10] = [
        Self::Anthropic,
        Self::OpenAi,
        Self::Gemini,
        Self::DeepSeek,
        Self::Xai,
        Self::Ollama,
        Self::Kimi,
        Self::GeminiCompatible,
        Self::OpenRouter,
        Self::Local,
    ];

    /// What `hexis init --provider` calls it.
    pub fn provider(self) -> &'static str {
        match self {
            Self::Anthropic => "anthropic",
            Self::OpenAi => "openai",
            Self::Gemini => "gemini",
            Self::DeepSeek => "deepseek",
            Self::Xai => "xai",
            Self::Ollama => "ollama",
            _ => "openai-compatible",
        }
    }

    pub fn wire(self) -> Wire {
        match self {
            Self::Anthropic => Wire::Anthropic,
            Self::OpenAi => Wire::Responses,
            Self::Gemini => Wire::Gemini,
            Self::Ollama => Wire::Ollama,
            _ => Wire::OpenAi,
        }
    }

    /// A whole reply that begins with reasoning in this vendor's form, and counts its tokens as
    /// [`Provider::USAGE`] says.
    pub fn reasoned_reply(self, text: &str, calls: &Calls) -> Vec<String> {
        if self.wire() != Wire::OpenAi {
            return self.wire().write(text, calls, true);
        }
        let halves = <[&str; 2]>::from(REASONING.split_at(2));
        let mut said = replies::deltas(text, calls);
        let mut deltas: Vec<Value> = match self {
            Self::Local => {
                let tagged = ["<th", "ink>", REASONING, "</thi", "nk>\n\n"];
                tagged.map(|piece| json!({"content": piece})).into()
            }
            Self::OpenRouter => {
                let text = halves.map(|half| {
                    let detail = json!({"type": "reasoning.text", "index": 0, "text": half});
                    json!({"reasoning": half, "reasoning_details": [detail]})
                });
                let sealed =
                    json!({"type": "reasoning.encrypted", "index": 0, "data": signature()});
                text.into_iter().chain([json!({"reasoning_details": [sealed]})]).collect()
            }
            Self::GeminiCompatible => {
                if let Some(first) = said.iter_mut().find_map(|it| it.pointer_mut("/tool_calls/0"))
                {
                    first["extra_content"] = json!({"google": {"thought_signature": signature()}});
                }
                Vec::new()
            }
            _ => halves.map(|half| json!({"reasoning_content": half})).into(),
        };
        deltas.extend(said);
        let (input, cached, output) = Provider::USAGE;
        let mut usage = json!({"prompt_tokens": input, "completion_tokens": output, "total_tokens": input + output});
        match self {
            Self::DeepSeek => usage["prompt_cache_hit_tokens"] = cached.into(),
            _ => usage["prompt_tokens_details"] = json!({"cached_tokens": cached}),
        }
        let mut pieces =
            Wire::completion(deltas, if calls.is_empty() { "stop" } else { "tool_calls" });
        pieces.insert(
            pieces.len() - 1,
            format!("data: {}\n\n", json!({"choices": [], "usage": usage})),
        );
        pieces
    }
}

impl From<Wire> for Vendor {
    fn from(wire: Wire) -> Self {
        match wire {
            Wire::OpenAi => Self::Local,
            Wire::Responses => Self::OpenAi,
            Wire::Anthropic => Self::Anthropic,
            Wire::Gemini => Self::Gemini,
            Wire::Ollama => Self::Ollama,
        }
    }
}
