//! The settings for the model, and what differs between its providers.

use hexis_contract::{BaseUrl, Provider};
use hexis_files::{Seconds, Within};
use serde::{Deserialize, Serialize};
use url::Url;

/// What is not set here is the provider's default.
#[derive(Debug, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Llm {
    pub provider: Option<Provider>,
    pub model: Option<String>,
    pub base_url: Option<BaseUrl>,
    pub vision: Option<bool>,
    pub context_tokens: Option<Within<2_000, 2_000_000>>,
    pub max_output_tokens: Option<Within<1, 200_000>>,
    pub timeout_s: Seconds,
    pub max_retries: Within<0, 10>,
}

impl Default for Llm {
    fn default() -> Self {
        Self {
            provider: None,
            model: None,
            base_url: None,
            vision: None,
            context_tokens: None,
            max_output_tokens: None,
            timeout_s: Within(300),
            max_retries: Within(4),
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Wire {
    Anthropic,
    /// OpenAI's.
    Responses,
    /// OpenAI's older Chat Completions, which most other servers speak.
    Chat,
    Gemini,
    Ollama,
}

pub(crate) struct Profile {
    pub wire: Wire,
    /// What its paths begin with, for an address that was given as a bare host.
    prefix: &'static str,
    /// Safe for its usual models.
    context_tokens: u32,
    /// The longest side of an image that it takes as it is.
    pub image_edge: u32,
}

impl Profile {
    pub fn of(provider: Provider) -> Self {
        let (wire, prefix, context_tokens, image_edge) = match provider {
            Provider::ANTHROPIC => (Wire::Anthropic, "v1/", 100_000, 1568),
            Provider::MINIMAX => (Wire::Anthropic, "anthropic/v1/", 100_000, 1568),
            Provider::OPENAI | Provider::CHATGPT => (Wire::Responses, "v1/", 100_000, 2048),
            Provider::GEMINI => (Wire::Gemini, "v1beta/", 100_000, 3072),
            Provider::DEEPSEEK | Provider::XAI | Provider::CHUTES | Provider::QWEN => {
                (Wire::Chat, "v1/", 100_000, 2048)
            }
            Provider::OLLAMA => (Wire::Ollama, "", 16_000, 1568),
            _ => (Wire::Chat, "v1/", 32_000, 1568),
        };
        Self { wire, prefix, context_tokens, image_edge }
    }
}

impl Llm {
    /// Where the provider's requests go. Empty if it needs an address and has none.
    pub(crate) fn address(&self, provider: Provider) -> String {
        match self.base_url.clone().filter(|_| self.provider == Some(provider)) {
            Some(url) => complete(provider, url.0),
            None => provider.base_url.to_owned(),
        }
    }

    pub(crate) fn model_name(&self, provider: Provider) -> String {
        self.model.clone().unwrap_or_else(|| provider.model.to_owned())
    }

    pub(crate) fn context_size(&self, provider: Provider) -> usize {
        self.context_tokens.map_or(Profile::of(provider).context_tokens, Within::get) as usize
    }
}

/// People give an address with or without the API's version, and Ollama's with OpenAI's.
fn complete(provider: Provider, mut url: Url) -> String {
    let endpoints = ["chat/completions/", "responses/"];
    let base = endpoints.iter().find_map(|endpoint| url.path().strip_suffix(endpoint));
    let path = match base.unwrap_or(url.path()) {
        "/" | "/v1/" if provider == Provider::OLLAMA => "",
        "/" => Profile::of(provider).prefix,
        path => path,
    };
    let path = path.to_owned();
    url.set_path(&path);
    url.into()
}
