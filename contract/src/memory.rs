//! Memories.

use std::fmt;
use std::str::FromStr;

use hexis_policy::flow::Marks;
use hexis_protocol::Invalid;
use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use uuid::Uuid;

/// The most that one search finds.
pub const MAX_FOUND: usize = 100;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Memory {
    pub id: MemoryId,
    pub content: String,
    #[serde(rename = "type")]
    pub kind: MemoryKind,
    pub importance: f64,
    pub source: String,
    #[serde(flatten)]
    pub marks: Marks,
    #[schemars(with = "hexis_protocol::Moment")]
    pub created_at: Timestamp,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
pub struct MemoryId(pub Uuid);

impl fmt::Display for MemoryId {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(formatter)
    }
}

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

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct NewMemory {
    #[schemars(length(min = 1))]
    pub content: String,
    #[serde(rename = "type")]
    pub kind: Option<MemoryKind>,
    #[schemars(range(min = 0, max = 1))]
    pub importance: Option<f64>,
    pub source: Option<String>,
    /// Whether it is only for an operator to see or hear.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub private: bool,
}

#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct MemoryQuery {
    #[serde(rename = "type")]
    pub kind: Option<MemoryKind>,
    pub limit: Option<u32>,
    pub cursor: Option<i64>,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct RecallQuery {
    pub query: String,
    #[serde(rename = "type")]
    pub kind: Option<MemoryKind>,
    pub limit: Option<usize>,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct Recalled {
    /// Best first.
    pub items: Vec<Found>,
    /// Why the search was by full text only, and what mends that.
    pub notice: Option<String>,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct Found {
    #[serde(flatten)]
    pub memory: Memory,
    /// From 0 to 1.
    pub score: f64,
}
