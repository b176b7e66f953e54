//! One shape for every error.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// Every error.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct ErrorBody {
    pub error: ErrorDetail,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema, thiserror::Error)]
#[error("{message}")]
pub struct ErrorDetail {
    /// For programs.
    #[schemars(with = "String")]
    pub code: ErrorCode,
    /// For people.
    pub message: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ErrorCode {
    Invalid,
    Unauthorized,
    Forbidden,
    NotFound,
    Ambiguous,
    Busy,
    /// Somebody else has changed what an edit was of.
    Changed,
    /// A listing or a copy was begun, and did not succeed.
    CopyFailed,
    Damaged,
    /// An imported file links to a record that it does not have.
    Dangling,
    Decided,
    KeyReused,
    NameTaken,
    NotApproved,
    NotSetUp,
    Offline,
    Refused,
    Revoked,
    TakesNoStdin,
    DiskFull,
    /// A model, a plugin or an MCP server failed.
    Upstream,
    /// Also stands for a code from a later version.
    #[serde(other)]
    Unavailable,
}

impl ErrorCode {
    /// The HTTP status that goes with it.
    pub fn status(self) -> u16 {
        match self {
            Self::Unauthorized => 401,
            Self::Forbidden => 403,
            Self::NotFound => 404,
            Self::Invalid | Self::Dangling => 422,
            Self::Upstream => 502,
            Self::Unavailable => 503,
            Self::DiskFull => 507,
            _ => 409,
        }
    }
}
