//! The agent's self: its protected sections, changes to them, and its mood.

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use uuid::Uuid;

/// The sections that say who the agent is.
#[derive(
    Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "snake_case")]
pub enum Protected {
    Identity,
    Worldview,
    Goals,
    Drives,
    #[serde(alias = "emotional-triggers")]
    EmotionalTriggers,
    Narrative,
}

impl Protected {
    pub const ALL: [Self; 6] = [
        Self::Identity,
        Self::Worldview,
        Self::Goals,
        Self::Drives,
        Self::EmotionalTriggers,
        Self::Narrative,
    ];
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct Persona {
    pub name: String,
    /// It is the same for an agent and its ports. `None` until the first export or port.
    pub lineage: Option<String>,
    pub mood: Mood,
    pub sections: Vec<PersonaSection>,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct PersonaSection {
    pub section: Protected,
    /// `protected_section_digest_v1`.
    pub digest: String,
    /// Whether it still follows the character in the settings.
    pub from_character: bool,
    /// Whether it was imported, and no operator has vouched for it.
    pub foreign: bool,
    pub traits: Vec<Trait>,
}

/// One thing that a protected section says.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Trait {
    /// It stays the same while the kind and the text do.
    pub id: String,
    /// Such as `name`, `value` or `life_chapters`.
    pub kind: String,
    pub text: String,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Vouching {
    /// The digests of the sections that the operator has read.
    pub digests: Vec<String>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Mood {
    #[default]
    Neutral,
    Cheerful,
    Playful,
    Focused,
    Concerned,
}

/// A change to its self that the agent has asked for.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Proposal {
    pub id: Uuid,
    pub state: ProposalState,
    pub section: Protected,
    pub removes: Option<Trait>,
    pub adds: Option<Trait>,
    pub reason: String,
    /// Whether the agent had read a stranger's text when it asked.
    pub foreign: bool,
    #[schemars(with = "hexis_protocol::Moment")]
    pub created_at: Timestamp,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum ProposalState {
    Pending,
    Applied,
    Rejected,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum ProposalAction {
    Apply,
    Reject,
    /// For one that was rejected.
    Reopen,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ProposalReview {
    pub action: ProposalAction,
}

/// A character of the user's own, as the setting `agent.card` holds it. Without a name, it is not used.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Card {
    pub name: Option<String>,
    pub description: Option<String>,
    pub personality: Option<String>,
    pub voice: Option<String>,
    pub pronouns: Option<String>,
    pub purpose: Option<String>,
    pub narrative: Option<String>,
    pub values: Vec<String>,
    pub beliefs: Vec<String>,
    pub boundaries: Vec<String>,
    pub interests: Vec<String>,
    pub goals: Vec<String>,
}

impl Card {
    /// With the two names in the place of `{{char}}` and `{{user}}`.
    pub fn filled_in(mut self, name: &str, user: &str) -> Self {
        let single = [
            &mut self.description,
            &mut self.personality,
            &mut self.voice,
            &mut self.purpose,
            &mut self.narrative,
        ];
        let lists = [
            &mut self.values,
            &mut self.beliefs,
            &mut self.boundaries,
            &mut self.interests,
            &mut self.goals,
        ];
        for text in single.into_iter().flatten().chain(lists.into_iter().flatten()) {
            *text = text.replace("{{char}}", name).replace("{{user}}", user);
        }
        self
    }
}

hexis_policy::words!(Protected, Mood, ProposalState, ProposalAction);
