use hexis_protocol::limits::MAX_TIMEOUT;

/// What is wrong with a rule, which is its author's to mend.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum RuleError {
    #[error("argv is empty; it needs at least the program")]
    NoProgram,
    #[error("{what} must be an absolute path, and {path} is not")]
    Relative { what: &'static str, path: String },
    #[error("the slot {written} is wrong: {why}")]
    Slot { written: String, why: String },
    #[error("the slot {0} is declared twice")]
    DuplicateSlot(String),
    #[error("the slot {0} is never used; put {{{0}}} among the arguments")]
    UnusedSlot(String),
    #[error("a slot cannot be part of the program, only of its arguments")]
    SlotInProgram,
    #[error("a rule has either slots or free arguments, not both")]
    SlotsAndFreeArgs,
    #[error("{0} is not the name of an environment variable")]
    EnvName(String),
    #[error("a rule cannot hold a NUL character")]
    Nul,
    #[error("the longest time must be more than 0 and at most {} seconds", MAX_TIMEOUT.as_secs())]
    Timeout,
}
