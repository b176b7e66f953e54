//! What an API token may do.

use std::collections::BTreeSet;
use std::fmt;
use std::str::FromStr;

use hexis_protocol::Invalid;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(
    Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "snake_case")]
pub enum Scope {
    /// Call the tools of the MCP context, over MCP, and nothing else.
    Mcp,
    /// See nodes, requests, jobs and their output.
    Read,
    /// Also start and cancel jobs.
    Run,
    /// Also pair, invite, rename, revoke, and manage tokens.
    Admin,
}

pub type Scopes = BTreeSet<Scope>;

/// Whether a token with the scopes `held` may do what needs `needed`.
pub fn allows(held: &Scopes, needed: Scope) -> bool {
    held.iter().any(|scope| match scope {
        Scope::Mcp | Scope::Read => needed == *scope,
        Scope::Run => needed != Scope::Admin,
        Scope::Admin => true,
    })
}

impl FromStr for Scope {
    type Err = Invalid;

    fn from_str(text: &str) -> Result<Self, Invalid> {
        let scope = [Self::Mcp, Self::Read, Self::Run, Self::Admin]
            .into_iter()
            .find(|s| s.to_string() == text);
        scope.ok_or_else(|| {
            Invalid::new(text, "a scope", "The scopes are mcp, read, run and admin.")
        })
    }
}

impl fmt::Display for Scope {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(match self {
            Self::Mcp => "mcp",
            Self::Read => "read",
            Self::Run => "run",
            Self::Admin => "admin",
        })
    }
}
