//! Memories.

use hexis_memory::{Found, Kind};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct NewMemory {
    #[schemars(length(min = 1))]
    pub content: String,
    #[serde(rename = "type")]
    pub kind: Option<Kind>,
    #[schemars(range(min = 0, max = 1))]
    pub importance: Option<f64>,
    pub source: Option<String>,
    /// Whether it is only for an operator to see or hear.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub private: bool,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct MemoryQuery {
    #[serde(rename = "type")]
    pub kind: Option<Kind>,
    pub limit: Option<u32>,
    pub cursor: Option<i64>,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct RecallQuery {
    pub query: String,
    #[serde(rename = "type")]
    pub kind: Option<Kind>,
    pub limit: Option<usize>,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct Recalled {
    /// Best first.
    pub items: Vec<Found>,
    /// Why the search was by full text only, and what mends that.
    pub notice: Option<String>,
}
