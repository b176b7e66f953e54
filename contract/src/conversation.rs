//! Conversations, their turns, and the questions that a turn asks.

use hexis_policy::flow::Marks;
use hexis_text as text;
use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use uuid::Uuid;

/// The most bytes in a message and its input together.
pub const MAX_MESSAGE: usize = 256 * 1024;

const TITLE_CHARACTERS: usize = 60;

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Conversation {
    pub id: Uuid,
    /// The start of its first message.
    pub title: String,
    #[serde(flatten)]
    pub marks: Marks,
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
    },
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
}

#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct NewTurn {
    /// Its id, or at least its first 8 characters. A new one begins without this.
    pub conversation: Option<String>,
    #[schemars(length(min = 1))]
    pub message: String,
    /// Text from elsewhere, such as a page or a file. It goes after the message, and marks the
    /// conversation as foreign.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub input: Option<String>,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Question {
    pub id: Uuid,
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
