use hexis_mesh::MeshError;
use hexis_store::StoreError;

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
    #[error("{0}")]
    Invalid(String),
    #[error("{0}")]
    NoTool(String),
    /// An MCP server failed.
    #[error("{0}")]
    Server(String),
    #[error(
        "that conversation is in the middle of a turn. Wait for it, or start another: hexis chat"
    )]
    Busy,
    #[error("that conversation holds private things, and others may hear you")]
    Private,
    #[error("that question was answered already, or its time is over")]
    NoQuestion,
}

impl From<hexis_mcp::McpError> for BrainError {
    fn from(error: hexis_mcp::McpError) -> Self {
        Self::Server(error.in_full())
    }
}
