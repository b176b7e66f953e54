//! Skills: folders with a `SKILL.md`, in the Agent Skills format. A skill is text, and grants nothing.

mod manifest;
mod parcel;
mod shelf;

use std::path::PathBuf;

use hexis_files::FileError;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use crate::parcel::SkillFile;
pub use crate::shelf::{MAX_BYTES, Shelf};

pub const MANIFEST: &str = "SKILL.md";

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Skill {
    pub name: String,
    pub description: String,
    pub license: Option<String>,
    pub compatibility: Option<String>,
    /// Offered to the model once it has loaded the skill, as far as Hexis has them.
    pub tools: Vec<String>,
    pub mcp_servers: Vec<String>,
    /// `None` for the skill that stands for an MCP server.
    pub folder: Option<PathBuf>,
}

#[derive(Debug, thiserror::Error)]
pub enum SkillError {
    #[error(transparent)]
    File(#[from] FileError),
    #[error("{}: {why}", path.display())]
    Unusable { path: PathBuf, why: String },
    #[error("there is no skill {0}. To see them, run: hexis skills list")]
    Unknown(String),
    #[error("the skill {0} is installed already. To change it, add --replace.")]
    Exists(String),
    #[error("{name} stands for an MCP server. Run: hexis tools remove-mcp {server}")]
    Server { name: String, server: String },
}
