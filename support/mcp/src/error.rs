use std::time::Duration;

use hexis_text as text;

/// Its text leaves out what the server wrote to stderr, and so may leave the machine.
#[derive(Debug, Clone, thiserror::Error)]
#[error("{server} {fault}")]
pub struct McpError {
    pub server: String,
    pub fault: Fault,
    pub(crate) stderr: String,
}

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum Fault {
    #[error("cannot be started: {0}")]
    Unstartable(String),
    #[error("cannot be reached: {0}")]
    Unreachable(String),
    #[error("ended with no answer ({0})")]
    Ended(String),
    #[error("gave no answer in {} s", .0.as_secs_f64())]
    Silent(Duration),
    #[error("sent more than the limit of {} MiB, or a flood of lines", crate::MAX_MESSAGE >> 20)]
    Flooded,
    #[error("answered with an error: {message}")]
    Refused { message: String, data: Option<Box<serde_json::Value>> },
    #[error("gave an answer that Hexis cannot use: {0}")]
    Unusable(String),
    #[error("has changed or dropped the tool {}, so nothing was run. Look at it again.", text::quote(.0))]
    Changed(String),
}

impl McpError {
    /// With the server's last words, where those are the only clue.
    pub fn in_full(&self) -> String {
        match (&self.fault, self.stderr.trim()) {
            (Fault::Ended(_) | Fault::Silent(_), said) if !said.is_empty() => {
                format!("{self}. It last wrote:\n{said}")
            }
            _ => self.to_string(),
        }
    }
}
