use hexis_mesh::MeshError;
use hexis_store::StoreError;
use hexis_tools::ToolError;

use crate::config::ConfigError;

/// Why the brain did not take a request up.
#[derive(Debug, thiserror::Error)]
pub enum BrainError {
    #[error(transparent)]
    Config(#[from] ConfigError),
    #[error(transparent)]
    Store(#[from] StoreError),
    #[error(transparent)]
    Mesh(#[from] MeshError),
    #[error(transparent)]
    Mind(#[from] hexis_mind::MindError),
    #[error(transparent)]
    File(#[from] hexis_files::FileError),
    #[error("{0}")]
    Invalid(String),
    #[error(transparent)]
    Tool(#[from] ToolError),
    #[error(
        "that conversation is in the middle of a turn. Wait for it, or start another: hexis chat"
    )]
    Busy,
    #[error("that conversation holds private things, and others may hear you")]
    Private,
    #[error("{MAX_WAITING} messages wait in that conversation already")]
    Crowded,
    #[error(
        "this gateway has no such turn. One is kept for a short while, and not across a restart."
    )]
    NoTurn,
}

/// The most messages that wait for their turns in one conversation.
pub(crate) const MAX_WAITING: usize = 16;

impl From<ConfigError> for ToolError {
    fn from(error: ConfigError) -> Self {
        Self::NotSetUp(error.to_string())
    }
}
