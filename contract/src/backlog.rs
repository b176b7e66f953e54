//! The to-do list that the user and the agent share.

use hexis_policy::flow::Marks;
use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use uuid::Uuid;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum TodoStatus {
    #[default]
    Todo,
    InProgress,
    Done,
    Blocked,
    Cancelled,
}

#[derive(
    Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "snake_case")]
pub enum TodoPriority {
    Urgent,
    High,
    #[default]
    Normal,
    Low,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum TodoOwner {
    Agent,
    #[default]
    User,
    Shared,
}

hexis_policy::words!(TodoStatus, TodoPriority, TodoOwner);

impl TodoStatus {
    pub fn is_open(self) -> bool {
        !matches!(self, Self::Done | Self::Cancelled)
    }
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Todo {
    pub id: Uuid,
    pub title: String,
    pub description: Option<String>,
    pub status: TodoStatus,
    pub priority: TodoPriority,
    /// Beats work on those of the agent, and on shared ones.
    pub owner: TodoOwner,
    pub parent: Option<Uuid>,
    pub tags: Vec<String>,
    /// How far the agent has come.
    pub checkpoint: Option<String>,
    /// What those who wrote its words had read.
    #[serde(flatten)]
    pub marks: Marks,
    #[schemars(with = "hexis_protocol::Moment")]
    pub created_at: Timestamp,
    #[schemars(with = "hexis_protocol::Moment")]
    pub updated_at: Timestamp,
}

/// What is not given stays as it is, and an empty text removes its field.
#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct TodoEdit {
    pub title: Option<String>,
    pub description: Option<String>,
    pub status: Option<TodoStatus>,
    pub priority: Option<TodoPriority>,
    pub owner: Option<TodoOwner>,
    /// The id of the item that it is a step of.
    pub parent: Option<String>,
    pub tags: Option<Vec<String>>,
    pub checkpoint: Option<String>,
}

#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct TodoQuery {
    /// Also those that are done or cancelled.
    #[serde(default)]
    pub all: bool,
    pub limit: Option<u32>,
    pub cursor: Option<u32>,
}
