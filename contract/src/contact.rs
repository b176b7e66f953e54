//! The people that the user knows.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use uuid::Uuid;

/// Of a vCard file, which may hold photos.
pub const MAX_CARDS: usize = 64 << 20;

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct ContactFields {
    pub name: String,
    pub emails: Vec<String>,
    pub phones: Vec<String>,
    pub company: String,
    pub role: String,
    pub notes: String,
    pub tags: Vec<String>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Contact {
    pub id: Uuid,
    #[serde(flatten)]
    pub fields: ContactFields,
    /// What each card that it comes from said last, by the account or `a file`, a slash and the card's id.
    pub cards: BTreeMap<String, ContactFields>,
    /// What else it comes from: `the agent`, `a mail's header` or `an invitation`.
    pub learned_from: Vec<String>,
}

#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ContactQuery {
    /// Words that a contact must all have.
    pub search: Option<String>,
    pub limit: Option<u32>,
    pub cursor: Option<u32>,
}

#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct ContactChanges {
    pub added: u32,
    pub changed: u32,
    pub removed: u32,
    /// The address books and cards that could not be read.
    pub problems: Vec<String>,
}

impl Contact {
    /// The accounts and the like that it comes from.
    pub fn sources(&self) -> Vec<&str> {
        let mut all: Vec<_> = self.cards.keys().filter_map(|key| key.split('/').next()).collect();
        all.dedup();
        all.extend(self.learned_from.iter().map(String::as_str));
        all
    }
}

impl std::fmt::Display for ContactChanges {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let Self { added, changed, removed, .. } = self;
        write!(formatter, "Contacts: {added} added, {changed} changed, {removed} removed.")
    }
}
