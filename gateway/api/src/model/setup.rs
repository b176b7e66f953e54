//! Settings, MCP servers, skills and plugins.

use std::collections::BTreeMap;
use std::path::PathBuf;

use hexis_brain::config::{Config, ServerSpec};
use hexis_protocol::ServerName;
use hexis_skills::{Skill, SkillError};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::SkillFile;

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ConfigQuery {
    /// Show the API keys too, which takes the scope `admin`.
    #[serde(default)]
    pub reveal: bool,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ConfigChange {
    /// Each value as `hexis config set` takes it. Null brings the default back.
    pub changes: BTreeMap<String, Option<String>>,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct ConfigChanged {
    /// Settings that were for the earlier provider.
    pub removed: Vec<String>,
}

/// An MCP server, without what may hold a key.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct Server {
    pub name: ServerName,
    /// Its program, or its URL's host.
    pub whereabouts: String,
    pub description: Option<String>,
    pub no_approval: bool,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct NewServer {
    pub name: ServerName,
    pub server: ServerSpec,
    #[serde(default)]
    pub replace: bool,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct SkillDetail {
    #[serde(flatten)]
    pub skill: Skill,
    pub files: Vec<PathBuf>,
    /// The whole SKILL.md.
    pub text: Option<String>,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct NewSkill {
    /// For a SKILL.md that has no name.
    pub folder: PathBuf,
    pub files: Vec<SkillFile>,
    #[serde(default)]
    pub replace: bool,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct NewPlugin {
    #[schemars(pattern("^[A-Za-z0-9_-]{1,64}$"))]
    pub name: String,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct PluginFile {
    /// On the gateway.
    pub path: PathBuf,
}

impl Server {
    pub fn all(config: Config) -> Vec<Self> {
        let describe = |(name, spec): (ServerName, ServerSpec)| Self {
            name,
            whereabouts: spec.whereabouts(),
            description: spec.description,
            no_approval: spec.no_approval,
        };
        config.servers.into_iter().map(describe).collect()
    }
}

impl SkillDetail {
    pub fn read(skill: Skill) -> Result<Self, SkillError> {
        let text = skill
            .folder
            .as_ref()
            .map(|folder| hexis_files::read(&folder.join(hexis_skills::MANIFEST)));
        Ok(Self { files: skill.files()?, text: text.transpose()?.flatten(), skill })
    }
}
