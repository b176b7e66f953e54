//! What differs between the providers.

use hexis_contract::Provider;
use url::Url;

use super::Wire;
use crate::config::Settings;

pub(crate) struct Profile {
    pub(super) wire: Wire,
    /// What its paths begin with, for an address that was given as a bare host.
    prefix: &'static str,
    /// Safe for its usual models.
    pub(super) context_tokens: u32,
    /// The longest side of an image that it takes as it is.
    pub image_edge: u32,
}

impl Profile {
    pub fn of(provider: Provider) -> Self {
        let (wire, prefix, context_tokens, image_edge) = match provider {
            Provider::ANTHROPIC => (Wire::Anthropic, "v1/", 100_000, 1568),
            Provider::OPENAI => (Wire::Responses, "v1/", 100_000, 2048),
            Provider::GEMINI => (Wire::Gemini, "v1beta/", 100_000, 3072),
            Provider::DEEPSEEK | Provider::XAI => (Wire::Chat, "v1/", 100_000, 2048),
            Provider::OLLAMA => (Wire::Ollama, "", 16_000, 1568),
            _ => (Wire::Chat, "v1/", 32_000, 1568),
        };
        Self { wire, prefix, context_tokens, image_edge }
    }
}

/// Where its requests go under these settings. Empty if it needs an address and has none.
pub(crate) fn address(provider: Provider, settings: &Settings) -> String {
    match settings.llm.base_url.clone().filter(|_| settings.llm.provider == Some(provider)) {
        Some(url) => complete(provider, url.0),
        None => provider.base_url.to_owned(),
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
