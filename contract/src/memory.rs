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
    /// How far it is believed, from 0 to 1.
    pub trust: f64,
    pub source: String,
    /// The passages that say it, each as `doc:1a2b3c4d#12`.
    pub citations: Vec<String>,
    /// The memories that it contradicts.
    pub contests: Vec<MemoryId>,
    pub status: MemoryStatus,
    /// Its newest version, once it has been corrected.
    pub superseded_by: Option<MemoryId>,
    /// Whether it never fades.
    pub permanent: bool,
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

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum MemoryStatus {
    /// Only these are recalled.
    #[default]
    Active,
    /// It has been corrected.
    Superseded,
    /// It is kept, and can come back.
    Archived,
}

impl FromStr for MemoryStatus {
    type Err = Invalid;

    fn from_str(text: &str) -> Result<Self, Invalid> {
        let found = [Self::Active, Self::Superseded, Self::Archived]
            .into_iter()
            .find(|it| it.to_string() == text);
        found.ok_or_else(|| {
            Invalid::new(text, "a status", "There are active, superseded and archived.")
        })
    }
}

impl fmt::Display for MemoryStatus {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(match self {
            Self::Active => "active",
            Self::Superseded => "superseded",
            Self::Archived => "archived",
        })
    }
}

/// The model that turns texts into vectors. Its number is stored with each.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum EmbeddingModel {
    #[default]
    English = 0,
    Multilingual = 1,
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
    /// 0.9 unless it is given.
    #[schemars(range(min = 0, max = 1))]
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub trust: Option<f64>,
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
    /// `active` unless it is given.
    pub status: Option<MemoryStatus>,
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

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct MemoryDetail {
    #[serde(flatten)]
    pub memory: Memory,
    /// The versions that it has replaced, newest first.
    pub earlier: Vec<Memory>,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Correction {
    #[schemars(length(min = 1))]
    pub content: String,
}

#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct MessageSearch {
    pub query: String,
    /// Only what was said from this time on.
    #[schemars(with = "Option<hexis_protocol::Moment>")]
    pub since: Option<Timestamp>,
    /// Only what was said before this time.
    #[schemars(with = "Option<hexis_protocol::Moment>")]
    pub until: Option<Timestamp>,
    pub limit: Option<usize>,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct FoundMessages {
    /// Best first.
    pub items: Vec<FoundMessage>,
    /// Why the search was by full text only, and what mends that.
    pub notice: Option<String>,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct FoundMessage {
    pub conversation: crate::Conversation,
    /// `user` or `assistant`.
    pub role: String,
    /// Of a long message, the part that fits best.
    pub text: String,
    #[schemars(with = "hexis_protocol::Moment")]
    pub at: Timestamp,
    /// From 0 to 1.
    pub score: f64,
}
