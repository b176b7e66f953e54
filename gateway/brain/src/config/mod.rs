//! The agent's settings, secrets, MCP servers and skills: files beside the gateway's key.
//!
//! They are read for each turn and each call, so a change needs no restart, and they can be
//! written with no gateway.

mod accounts;
mod backends;
mod channels;
mod edit;
mod error;
mod keys;
mod llm;
mod logins;
mod merge;
mod servers;
mod settings;
mod sharing;
mod unattended;

use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock, Weak};

use hexis_contract::Card;
use hexis_files as files;
use hexis_secrets::Secrets;
use hexis_skills::Shelf;
use hexis_tools::Setup;
use hexis_tools::servers::{Servers, note_strays};

pub use self::channels::Credentials;
pub use self::edit::{Change, nodes_named};
pub use self::error::ConfigError;
pub(crate) use self::keys::is_for;
pub(crate) use self::llm::{Profile, Wire};
pub use self::settings::Settings;
pub use self::sharing::Sharing;

#[derive(Debug, Clone)]
pub struct ConfigFiles {
    folder: PathBuf,
    /// Set in a gateway that runs.
    sharing: Arc<OnceLock<Weak<Sharing>>>,
}

pub struct Config {
    pub settings: Settings,
    pub secrets: Secrets,
    pub servers: Servers,
    pub shelf: Shelf,
    /// The character in use.
    pub card: Card,
    /// Where it was read from, which is where a login is renewed.
    pub(crate) files: ConfigFiles,
}

impl ConfigFiles {
    pub fn new(instance_folder: &Path) -> Self {
        Self { folder: instance_folder.to_owned(), sharing: Arc::default() }
    }

    pub fn settings_path(&self) -> PathBuf {
        self.folder.join("config.toml")
    }

    pub fn load(&self) -> Result<Config, ConfigError> {
        let settings: Settings = files::read_toml(&self.settings_path())?.unwrap_or_default();
        let (mut secrets, servers) = (Secrets::load(&self.folder)?, self.servers()?);
        note_strays(&servers, &mut secrets);
        let card = settings.agent.card_in_use();
        Ok(Config { settings, secrets, servers, shelf: self.shelf(), card, files: self.clone() })
    }

    pub(crate) fn folder(&self) -> &Path {
        &self.folder
    }

    pub fn shelf(&self) -> Shelf {
        Shelf::new(&self.folder)
    }

    pub fn plugins(&self) -> hexis_plugins::Folder {
        hexis_plugins::Folder::new(&self.folder)
    }
}

impl Config {
    /// The part that tools go by.
    pub fn for_tools(&self) -> Setup<'_> {
        let Settings { llm, agent, chat, heartbeat, tools, mcp, shell, web, voice, .. } =
            &self.settings;
        Setup {
            tools,
            mcp,
            shell,
            web,
            transcription: &self.settings.transcription,
            images: &self.settings.images,
            videos: &self.settings.videos,
            updates: &self.settings.updates,
            channels: &self.settings.channels,
            accounts: &self.settings.accounts,
            browser: &self.settings.browser,
            secrets: &self.secrets,
            servers: &self.servers,
            shelf: &self.shelf,
            card: &self.card,
            private_nodes: &voice.private_nodes,
            zone: agent.timezone.as_ref(),
            question_timeout: chat.question_timeout_s,
            is_heartbeat_on: heartbeat.enabled,
            max_heartbeat_cost: heartbeat.max_call_cost.get(),
            context_tokens: llm.provider.map(|provider| llm.context_size(provider)),
        }
    }
}
