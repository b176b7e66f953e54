//! What a turn or a single call tells whoever watches it.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use uuid::Uuid;

use crate::{Attachment, BackgroundResult, Decision, Question, ToolCall, Usage};

/// This is the API's JSON too, so kinds and fields are only ever added.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Event {
    /// The first event of a turn, but for a notice that it waits.
    Started {
        conversation: Uuid,
        #[serde(default)]
        turn: Uuid,
    },
    /// A piece of the model's reply.
    Text {
        text: String,
    },
    Call {
        id: Uuid,
        tool: String,
        arguments: Value,
    },
    /// The call waits for an operator. `Decided` follows.
    Approval(Box<ToolCall>),
    Decided {
        id: Uuid,
        decision: Decision,
    },
    /// `Result` follows, when it is answered or its time is over.
    Question(Question),
    /// A file that the call under way shows.
    File(Attachment),
    /// The call under way has begun a sub-agent, whose turn can be watched. Its approvals, questions,
    /// files and notices come here too.
    Delegated {
        conversation: Uuid,
        turn: Uuid,
    },
    Result {
        id: Uuid,
        tool: String,
        ok: bool,
        text: String,
    },
    /// The result of jobs that an earlier call started in the background.
    Background(BackgroundResult),
    /// A retry, a bound that was reached, or something that is not set up.
    Notice {
        text: String,
        /// Whether it holds only until the next event, as a wait or a retry does.
        #[serde(default, skip_serializing_if = "std::ops::Not::not")]
        passing: bool,
    },
    /// The tokens of the whole turn, before `Done`, if the provider counted them.
    Usage(Usage),
    /// The last event. `message` says why, unless it completed.
    Done {
        ending: Ending,
        message: Option<String>,
    },
    /// A kind from a later version.
    #[serde(other)]
    #[schemars(skip)]
    Other,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Ending {
    Completed,
    /// It reached a bound on steps, context or the reply's length.
    Bounded,
    Cancelled,
    Failed,
}
