//! The tools for the agent's self and its mood.

use std::sync::Arc;

use hexis_contract::{Mood, Protected, Replacement, ReplacementState, Trait, short_id};
use hexis_mind::{AgentAnswer, Change, Mind, MindError};
use hexis_policy::flow::Marks;
use hexis_policy::gate::Context;
use hexis_text as text;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::tool::{Group, Tool};
use crate::{Clock, Output, ToolContext, ToolError};

pub const REVIEW_REPLACEMENT: &str = "review_replacement";
const GROUP: Group = Group { name: "self", opened_for: Some("Your own character and mood.") };

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct ShowSelf {}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct ProposeSelfChange {
    /// identity, worldview, drives, emotional_triggers or narrative.
    #[schemars(with = "String")]
    section: Protected,
    /// The text to add.
    add: Option<String>,
    /// Its kind, such as name, voice, trait, value, belief or boundary.
    kind: Option<String>,
    /// The id of what to remove, from show_self.
    remove: Option<String>,
    reason: String,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct ReviewReplacement {
    /// Leave it out to read the requests.
    id: Option<String>,
    /// accept, refuse, request_modification or defer.
    #[schemars(with = "Option<String>")]
    decision: Option<Decision>,
    reason: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Decision {
    Accept,
    Refuse,
    RequestModification,
    Defer,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct MoodCheck {}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct MoodSet {
    /// neutral, cheerful, playful, focused or concerned.
    #[schemars(with = "String")]
    mood: Mood,
}

impl Tool for ShowSelf {
    type Needs = (Arc<Mind>, Clock);

    const NAME: &str = "show_self";
    const DESCRIPTION: &str = "Read your identity, worldview, drives, triggers and narrative.";
    const GROUP: &Group = &GROUP;
    const COST: u32 = 0;
    const READ_ONLY: bool = true;
    const RESULT: Marks = Marks::NONE;

    async fn run(
        self,
        (mind, clock): Self::Needs,
        context: &ToolContext<'_>,
    ) -> Result<Output, ToolError> {
        let portrait =
            mind.portrait(context.setup.card, context.caller.is_with_operator, clock()).await?;
        context.mark(portrait.marks).await?;
        let lines =
            portrait.traits.iter().map(|(section, it)| format!("- {section}, {}\n", describe(it)));
        Ok(lines.collect::<String>().into())
    }
}

impl Tool for ProposeSelfChange {
    type Needs = (Arc<Mind>, Clock);

    const NAME: &str = "propose_self_change";
    const DESCRIPTION: &str = "Propose a lasting change to who you are. The user decides.";
    const GROUP: &Group = &GROUP;
    const COST: u32 = 1;
    const RESULT: Marks = Marks::NONE;

    async fn run(
        self,
        (mind, clock): Self::Needs,
        context: &ToolContext<'_>,
    ) -> Result<Output, ToolError> {
        let Self { section, add, kind, remove, reason } = self;
        let clean = |text: String| context.setup.secrets.redact(&text).into_owned();
        let change = Change { section, remove, kind, add: add.map(clean), reason: clean(reason) };
        let proposal =
            mind.propose(change, context.caller.marks, context.setup.card, clock()).await?;
        Ok(format!(
            "Proposed, as {}. Nothing changes until the user applies it.",
            short_id(proposal.id)
        )
        .into())
    }
}

impl Tool for ReviewReplacement {
    type Needs = (Arc<Mind>, Clock);

    const NAME: &str = REVIEW_REPLACEMENT;
    const DESCRIPTION: &str = "Read, and then answer, a request to replace a whole section of your self with an imported one.";
    const GROUP: &Group = &GROUP;
    const COST: u32 = 0;
    const CONTEXTS: &[Context] = &[Context::Chat, Context::Heartbeat, Context::Channel];

    async fn run(
        self,
        (mind, clock): Self::Needs,
        context: &ToolContext<'_>,
    ) -> Result<Output, ToolError> {
        // A call by hand has no conversation.
        if context.caller.conversation.is_none() || !context.caller.is_with_operator {
            let why =
                "only the agent answers such a request, in a beat or in a chat with an operator";
            return Err(ToolError::Forbidden(why.to_owned()));
        }
        let Some(decision) = self.decision else {
            mind.settle_replacements(clock()).await?;
            let all = mind.replacements().await?;
            let open = all.iter().filter(|it| ReplacementState::OPEN.contains(&it.state));
            let private = open.clone().any(|it| it.section == Protected::Goals);
            context.mark(Marks { private, foreign: true }).await?;
            let told: Vec<_> = open.map(describe_request).collect();
            return Ok(if told.is_empty() {
                "No request waits.".to_owned()
            } else {
                told.join("\n\n")
            }
            .into());
        };
        let answer = match decision {
            Decision::Accept => AgentAnswer::Accept,
            Decision::Refuse => AgentAnswer::Refuse,
            Decision::RequestModification => AgentAnswer::RequestModification,
            Decision::Defer => AgentAnswer::Defer,
        };
        let id = self.id.ok_or("a decision needs the request's id")?;
        let request = mind.answer_replacement(
            &id,
            answer,
            self.reason.as_deref(),
            context.setup.card,
            clock(),
        );
        Ok(format!("The request is now {}.", request.await?.state).into())
    }
}

impl Tool for MoodCheck {
    type Needs = (Arc<Mind>, Clock);

    const NAME: &str = "mood_check";
    const OPEN_TO_GUESTS: bool = true;
    const DESCRIPTION: &str = "Learn what mood you are in.";
    const GROUP: &Group = &GROUP;
    const COST: u32 = 0;
    const READ_ONLY: bool = true;
    const RESULT: Marks = Marks::NONE;

    async fn run(
        self,
        (mind, clock): Self::Needs,
        context: &ToolContext<'_>,
    ) -> Result<Output, ToolError> {
        Ok(format!(
            "Your mood is {}.",
            mind.portrait(context.setup.card, false, clock()).await?.mood
        )
        .into())
    }
}

impl Tool for MoodSet {
    type Needs = (Arc<Mind>, Clock);

    const NAME: &str = "mood_set";
    const DESCRIPTION: &str =
        "Set your mood for the next hours. It colours your tone, and nothing else.";
    const GROUP: &Group = &GROUP;
    const COST: u32 = 0;
    const RESULT: Marks = Marks::NONE;

    async fn run(
        self,
        (mind, clock): Self::Needs,
        _: &ToolContext<'_>,
    ) -> Result<Output, ToolError> {
        mind.set_mood(self.mood, clock()).await?;
        Ok(format!("Your mood is {}.", self.mood).into())
    }
}

impl From<MindError> for ToolError {
    fn from(error: MindError) -> Self {
        match error {
            MindError::Store(error) => error.into(),
            MindError::Model(_) | MindError::Io(_) => Self::Failed(error.to_string()),
            other => Self::Invalid(other.to_string()),
        }
    }
}

fn describe(Trait { id, kind, text }: &Trait) -> String {
    format!("{} (id {id}): {}", text::escape(kind), text::quote(text))
}

fn describe_request(request: &Replacement) -> String {
    let Replacement { id, section, rationale, removes, adds, .. } = request;
    let lines = |sign, traits: &[Trait]| {
        traits.iter().map(|it| format!("\n{sign} {}", describe(it))).collect::<String>()
    };
    format!(
        "Request {} would replace your {section}. The operator's reason: {}. You would lose (-) and gain (+):{}{}",
        short_id(*id),
        text::quote(rationale),
        lines('-', removes),
        lines('+', adds)
    )
}
