//! The agent's settings, MCP servers, skills and plugins. On the gateway's machine they are files,
//! which need no running gateway. From another they are routes, over the same code.

use std::path::{Path, PathBuf};

use hexis_api::model::{
    ConfigChange, ConfigChanged, NewPlugin, NewServer, NewSkill, PluginFile, Server, SkillDetail,
};
use hexis_brain::config::{Change, ConfigError, ConfigFiles};
use hexis_brain::provider;
use hexis_protocol::ServerName;
use hexis_skills::Skill;
use hexis_text as text;
use serde_json::Value;

use crate::Result;
use crate::client::{Client, encode};
use crate::home::Home;
use crate::login::Login;

pub enum Setup {
    Here(ConfigFiles),
    Afar(Client),
}

impl Setup {
    pub fn of(home: &Home) -> Result<Self> {
        Ok(match Login::of(&home.instance)? {
            Some(_) => Self::Afar(Client::connect(&home.instance)?.patient()),
            None => Self::Here(home.instance.config()),
        })
    }

    pub fn show(&self, reveal: bool) -> Result<Value> {
        Ok(match self {
            Self::Here(files) => files.load()?.show(!reveal),
            Self::Afar(client) => client.get(&format!("/config?reveal={reveal}"))?,
        })
    }

    pub fn get(&self, key: &str) -> Result<Value> {
        Ok(match self {
            Self::Here(files) => files.load()?.get(key)?,
            Self::Afar(client) => client.get(&format!("/config/values/{}", encode(key)))?,
        })
    }

    /// A setting that is text. It is empty while it is not set.
    pub fn text(&self, key: &str) -> Result<String> {
        Ok(self.get(key)?.as_str().unwrap_or_default().to_owned())
    }

    pub fn require_provider(&self) -> Result {
        if self.get("llm.provider")?.is_null() {
            Err(ConfigError::NoProvider.into())
        } else {
            Ok(())
        }
    }

    pub fn change(&self, changes: &[Change]) -> Result {
        let removed = match self {
            Self::Here(files) => files.apply(changes)?,
            Self::Afar(client) => {
                let changes = changes
                    .iter()
                    .map(|(key, value)| ((*key).to_owned(), value.map(str::to_owned)));
                client
                    .post::<ConfigChanged>("/config", &ConfigChange { changes: changes.collect() })?
                    .removed
            }
        };
        for key in removed {
            tell!("Removed {}, which was for the earlier provider.", text::escape(&key));
        }
        Ok(())
    }

    /// Asks the model for one tool call.
    pub fn probe(&self) -> Result {
        match self {
            Self::Here(files) => {
                crate::block_on(async { Ok(provider::probe(&files.load()?).await?) })
            }
            Self::Afar(client) => Ok(client.post_and_open("/config/probe", &()).map(drop)?),
        }
    }

    pub fn servers(&self) -> Result<Vec<Server>> {
        Ok(match self {
            Self::Here(files) => Server::all(files.load()?),
            Self::Afar(client) => client.all("/servers")?,
        })
    }

    pub fn add_server(&self, new: NewServer) -> Result {
        match self {
            Self::Here(files) => Ok(files.add_server(&new.name, new.server, new.replace)?),
            Self::Afar(client) => Ok(client.post_and_open("/servers", &new).map(drop)?),
        }
    }

    pub fn remove_server(&self, name: &ServerName) -> Result {
        match self {
            Self::Here(files) => Ok(files.remove_server(name)?),
            Self::Afar(client) => Ok(client.delete(&format!("/servers/{name}"))?),
        }
    }

    pub fn skills(&self) -> Result<Vec<Skill>> {
        Ok(match self {
            Self::Here(files) => {
                for error in files.shelf().list().into_iter().filter_map(|skill| skill.err()) {
                    tell!("warning: {}", text::escape(&error.to_string()));
                }
                files.load()?.skills()
            }
            Self::Afar(client) => client.all("/skills")?,
        })
    }

    pub fn skill(&self, name: &str) -> Result<SkillDetail> {
        Ok(match self {
            Self::Here(files) => SkillDetail::read(files.load()?.skill(name)?)?,
            Self::Afar(client) => client.get(&format!("/skills/{}", encode(name)))?,
        })
    }

    pub fn install_skill(&self, source: &Path, replace: bool) -> Result<Skill> {
        Ok(match self {
            Self::Here(files) => files.shelf().install(source, replace)?,
            Self::Afar(client) => {
                let skill = Skill::open(source)?;
                client.post(
                    "/skills",
                    &NewSkill { files: skill.pack()?, folder: skill.name.into(), replace },
                )?
            }
        })
    }

    pub fn uninstall_skill(&self, name: &str) -> Result {
        match self {
            Self::Here(files) => Ok(files.load()?.uninstall_skill(name)?),
            Self::Afar(client) => Ok(client.delete(&format!("/skills/{}", encode(name)))?),
        }
    }

    pub fn new_plugin(&self, name: &str) -> Result<PathBuf> {
        Ok(match self {
            Self::Here(files) => files.plugins().create(name)?,
            Self::Afar(client) => {
                client.post::<PluginFile>("/plugins", &NewPlugin { name: name.to_owned() })?.path
            }
        })
    }
}
