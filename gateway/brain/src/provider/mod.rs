//! Model providers. A [`Prompt`] becomes a request that belongs to no provider, and a module in
//! `wire/` writes that out and reads the reply.

mod failure;
mod names;
mod picture;
mod probe;
mod question;
mod reply;
mod request;
mod stream;
mod think_tags;
mod wire;

use std::sync::Mutex;
use std::time::Duration;

use hexis_contract::Provider;
use hexis_net::Route;
use hexis_protocol::Secret;
use url::Url;

pub(crate) use self::failure::{Failure, Remedy};
pub(crate) use self::picture::Picture;
pub use self::probe::probe;
pub(crate) use self::question::Asker;
pub(crate) use self::reply::{Reply, Stop};
pub(crate) use self::request::Prompt;
use crate::config::{Config, ConfigError, ConfigFiles, Profile, Settings, Wire, is_for};
use crate::lock;
const CONNECT_PATIENCE: Duration = Duration::from_secs(15);

/// The model that the settings name, with the provider's defaults filled in.
pub(crate) struct Model {
    pub provider: Provider,
    pub name: String,
    pub base_url: String,
    /// `None` where only trying can tell.
    pub vision: Option<bool>,
    pub context_tokens: usize,
    max_output_tokens: Option<u32>,
    /// An API key, or a login's latest token.
    key: Option<Secret>,
    /// Where its login is kept, if it has one in the place of a key.
    login: Option<ConfigFiles>,
    /// The longest silence before or within a reply.
    patience: Duration,
    max_retries: u32,
    quirks: Quirks,
}

/// How a server differs from the API that it imitates. Only its answers can tell.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct Quirks {
    /// It stands in for OpenAI, and has only Chat Completions.
    lacks_responses: bool,
    refuses_stream_options: bool,
    refuses_cache_marks: bool,
    wants_max_completion_tokens: bool,
    /// It insists on reasoning also with the calls that another model made.
    wants_placeholders: bool,
    /// Its prompt template writes `<think>`, so a reply has only the closing tag.
    begins_in_reasoning: bool,
}

/// The client for the latest model. It is made at first use, since an idle gateway should not hold
/// the system's certificates.
#[derive(Default)]
pub(crate) struct Clients(Mutex<Option<Client>>);

#[derive(Clone)]
struct Client {
    /// The model's address and name.
    serves: (String, String),
    http: reqwest::Client,
    route: Route,
    is_on_loopback: bool,
    quirks: Quirks,
}

impl Model {
    pub fn new(config: &Config) -> Result<Self, ConfigError> {
        let provider = config.settings.llm.provider.ok_or(ConfigError::NoProvider)?;
        let model = Self::unchecked(provider, &config.settings);
        let missing =
            |key, example| ConfigError::Missing { provider: provider.to_string(), key, example };
        if model.base_url.is_empty() {
            return Err(missing("llm.base_url", "URL"));
        } else if model.name.is_empty() {
            return Err(missing("llm.model", "NAME"));
        }
        match config.secrets.login(provider.name).filter(|login| login.is_active()) {
            Some(_) if model.base_url == provider.base_url => {
                return Ok(Self { login: Some(config.files.clone()), ..model });
            }
            Some(_) => return Err(ConfigError::LoginElsewhere(provider.to_string())),
            None if provider == Provider::CHATGPT => {
                return Err(ConfigError::NoLogin(provider.to_string()));
            }
            None => {}
        }
        let key = match is_for(&config.secrets, provider.name, &model.base_url) {
            true => config.secrets.key(provider.name)?,
            false => None,
        };
        match (&key, provider.variable, config.secrets.has(provider.name)) {
            (None, Some(_), true) => Err(ConfigError::KeyElsewhere {
                provider: provider.to_string(),
                address: model.base_url,
            }),
            (None, Some(_), false) => Err(ConfigError::NoKey(provider.to_string())),
            _ => Ok(Self { key, ..model }),
        }
    }

    /// Without its key, and perhaps without a name or an address.
    pub fn unchecked(provider: Provider, settings: &Settings) -> Self {
        let llm = &settings.llm;
        Self {
            provider,
            name: llm.model_name(provider),
            base_url: llm.address(provider),
            vision: llm.vision,
            context_tokens: llm.context_size(provider),
            max_output_tokens: llm.max_output_tokens.map(|set| set.get()),
            key: None,
            login: None,
            patience: llm.timeout_s.duration(),
            max_retries: llm.max_retries.get(),
            quirks: Quirks::default(),
        }
    }

    fn wire(&self) -> Wire {
        match Profile::of(self.provider).wire {
            Wire::Responses if self.quirks.lacks_responses => Wire::Chat,
            wire => wire,
        }
    }

    /// Whether it is of a family such as `claude`, whose rules hold behind any server.
    fn is_of(&self, family: &str) -> bool {
        self.provider.model.starts_with(family) || self.name.to_lowercase().contains(family)
    }
}

impl Clients {
    fn for_model(&self, model: &Model) -> Result<Client, String> {
        let serves = (model.base_url.clone(), model.name.clone());
        if let Some(client) = lock(&self.0).as_ref().filter(|client| client.serves == serves) {
            return Ok(client.clone());
        }
        let url = Url::parse(&model.base_url).map_err(|error| error.to_string())?;
        let route = Route::to(&url).map_err(|error| error.to_string())?;
        // A redirect would take a key in a header of the provider's own to another host.
        let http = route.client().and_then(|http| {
            http.redirect(reqwest::redirect::Policy::none())
                .user_agent(concat!("Hexis/", env!("CARGO_PKG_VERSION")))
                .connect_timeout(CONNECT_PATIENCE)
                .build()
        });
        let http = http.map_err(|error| hexis_net::root_cause(&error))?;
        let (is_on_loopback, quirks) = (hexis_net::is_loopback(&url), Quirks::default());
        Ok(lock(&self.0).insert(Client { serves, http, route, is_on_loopback, quirks }).clone())
    }

    /// Keeps the quirks that a reply came with, for the next request.
    fn learn(&self, client: Client, quirks: Quirks) {
        *lock(&self.0) = Some(Client { quirks, ..client });
    }
}
