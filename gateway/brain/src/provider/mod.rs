//! Model providers, reached through genai.

mod catalogue;
mod dialect;
mod failure;
mod picture;
mod request;
mod stream;

use std::sync::OnceLock;
use std::time::Duration;

use genai::resolver::{AuthData, Endpoint};
use genai::{ModelIden, ServiceTarget};
use hexis_protocol::Secret;
use url::{Host, Url};

pub use self::catalogue::Provider;
pub(crate) use self::picture::Picture;
pub(crate) use self::request::Prompt;
pub use self::stream::probe;
pub(crate) use self::stream::{Reply, Stop};
use crate::config::{Config, ConfigError, Settings};

const CONNECT_PATIENCE: Duration = Duration::from_secs(15);

/// The model that the settings name, with the provider's defaults filled in.
pub(crate) struct Model {
    pub provider: Provider,
    pub name: String,
    pub base_url: String,
    /// `None` where only trying can tell.
    pub vision: Option<bool>,
    pub context_tokens: usize,
    /// Whether to ask for the count of tokens, which some servers take for a wrong request.
    pub counts_tokens: bool,
    max_output_tokens: Option<u32>,
    key: Option<Secret>,
    /// The longest silence before or within a reply.
    patience: Duration,
    max_retries: u32,
}

/// Made at first use, since an idle gateway should not hold the system's certificates.
#[derive(Default)]
pub(crate) struct Clients {
    direct: OnceLock<genai::Client>,
    proxied: OnceLock<genai::Client>,
}

impl Model {
    pub fn new(config: &Config) -> Result<Self, ConfigError> {
        let provider = config.settings.llm.provider.ok_or(ConfigError::NoProvider)?;
        let key = config.secrets.key(provider.name)?;
        let model = Self { key, ..Self::unchecked(provider, &config.settings) };
        let missing =
            |key, example| ConfigError::Missing { provider: provider.to_string(), key, example };
        if model.base_url.is_empty() {
            Err(missing("llm.base_url", "URL"))
        } else if model.name.is_empty() {
            Err(missing("llm.model", "NAME"))
        } else if model.key.is_none() && provider.variable.is_some() {
            Err(ConfigError::NoKey(provider.to_string()))
        } else {
            Ok(model)
        }
    }

    /// Without its key, and perhaps without a name or an address.
    pub fn unchecked(provider: Provider, settings: &Settings) -> Self {
        let llm = &settings.llm;
        let base_url = match llm.base_url.clone() {
            Some(url) => provider.complete(url.0),
            None => provider.base_url.to_owned(),
        };
        Self {
            provider,
            name: llm.model.clone().unwrap_or_else(|| provider.model.to_owned()),
            base_url,
            vision: llm.vision,
            context_tokens: llm.context_tokens.map_or(provider.context_tokens, |set| set.get())
                as usize,
            max_output_tokens: llm.max_output_tokens.map(|set| set.get()),
            counts_tokens: false,
            key: None,
            patience: llm.timeout_s.duration(),
            max_retries: llm.max_retries.get(),
        }
    }

    fn target(&self) -> ServiceTarget {
        // genai insists on a key, which a server that wants none ignores.
        let key = self.key.as_ref().map_or("none", Secret::reveal);
        ServiceTarget {
            endpoint: Endpoint::from_owned(self.base_url.as_str()),
            auth: AuthData::from_single(key),
            model: ModelIden::new(self.provider.adapter, self.name.clone()),
        }
    }

    fn is_on_loopback(&self) -> bool {
        Url::parse(&self.base_url).is_ok_and(|url| match url.host() {
            Some(Host::Ipv4(address)) => address.is_loopback(),
            Some(Host::Ipv6(address)) => address.is_loopback(),
            host => host == Some(Host::Domain("localhost")),
        })
    }
}

impl Clients {
    fn for_model(&self, model: &Model) -> Result<&genai::Client, String> {
        let direct = model.is_on_loopback();
        let slot = if direct { &self.direct } else { &self.proxied };
        if let Some(client) = slot.get() {
            return Ok(client);
        }
        // A redirect would take a key in a header of the provider's own to another host.
        let http = reqwest::Client::builder().redirect(reqwest::redirect::Policy::none());
        let http = if direct { http.no_proxy() } else { http };
        let http = http.connect_timeout(CONNECT_PATIENCE).build();
        let http = http.map_err(|error| failure::root_cause(&error))?;
        let client = genai::Client::builder().with_reqwest(http).build();
        client.map(|client| slot.get_or_init(|| client)).map_err(|error| error.to_string())
    }
}
