//! Changes that the agent proposes to its plugins and skills.

use hexis_policy::flow::Marks;
use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use uuid::Uuid;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Patch {
    pub id: Uuid,
    pub kind: ExtensionKind,
    /// Of the plugin or the skill.
    pub name: String,
    /// Within its folder.
    pub path: String,
    /// In the model's words.
    pub reason: String,
    /// A unified diff.
    pub diff: String,
    pub applied: bool,
    /// What the model had read when it wrote this.
    #[serde(flatten)]
    pub marks: Marks,
    #[schemars(with = "hexis_protocol::Moment")]
    pub created_at: Timestamp,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum ExtensionKind {
    Plugin,
    Skill,
}

impl Patch {
    pub const FOREIGN: &str =
        "The agent had read text that you did not write when it proposed this.";

    pub fn file(&self) -> String {
        let folder = if self.kind == ExtensionKind::Plugin { "plugins" } else { "skills" };
        format!("{folder}/{}/{}", self.name, self.path)
    }
}
