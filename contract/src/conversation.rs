//! Conversations, their turns, and the questions that a turn asks.

use hexis_policy::flow::Marks;
use hexis_policy::gate::Context;
use hexis_protocol::JobId;
use hexis_text as text;
use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use uuid::Uuid;

use crate::Job;

/// The most bytes in a message and its input together.
pub const MAX_MESSAGE: usize = 256 * 1024;
pub const MAX_ATTACHMENTS: usize = 3;
/// The most bytes in all of a message's attachments.
pub const MAX_ATTACHED: usize = 20 << 20;

const TITLE_CHARACTERS: usize = 60;

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Conversation {
    pub id: Uuid,
    /// The start of its first message.
    pub title: String,
    #[serde(flatten)]
    pub marks: Marks,
    /// For a sub-agent's: the conversation that it worked for.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub parent: Option<Uuid>,
    #[schemars(with = "hexis_protocol::Moment")]
    pub created_at: Timestamp,
    #[schemars(with = "hexis_protocol::Moment")]
    pub updated_at: Timestamp,
}

impl Conversation {
    pub fn title_of(first_message: &str) -> String {
        let words = first_message.split_whitespace().flat_map(|word| word.chars().chain([' ']));
        text::escape(words.take(TITLE_CHARACTERS).collect::<String>().trim_end())
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "role", rename_all = "snake_case")]
pub enum Message {
    User {
        text: String,
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        attachments: Vec<Attachment>,
        /// The turn that it began.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        turn: Option<Uuid>,
    },
    Assistant {
        text: String,
        calls: Vec<ToolRequest>,
        /// Always null: a model's reasoning is not shown.
        #[serde(default)]
        thoughts: (),
        /// Of the request that it answered, if the provider counted them.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        usage: Option<Usage>,
    },
    Tool {
        call_id: String,
        tool: String,
        text: String,
        /// Whether the text says why the call gave no result.
        #[serde(default)]
        failed: bool,
        /// Whether it is the result of jobs that ran in the background, and so answers no call of
        /// the message before it. `call_id` is then the id of a call in the record of calls.
        #[serde(default, skip_serializing_if = "std::ops::Not::not")]
        background: bool,
        #[serde(flatten)]
        end: CallEnd,
    },
}

/// What came of a call, for whoever reads the conversation. The model gets only the call's text.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct CallEnd {
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub outcome: Option<CallOutcome>,
    /// The first few of the jobs that it started.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub jobs: Vec<JobId>,
    /// The files that it showed.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub files: Vec<Attachment>,
    /// The conversation of the sub-agent that it began.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub delegated: Option<Uuid>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum CallOutcome {
    Succeeded,
    Failed,
    /// It had begun.
    Cancelled,
    /// The gateway stopped, and it may or may not have run.
    Unknown,
    /// A beat has left it for an operator to decide.
    Deferred,
    /// It did not run, and neither did the kinds after this one.
    Denied,
    Expired,
    Withdrawn,
    Refused,
}

impl From<CallOutcome> for CallEnd {
    fn from(outcome: CallOutcome) -> Self {
        Self { outcome: Some(outcome), ..Self::default() }
    }
}

/// What came of the jobs that a call started in the background.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct BackgroundResult {
    /// The call's.
    pub id: Uuid,
    pub tool: String,
    /// Whether every job succeeded.
    pub ok: bool,
    pub text: String,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct ClaimedResults {
    /// Each is given out once. One that nobody claims goes to the inbox.
    pub results: Vec<BackgroundResult>,
    /// How many of the conversation's calls have jobs in the background still.
    pub running: usize,
}

/// A call as the model wrote it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ToolRequest {
    /// The provider's name for it.
    pub id: String,
    pub tool: String,
    /// A string, if what the model wrote is not JSON.
    pub arguments: Value,
}

/// Tokens, as a provider counted them.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Usage {
    /// All that were sent.
    pub input_tokens: u32,
    /// Those of the input that the provider had in its cache.
    pub cached_tokens: u32,
    /// The reply and its reasoning.
    pub output_tokens: u32,
}

impl Usage {
    pub fn plus(self, other: Self) -> Self {
        Self {
            input_tokens: self.input_tokens.saturating_add(other.input_tokens),
            cached_tokens: self.cached_tokens.saturating_add(other.cached_tokens),
            output_tokens: self.output_tokens.saturating_add(other.output_tokens),
        }
    }
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct Transcript {
    #[serde(flatten)]
    pub conversation: Conversation,
    pub messages: Vec<Message>,
    /// The latest 50 jobs that the messages name, as they stand now.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub jobs: Vec<Job>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct NewTurn {
    /// Its id, or at least its first 8 characters. A new one begins without this.
    pub conversation: Option<String>,
    /// It may be empty if there are attachments.
    pub message: String,
    /// Text from elsewhere, such as a page or a file. It goes after the message, and marks the
    /// conversation as foreign.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub input: Option<String>,
    /// Images, which are kept with the message, and text files and recordings, whose words become
    /// part of it. They mark the conversation as foreign.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub attachments: Vec<NewAttachment>,
    /// For `/api/chat`: wait for a turn that is under way in the conversation, and do not fail.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub wait: bool,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct NewAttachment {
    #[schemars(length(min = 1, max = 255))]
    pub name: String,
    pub base64: String,
}

/// An image that came with a message, or a file that a tool showed.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Attachment {
    pub id: Uuid,
    pub name: String,
    pub media_type: String,
}

/// A turn that waits, is under way, or ended a short while ago.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Turn {
    /// While it waits, the start of its message, which is not stored yet.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub message: Option<String>,
    pub id: Uuid,
    pub conversation: Uuid,
    pub context: Context,
    pub state: TurnState,
    /// How many it has had so far.
    pub events: usize,
    #[schemars(with = "hexis_protocol::Moment")]
    pub created_at: Timestamp,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum TurnState {
    /// For an earlier turn of its conversation.
    Waiting,
    Running,
    Ended,
}

#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Offset {
    /// How many events the watcher has had already.
    pub from: usize,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Question {
    pub id: Uuid,
    /// `None` for a call that somebody made by hand.
    #[serde(default)]
    pub conversation: Option<Uuid>,
    pub question: String,
    /// Suggestions. Any other answer is taken too.
    pub choices: Vec<String>,
    #[schemars(with = "hexis_protocol::Moment")]
    pub expires_at: Timestamp,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct QuestionAnswer {
    /// Null declines to answer.
    pub answer: Option<String>,
}
