use hexis_documents::DocumentError;
use hexis_mesh::MeshError;
use hexis_store::StoreError;

/// Why a call gave no result. Its text is for a model or a person.
#[derive(Debug, thiserror::Error)]
pub enum ToolError {
    /// The caller's own fault, which other arguments would mend. A bare text becomes this.
    #[error("{0}")]
    Invalid(String),
    #[error("{0}")]
    NotFound(String),
    /// An operator must set something up first.
    #[error("{0}")]
    NotSetUp(String),
    /// This caller may not.
    #[error("{0}")]
    Forbidden(String),
    /// The gate did not let it through.
    #[error("nothing was run: {0}")]
    NotRun(String),
    #[error("the user cancelled it")]
    Cancelled,
    /// An MCP server or a plugin failed.
    #[error("{0}")]
    Server(String),
    /// The work was begun, and did not succeed.
    #[error("{0}")]
    Failed(String),
    #[error(transparent)]
    Store(#[from] StoreError),
    #[error(transparent)]
    Mesh(MeshError),
}

macro_rules! classify {
    ($($variant:ident: $($source:ty),+;)+) => {$($(
        impl From<$source> for ToolError {
            fn from(error: $source) -> Self {
                Self::$variant(error.to_string())
            }
        }
    )+)+};
}

classify! {
    Invalid: &str, String, hexis_protocol::Invalid, hexis_transcript::TranscriptError;
    NotSetUp: hexis_secrets::SecretError;
    Forbidden: hexis_policy::gate::Barred;
    Failed: std::io::Error, serde_json::Error, tokio::task::JoinError, hexis_local::Error,
        hexis_memory::MemoryError, hexis_skills::SkillError, hexis_files::FileError;
}

impl From<MeshError> for ToolError {
    fn from(error: MeshError) -> Self {
        match error {
            MeshError::Store(error) => Self::Store(error),
            other => Self::Mesh(other),
        }
    }
}

impl From<DocumentError> for ToolError {
    fn from(error: DocumentError) -> Self {
        match error {
            DocumentError::Store(error) => Self::Store(error),
            DocumentError::Invalid(why) => Self::Invalid(why),
            DocumentError::Model(why) => Self::Failed(why),
        }
    }
}

impl From<hexis_accounts::AccountError> for ToolError {
    fn from(error: hexis_accounts::AccountError) -> Self {
        use hexis_accounts::AccountError::*;
        match error {
            Invalid(why) => Self::Invalid(why),
            NotFound(why) => Self::NotFound(why),
            Rejected(why) => Self::NotSetUp(why),
            Changed(why) | Failed(why) | InDoubt(why) => Self::Failed(why),
        }
    }
}

impl From<hexis_mcp::McpError> for ToolError {
    fn from(error: hexis_mcp::McpError) -> Self {
        Self::Server(error.in_full())
    }
}
