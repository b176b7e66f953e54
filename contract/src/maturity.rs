//! How far each of Hexis's abilities has come in this instance.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct Maturity {
    /// The scores' sum, of the most that it can be.
    pub percent: u32,
    pub areas: Vec<MaturityArea>,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct MaturityArea {
    pub name: String,
    /// From 0 to 4.
    pub score: u32,
    /// unavailable, installed, configured, operational or observed.
    pub level: String,
    pub evidence: Vec<String>,
    /// `None` at 4.
    pub next_step: Option<String>,
}
