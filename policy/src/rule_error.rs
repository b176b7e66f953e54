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
    #[error(
        "on Windows, only a .exe or a .com takes slots or free arguments. A shell would read those of a .bat or a .cmd as commands"
    )]
    ArgumentsForShell,
    #[error("{0} is not the name of an environment variable")]
    EnvName(String),
    #[error("a rule cannot hold a NUL character")]
    Nul,
    #[error("the longest time must be more than 0 and at most {} seconds", MAX_TIMEOUT.as_secs())]
    Timeout,
    #[error("{0} is not a rate. Write 1 to 10,000 for a minute, an hour or a day, such as 2/hour")]
    Rate(String),
    #[error("{0} is not a kind of image. The kinds are png and jpeg")]
    Image(String),
    #[error("there is no such capability")]
    NoCapability,
    #[error(
        "confirm and at_most do not go on this capability. They go on an alias or a share, or on one such as screen.capture"
    )]
    NoLimits,
    #[error("a rule cannot have both {0} and {1}")]
    Conflict(&'static str, &'static str),
    #[error("the default of {slot} is wrong: {why}")]
    Default { slot: String, why: String },
}
