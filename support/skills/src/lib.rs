//! Skills: folders with a `SKILL.md`, in the Agent Skills format. A skill is text, and grants nothing.

mod folder;
mod manifest;
mod parcel;
mod shelf;

use std::path::PathBuf;

use hexis_files::FileError;

pub use crate::folder::{MAX_BYTES, contents, open};
pub use crate::manifest::check_manifest;
pub use crate::parcel::pack;
pub use crate::shelf::Shelf;

pub const MANIFEST: &str = "SKILL.md";

#[derive(Debug, thiserror::Error)]
pub enum SkillError {
    #[error(transparent)]
    File(#[from] FileError),
    #[error("{}: {why}", path.display())]
    Unusable { path: PathBuf, why: String },
    #[error("there is no skill {0}. To see them, run: hexis skills list")]
    Unknown(String),
    #[error("the skill {0} is installed already")]
    Exists(String),
    #[error("{name} stands for an MCP server. Run: hexis tools remove-mcp {server}")]
    Server { name: String, server: String },
}
