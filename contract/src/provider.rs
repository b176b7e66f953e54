//! The providers of models, as far as a client needs them to ask for one.

use std::fmt;
use std::str::FromStr;

use hexis_text as text;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Provider {
    pub name: &'static str,
    /// The default model. Empty where the operator must name one, and so is `base_url`.
    pub model: &'static str,
    pub base_url: &'static str,
    /// The usual variable for its key, if it needs one.
    pub variable: Option<&'static str>,
}

impl Provider {
    pub const ANTHROPIC: Self = Self {
        name: "anthropic",
        model: "claude-sonnet-5",
        base_url: "https://api.anthropic.com/v1/",
        variable: Some("ANTHROPIC_API_KEY"),
    };
    pub const OPENAI: Self = Self {
        name: "openai",
        model: "gpt-5.4-mini",
        base_url: "https://api.openai.com/v1/",
        variable: Some("OPENAI_API_KEY"),
    };
    pub const GEMINI: Self = Self {
        name: "gemini",
        model: "gemini-3.5-flash",
        base_url: "https://generativelanguage.googleapis.com/v1beta/",
        variable: Some("GEMINI_API_KEY"),
    };
    pub const DEEPSEEK: Self = Self {
        name: "deepseek",
        model: "deepseek-flash",
        base_url: "https://api.deepseek.com/v1/",
        variable: Some("DEEPSEEK_API_KEY"),
    };
    pub const XAI: Self = Self {
        name: "xai",
        model: "grok-4.7",
        base_url: "https://api.x.ai/v1/",
        variable: Some("XAI_API_KEY"),
    };
    /// A ChatGPT plan, which takes a login and no key.
    pub const CHATGPT: Self =
        Self { name: "openai-codex", model: "gpt-5.5", variable: None, ..Self::OPENAI };
    pub const CHUTES: Self = Self {
        name: "chutes",
        model: "deepseek-ai/DeepSeek-V3.2-TEE",
        base_url: "https://llm.chutes.ai/v1/",
        variable: Some("CHUTES_API_KEY"),
    };
    pub const QWEN: Self = Self {
        name: "qwen",
        model: "qwen-plus",
        base_url: "https://dashscope-intl.aliyuncs.com/compatible-mode/v1/",
        variable: Some("DASHSCOPE_API_KEY"),
    };
    pub const MINIMAX: Self = Self {
        name: "minimax",
        model: "MiniMax-M2.7",
        base_url: "https://api.minimax.io/anthropic/v1/",
        variable: Some("MINIMAX_API_KEY"),
    };
    pub const OLLAMA: Self = Self {
        name: "ollama",
        model: "qwen3",
        base_url: "http://localhost:11434/",
        variable: None,
    };
    pub const COMPATIBLE: Self =
        Self { name: "openai-compatible", model: "", base_url: "", variable: None };
    pub const ALL: &[Self] = &[
        Self::ANTHROPIC,
        Self::OPENAI,
        Self::GEMINI,
        Self::DEEPSEEK,
        Self::XAI,
        Self::OLLAMA,
        Self::COMPATIBLE,
        Self::CHATGPT,
        Self::CHUTES,
        Self::QWEN,
        Self::MINIMAX,
    ];

    /// Whose key this is by its shape, or whose variable `env:NAME` names.
    pub fn of_key(key: &str) -> Option<Self> {
        if let Some(variable) = key.strip_prefix("env:") {
            let named = Self::ALL.iter().find(|provider| provider.variable == Some(variable));
            let value = || std::env::var(variable).ok().filter(|key| !key.starts_with("env:"));
            return named.copied().or_else(|| Self::of_key(&value()?));
        }
        let is_hex = |rest: &str| rest.len() == 32 && rest.bytes().all(|b| b.is_ascii_hexdigit());
        let begins = |starts: &[&str]| starts.iter().any(|start| key.starts_with(start));
        match key.strip_prefix("sk-") {
            _ if begins(&["AIza", "AQ."]) => Some(Self::GEMINI),
            _ if begins(&["xai-"]) => Some(Self::XAI),
            _ if begins(&["cpk_"]) => Some(Self::CHUTES),
            _ if begins(&["sk-ant-"]) => Some(Self::ANTHROPIC),
            _ if begins(&["sk-proj-", "sk-svcacct-"]) => Some(Self::OPENAI),
            // "OpenAI" in base64, which marks its older keys. Many others begin theirs with `sk-`.
            Some(rest) if rest.contains("T3BlbkFJ") => Some(Self::OPENAI),
            Some(rest) if is_hex(rest) => Some(Self::DEEPSEEK),
            _ => None,
        }
    }
}

impl FromStr for Provider {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        let folded = name.trim().to_lowercase().replace('_', "-");
        let found = Self::ALL.iter().find(|provider| provider.name == folded);
        let known = || text::join(Self::ALL);
        found.copied().ok_or_else(|| format!("there is no such provider. There are: {}", known()))
    }
}

impl fmt::Display for Provider {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(self.name)
    }
}

impl Serialize for Provider {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.name)
    }
}

impl<'de> Deserialize<'de> for Provider {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        String::deserialize(deserializer)?.parse().map_err(serde::de::Error::custom)
    }
}
