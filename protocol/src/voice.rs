//! A spoken turn. Only text travels: what the node heard, and what it is to say.

use serde::{Deserialize, Serialize};

/// What somebody said to a node, without the wake phrase.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Utterance {
    pub text: String,
    /// Whether a wake phrase began the exchange, and not `hexis node talk`. Follow-ups keep it.
    pub woken: bool,
    /// For the first turn of a wake: how long ago the phrase ended. A duration, since clocks
    /// differ. It tells the gateway when two nodes heard the same wake.
    pub since_wake_ms: Option<u64>,
}

/// Something that the speaker must be told, apart from the reply.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Notice {
    /// One or two short sentences, to be said aloud.
    pub spoken: String,
    /// The whole story, with the next command to type, for a log or a terminal.
    pub written: String,
}

impl Notice {
    pub fn new(spoken: impl ToString, written: impl ToString) -> Self {
        Self { spoken: spoken.to_string(), written: written.to_string() }
    }
}
