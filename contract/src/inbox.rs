//! Messages and questions that wait for the user.

use hexis_policy::flow::Marks;
use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use uuid::Uuid;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct InboxItem {
    pub id: Uuid,
    pub kind: ItemKind,
    pub from: String,
    pub text: String,
    /// Suggestions. Any other answer is taken too.
    pub choices: Vec<String>,
    /// How often the same has happened while it was open.
    pub times: u32,
    pub answer: Option<String>,
    #[serde(flatten)]
    pub marks: Marks,
    #[schemars(with = "hexis_protocol::Moment")]
    pub created_at: Timestamp,
    /// When it was answered or dismissed.
    #[schemars(with = "Option<hexis_protocol::Moment>")]
    pub closed_at: Option<Timestamp>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum ItemKind {
    Message,
    Question,
}

hexis_policy::words!(ItemKind);

#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct InboxQuery {
    /// Also those that were answered or dismissed.
    #[serde(default)]
    pub all: bool,
    pub limit: Option<u32>,
    pub cursor: Option<Uuid>,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ItemAnswer {
    #[schemars(length(min = 1, max = 2000))]
    pub answer: String,
}
