//! What may be remembered.

use hexis_policy::flow::Marks;
use hexis_store::MemoryEntry;

use crate::{Kind, MemoryError};

/// In characters. Several memories go into each prompt.
pub const MAX_CONTENT: usize = 4000;
const MAX_SOURCE: usize = 200;

/// How far a memory is believed, by who says it.
pub struct Trust;

impl Trust {
    pub const OPERATOR: f64 = 0.9;
    pub const AGENT: f64 = 0.7;
    /// For documents, and for an agent that has read a stranger's text.
    pub const FOREIGN: f64 = 0.5;
}

#[derive(Debug, Clone)]
pub struct NewMemory {
    pub content: String,
    pub kind: Kind,
    /// From 0 to 1.
    pub importance: f64,
    /// From 0 to 1.
    pub trust: f64,
    pub permanent: bool,
    /// Where it came from, for the user to read.
    pub source: String,
    pub marks: Marks,
}

impl NewMemory {
    /// Checks it, and puts it as the store takes it.
    pub fn entry(&self) -> Result<MemoryEntry, MemoryError> {
        let content = storable(&self.content);
        match content.chars().count() {
            0 => return Err(MemoryError::Empty),
            length if length > MAX_CONTENT => {
                return Err(MemoryError::TooLong { length, most: MAX_CONTENT });
            }
            _ => {}
        }
        if !(0.0..=1.0).contains(&self.importance) {
            return Err(MemoryError::Importance(self.importance));
        } else if !(0.0..=1.0).contains(&self.trust) {
            return Err(MemoryError::Trust(self.trust));
        }
        Ok(MemoryEntry {
            content,
            kind: self.kind,
            importance: self.importance,
            source: storable(&self.source).chars().take(MAX_SOURCE).collect(),
            marks: self.marks,
            trust: self.trust,
            permanent: self.permanent,
        })
    }
}

/// PostgreSQL's text cannot hold a NUL.
fn storable(text: &str) -> String {
    text.replace('\0', " ").trim().to_owned()
}
