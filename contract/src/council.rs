//! The council: one question, put to several personas.

use hexis_policy::flow::Marks;
use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use uuid::Uuid;

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Deliberation {
    pub id: Uuid,
    pub topic: String,
    /// What else the personas were told.
    pub context: Option<String>,
    pub views: Vec<View>,
    /// The case against what the views have in common.
    pub challenge: String,
    pub synthesis: String,
    /// Who still disagrees, and why. It is empty if the model left it out.
    pub dissent: String,
    /// What would show the synthesis to be wrong. It is empty if the model left it out.
    pub invalid_if: String,
    /// The one in which it was asked for.
    pub conversation: Option<Uuid>,
    #[serde(flatten)]
    pub marks: Marks,
    #[schemars(with = "hexis_protocol::Moment")]
    pub created_at: Timestamp,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct View {
    pub persona: String,
    pub text: String,
}

impl Deliberation {
    /// What each line that quotes it names.
    pub fn source(&self) -> String {
        format!("council:{}", crate::short_id(self.id))
    }

    /// Each that has any text, under its heading. The outcome is first.
    pub fn parts(&self) -> Vec<(&str, &str)> {
        let outcome = [
            ("Topic", &*self.topic),
            ("Synthesis", &self.synthesis),
            ("Dissent", &self.dissent),
            ("Wrong if", &self.invalid_if),
            ("Challenge", &self.challenge),
        ];
        let views = self.views.iter().map(|view| (&*view.persona, &*view.text));
        let context = self.context.as_deref().map(|it| ("Context", it));
        outcome.into_iter().chain(views).chain(context).filter(|it| !it.1.is_empty()).collect()
    }
}
