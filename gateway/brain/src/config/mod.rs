//! The agent's settings, secrets, MCP servers and skills: files beside the gateway's key.
//!
//! They are read for each turn and each call, so a change needs no restart, and they can be
//! written with no gateway.

mod edit;
mod secrets;
pub(crate) mod servers;
mod settings;
mod skills;
mod unattended;
mod values;

use std::path::{Path, PathBuf};

use hexis_files::{self as files, FileError};
use hexis_skills::Shelf;

pub use self::edit::{Change, nodes_named};
pub use self::secrets::{REDACTED, Secrets};
pub use self::servers::{Servers, tool_prefix};
pub use self::settings::Settings;
pub(crate) use self::skills::is_bound;
use crate::provider::Model;
#[derive(Debug, Clone)]
pub struct ConfigFiles {
    folder: PathBuf,
}

pub struct Config {
    pub settings: Settings,
    pub secrets: Secrets,
    pub servers: Servers,
    pub shelf: Shelf,
}

#[derive(Debug, thiserror::Error)]
pub enum ConfigError {
    #[error(transparent)]
    File(#[from] FileError),
    #[error("the agent has no model yet. Run: hexis init")]
    NoProvider,
    #[error("{provider} needs {key}. Run: hexis config set {key} {example}")]
    Missing { provider: String, key: &'static str, example: &'static str },
    #[error("there is no key for {0}. Run: hexis tools set-api-key {0} KEY")]
    NoKey(String),
    #[error(
        "the key for {provider} was given for another address, so it is not sent to {address}. \
         Give the one for there: hexis tools set-api-key {provider} KEY"
    )]
    KeyElsewhere { provider: String, address: String },
    #[error(
        "the key for {name} is env:{variable}, which is not set where the gateway runs. Export it, \
         and run: hexis down; hexis up"
    )]
    NoVariable { name: String, variable: String },
    #[error("the key for {0} is empty, or has a space or a hidden character in it. Copy it again.")]
    BadKey(String),
    #[error("nothing takes a key called {asked}. These do: {known}.")]
    NoSecret { asked: String, known: String },
    #[error("there is no setting {asked}.{hint} To see them, run: hexis config show")]
    NoSetting { asked: String, hint: String },
    #[error("{key} was left as it is: {why}")]
    BadValue { key: String, why: String },
    #[error("{0}")]
    Server(String),
    #[error("the MCP server {0} exists already")]
    ServerExists(hexis_protocol::ServerName),
    #[error("there is no MCP server {0}. To see them, run: hexis tools status")]
    NoServer(String),
}

impl ConfigFiles {
    pub fn new(instance_folder: &Path) -> Self {
        Self { folder: instance_folder.to_owned() }
    }

    pub fn settings_path(&self) -> PathBuf {
        self.folder.join("config.toml")
    }

    pub fn load(&self) -> Result<Config, ConfigError> {
        let settings = files::read_toml(&self.settings_path())?.unwrap_or_default();
        Ok(Config {
            settings,
            secrets: self.secrets()?,
            servers: self.servers()?,
            shelf: self.shelf(),
        })
    }

    pub fn shelf(&self) -> Shelf {
        Shelf::new(&self.folder)
    }

    pub fn plugins(&self) -> hexis_plugins::Folder {
        hexis_plugins::Folder::new(&self.folder)
    }

    /// What keeps the agent from working as it is set up, in this process's environment.
    pub fn problems(&self) -> Vec<String> {
        let config = match self.load() {
            Ok(config) => config,
            Err(error) => return vec![error.to_string()],
        };
        let model =
            Model::new(&config).err().filter(|error| !matches!(error, ConfigError::NoProvider));
        let keys = config.secrets.names().filter_map(|name| config.secrets.key(name).err());
        let servers =
            config.servers.iter().filter_map(|(name, spec)| servers::launch(name, spec).err());
        let mut problems: Vec<_> =
            model.into_iter().chain(keys).chain(servers).map(|error| error.to_string()).collect();
        problems.extend(config.shelf.problems());
        problems.sort();
        problems.dedup();
        problems
    }
}
