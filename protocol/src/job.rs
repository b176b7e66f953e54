//! A job: what was asked, and how it ended.

use std::fmt;
use std::str::FromStr;

use hexis_text as text;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use uuid::Uuid;

use crate::limits::{MAX_ARG_BYTES, MAX_ARGS};
use crate::names::travels_as_text;
use crate::{Capability, Invalid};

/// A UUID: 16 bytes on the wire, and text in JSON.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct JobId(Uuid);

impl JobId {
    pub fn random() -> Self {
        Self(Uuid::new_v4())
    }

    /// The same id for the same `cause`, so that a node runs one job however often it is asked.
    pub fn derive(cause: &str) -> Self {
        let mut bytes = [0; 16];
        bytes.copy_from_slice(&Sha256::digest(cause)[..16]);
        Self(uuid::Builder::from_random_bytes(bytes).into_uuid())
    }

    pub fn as_bytes(&self) -> &[u8; 16] {
        self.0.as_bytes()
    }
}

impl FromStr for JobId {
    type Err = Invalid;

    fn from_str(text: &str) -> Result<Self, Invalid> {
        let invalid = |_| Invalid::new(text, "a job id", "`hexis node jobs list` shows the ids.");
        text.parse().map(Self).map_err(invalid)
    }
}

impl fmt::Display for JobId {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(formatter)
    }
}

/// Each kind of job has slots of its own on a node, so that a short one never waits behind long ones.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Queue {
    /// Aliases, MCP tools, and whatever is in no other queue.
    Commands,
    Desktop,
    Audio,
}

impl Queue {
    /// In the order of their numbers.
    pub const ALL: [Self; 3] = [Self::Commands, Self::Desktop, Self::Audio];
}

/// What a node is asked to do. For `system.run`, `command` is an alias.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Call {
    pub capability: Capability,
    pub command: String,
    #[serde(default)]
    pub args: Vec<String>,
}

impl Call {
    /// Says which limit the arguments break, if any.
    pub fn check_limits(&self) -> Result<(), String> {
        let (count, bytes) = (self.args.len(), self.args.iter().map(String::len).sum::<usize>());
        if count > MAX_ARGS {
            Err(format!("a job takes at most {MAX_ARGS} arguments, and this one has {count}"))
        } else if bytes > MAX_ARG_BYTES {
            let limit = MAX_ARG_BYTES / 1024;
            Err(format!("a job's arguments take at most {limit} KiB, and these are {bytes} bytes"))
        } else if self.args.iter().any(|arg| arg.contains('\0')) {
            Err("an argument cannot hold a NUL character".to_owned())
        } else {
            Ok(())
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub enum JobState {
    Queued,
    /// The job may have reached the node, so only the node's answer settles it.
    Running,
    Succeeded,
    Failed,
    TimedOut,
    Cancelled,
    Refused,
    Expired,
    /// Nobody can say how the job ended. A late result may replace this state.
    Unknown,
}

impl JobState {
    pub(crate) const ALL: [Self; 9] = [
        Self::Queued,
        Self::Running,
        Self::Succeeded,
        Self::Failed,
        Self::TimedOut,
        Self::Cancelled,
        Self::Refused,
        Self::Expired,
        Self::Unknown,
    ];

    pub fn as_str(self) -> &'static str {
        match self {
            Self::Queued => "queued",
            Self::Running => "running",
            Self::Succeeded => "succeeded",
            Self::Failed => "failed",
            Self::TimedOut => "timed_out",
            Self::Cancelled => "cancelled",
            Self::Refused => "refused",
            Self::Expired => "expired",
            Self::Unknown => "unknown",
        }
    }

    pub fn is_settled(self) -> bool {
        !matches!(self, Self::Queued | Self::Running)
    }
}

impl FromStr for JobState {
    type Err = Invalid;

    fn from_str(text: &str) -> Result<Self, Invalid> {
        let rule = "The states are queued, running, succeeded, failed, timed_out, cancelled, \
                    refused, expired and unknown.";
        let state = Self::ALL.into_iter().find(|state| state.as_str() == text);
        state.ok_or_else(|| Invalid::new(text, "a job state", rule))
    }
}

impl fmt::Display for JobState {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(self.as_str())
    }
}

travels_as_text!(JobState);

/// How a job ended, as it travels and as the journal keeps it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Outcome {
    /// Text, so that a state from a later version reads as `unknown` and not as a broken frame.
    state: String,
    /// The program's own status, 128+N for a signal. `None` when Hexis decided the outcome.
    exit_code: Option<u8>,
    reason: Option<String>,
    /// A status above 255, which Windows has. It travels ahead in a frame of its own.
    #[serde(skip)]
    large_status: Option<u32>,
}

impl Outcome {
    const MAX_REASON: usize = 4096;

    pub fn exited(code: u8) -> Self {
        let state = if code == 0 { JobState::Succeeded } else { JobState::Failed };
        Self { state: state.to_string(), exit_code: Some(code), reason: None, large_status: None }
    }

    /// A status above 255 has the code 255, and is spelt out for those who know no more than that.
    pub fn from_status(status: u32) -> Self {
        u8::try_from(status).map(Self::exited).unwrap_or_else(|_| {
            let reason = format!("the program's exit status was {status} ({status:#010X})");
            Self::exited(u8::MAX).because(reason).with_large_status(Some(status))
        })
    }

    /// It counts only if it goes with the code.
    pub fn with_large_status(self, status: Option<u32>) -> Self {
        let fits = |status: &u32| *status > u8::MAX.into() && self.exit_code == Some(u8::MAX);
        Self { large_status: status.filter(fits), ..self }
    }

    pub fn new(state: JobState, reason: impl ToString) -> Self {
        Self { state: state.to_string(), exit_code: None, reason: None, large_status: None }
            .because(reason)
    }

    pub fn because(self, reason: impl ToString) -> Self {
        Self { reason: Some(reason.to_string().chars().take(Self::MAX_REASON).collect()), ..self }
    }

    /// Always a settled state.
    pub fn state(&self) -> JobState {
        let state = self.state.parse::<JobState>().ok();
        state.filter(|state| state.is_settled()).unwrap_or(JobState::Unknown)
    }

    pub fn exit_code(&self) -> Option<u8> {
        self.exit_code
    }

    pub fn large_status(&self) -> Option<u32> {
        self.large_status
    }

    /// The program's whole status.
    pub fn status(&self) -> Option<u32> {
        self.large_status.or(self.exit_code.map(u32::from))
    }

    /// Bounded and escaped, since a node wrote it.
    pub fn reason(&self) -> Option<String> {
        let start: String = self.reason.as_ref()?.chars().take(Self::MAX_REASON).collect();
        Some(text::escape(&start))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_outcome_that_this_build_cannot_read_is_unknown() {
        for state in ["postponed", "running"] {
            let outcome = Outcome { state: state.to_owned(), ..Outcome::exited(1) };
            assert_eq!(outcome.state(), JobState::Unknown);
        }
    }

    #[test]
    fn a_large_status_never_reads_as_success_and_counts_only_beside_255() {
        let outcome = Outcome::from_status(256);
        assert_eq!((outcome.state(), outcome.exit_code()), (JobState::Failed, Some(255)));
        assert_eq!(outcome.status(), Some(256));
        assert_eq!(Outcome::from_status(255), Outcome::exited(255));
        assert_eq!(Outcome::exited(0).with_large_status(Some(256)).status(), Some(0));
        assert_eq!(Outcome::exited(255).with_large_status(Some(0)).status(), Some(255));
    }

    #[test]
    fn argument_limits_are_exact() {
        let fits = |args| {
            let call = Call { capability: Capability::system_run(), command: "a".into(), args };
            call.check_limits().is_ok()
        };
        assert!(fits(vec!["x".repeat(512); 256]));
        assert!(!fits(vec![String::new(); 257]));
        assert!(!fits(vec!["x".repeat(128 * 1024), "x".into()]));
        assert!(!fits(vec!["a\0b".into()]));
    }
}
