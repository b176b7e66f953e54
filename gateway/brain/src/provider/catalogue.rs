//! The providers, and what differs between them.

use std::fmt;
use std::str::FromStr;

use hexis_text as text;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use url::Url;

use super::Wire;
use crate::config::Settings;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Provider {
    pub name: &'static str,
    /// The default model. Empty where the operator must name one, and so is `base_url`.
    pub model: &'static str,
    pub base_url: &'static str,
    /// The usual variable for its key, if it needs one.
    pub variable: Option<&'static str>,
    pub(super) wire: Wire,
    /// What its paths begin with, for an address that was given as a bare host.
    prefix: &'static str,
    /// Safe for its usual models.
    pub(super) context_tokens: u32,
    /// The longest side of an image that it takes as it is.
    pub(crate) image_edge: u32,
}

const ANTHROPIC: Provider = Provider {
    name: "anthropic",
    model: "claude-sonnet-5",
    base_url: "https://api.anthropic.com/v1/",
    variable: Some("ANTHROPIC_API_KEY"),
    wire: Wire::Anthropic,
    prefix: "v1/",
    context_tokens: 100_000,
    image_edge: 1568,
};
const OPENAI: Provider = Provider {
    name: "openai",
    model: "gpt-5.4-mini",
    base_url: "https://api.openai.com/v1/",
    variable: Some("OPENAI_API_KEY"),
    wire: Wire::Responses,
    image_edge: 2048,
    ..ANTHROPIC
};
const GEMINI: Provider = Provider {
    name: "gemini",
    model: "gemini-3.5-flash",
    base_url: "https://generativelanguage.googleapis.com/v1beta/",
    variable: Some("GEMINI_API_KEY"),
    wire: Wire::Gemini,
    prefix: "v1beta/",
    image_edge: 3072,
    ..OPENAI
};
const DEEPSEEK: Provider = Provider {
    name: "deepseek",
    model: "deepseek-flash",
    base_url: "https://api.deepseek.com/v1/",
    variable: Some("DEEPSEEK_API_KEY"),
    wire: Wire::Chat,
    ..OPENAI
};
const XAI: Provider = Provider {
    name: "xai",
    model: "grok-4.7",
    base_url: "https://api.x.ai/v1/",
    variable: Some("XAI_API_KEY"),
    wire: Wire::Chat,
    ..OPENAI
};
const OLLAMA: Provider = Provider {
    name: "ollama",
    model: "qwen3",
    base_url: "http://localhost:11434/",
    variable: None,
    wire: Wire::Ollama,
    prefix: "",
    context_tokens: 16_000,
    image_edge: 1568,
};
const COMPATIBLE: Provider = Provider {
    name: "openai-compatible",
    model: "",
    base_url: "",
    wire: Wire::Chat,
    prefix: "v1/",
    context_tokens: 32_000,
    ..OLLAMA
};

impl Provider {
    pub const ALL: &[Self] = &[ANTHROPIC, OPENAI, GEMINI, DEEPSEEK, XAI, OLLAMA, COMPATIBLE];
    pub const COMPATIBLE: Self = COMPATIBLE;
    pub(super) const DEEPSEEK: Self = DEEPSEEK;
    pub(super) const XAI: Self = XAI;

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
            _ if begins(&["AIza", "AQ."]) => Some(GEMINI),
            _ if begins(&["xai-"]) => Some(XAI),
            _ if begins(&["sk-ant-"]) => Some(ANTHROPIC),
            _ if begins(&["sk-proj-", "sk-svcacct-"]) => Some(OPENAI),
            // "OpenAI" in base64, which marks its older keys. Many others begin theirs with `sk-`.
            Some(rest) if rest.contains("T3BlbkFJ") => Some(OPENAI),
            Some(rest) if is_hex(rest) => Some(DEEPSEEK),
            _ => None,
        }
    }

    /// Where its requests go under these settings. Empty if it needs an address and has none.
    pub(crate) fn address(self, settings: &Settings) -> String {
        match settings.llm.base_url.clone().filter(|_| settings.llm.provider == Some(self)) {
            Some(url) => self.complete(url.0),
            None => self.base_url.to_owned(),
        }
    }

    /// People give an address with or without the API's version, and Ollama's with OpenAI's.
    fn complete(self, mut url: Url) -> String {
        let endpoints = ["chat/completions/", "responses/"];
        let base = endpoints.iter().find_map(|endpoint| url.path().strip_suffix(endpoint));
        let path = match base.unwrap_or(url.path()) {
            "/" | "/v1/" if self == OLLAMA => "",
            "/" => self.prefix,
            path => path,
        };
        let path = path.to_owned();
        url.set_path(&path);
        url.into()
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
