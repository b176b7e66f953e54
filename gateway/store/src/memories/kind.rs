//! The types of memory.

use std::fmt;
use std::str::FromStr;

use hexis_protocol::Invalid;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum MemoryKind {
    /// Something that happened.
    Episodic,
    /// A fact or a preference.
    Semantic,
    /// How to do something.
    Procedural,
    /// What works, and what to aim for.
    Strategic,
}

impl MemoryKind {
    pub const ALL: [Self; 4] = [Self::Episodic, Self::Semantic, Self::Procedural, Self::Strategic];
}

impl FromStr for MemoryKind {
    type Err = Invalid;

    fn from_str(text: &str) -> Result<Self, Invalid> {
        let rule = "The types are episodic, semantic, procedural and strategic.";
        let kind = Self::ALL.into_iter().find(|kind| kind.to_string() == text);
        kind.ok_or_else(|| Invalid::new(text, "a type of memory", rule))
    }
}

impl fmt::Display for MemoryKind {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(match self {
            Self::Episodic => "episodic",
            Self::Semantic => "semantic",
            Self::Procedural => "procedural",
            Self::Strategic => "strategic",
        })
    }
}

/// Ends a WHERE clause. It is spelt out so that each case gets its own plan.
pub(super) fn condition(kind: Option<MemoryKind>) -> String {
    kind.map(|kind| format!("AND kind = '{kind}'")).unwrap_or_default()
}
