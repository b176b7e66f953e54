//! The council. Each persona answers alone, a challenger attacks their answers, and a chair sums up.
//! All are the configured model, with no tools.

use std::sync::Arc;
use std::time::Duration;

use futures_util::future::try_join_all;
use hexis_contract::{Deliberation, View};
use hexis_memory::LanguageModel;
use hexis_policy::flow::Marks;
use hexis_store::Store;
use hexis_text as text;
use jiff::Timestamp;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::tool::{Group, Tool};
use crate::words::{MAX_TEXT, checked, glimpse, one_or_more};
use crate::{Output, ToolContext, ToolError};

const PERSONAS: [(&str, &str); 5] = [
    ("growth_strategist", "looks for what compounds, and for the opening that would be missed"),
    ("revenue_guardian", "asks what it costs, what it brings in, and when"),
    ("skeptical_operator", "asks who does the work, and what breaks first"),
    ("creative_innovator", "questions the question, and looks for a third way"),
    ("customer_advocate", "speaks for the people who would live with the result"),
];
const CHALLENGER: &str = "You challenge a council. Name what its views take for granted, and make \
    the strongest case against where they lean. Use at most 150 words.";
const CHAIR: &str = "You chair a council. Weigh its views and the challenge, and answer in three \
    short parts, each after its label. SYNTHESIS: what you recommend, and why. DISSENT: who still \
    disagrees, and why. WRONG IF: what would show the recommendation to be wrong.";
const LABELS: [&str; 3] = ["SYNTHESIS", "DISSENT", "WRONG IF"];
const PATIENCE: Duration = Duration::from_mins(10);
/// About what 150 words take.
const ANSWER_BYTES: usize = 1000;
const LISTED: u32 = 30;

#[derive(Clone)]
pub(crate) struct Council {
    pub store: Store,
    pub model: Arc<dyn LanguageModel>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct ListPersonas {}

impl Tool for ListPersonas {
    type Needs = ();

    const NAME: &str = "list_council_personas";
    const DESCRIPTION: &str = "List the council's personas.";
    const GROUP: &Group = &super::GROUP;
    const COST: u32 = 0;
    const READ_ONLY: bool = true;
    const OPEN_TO_GUESTS: bool = true;
    const RESULT: Marks = Marks::NONE;

    async fn run(self, (): (), context: &ToolContext<'_>) -> Result<Output, ToolError> {
        Ok(context.listing(PERSONAS.map(|(name, bent)| format!("- {name} {bent}."))).into())
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct RunCouncil {
    /// The decision to be made.
    #[serde(alias = "question")]
    topic: String,
    /// The facts, since the council knows nothing else.
    context: Option<String>,
    /// At least two. All if not given.
    #[serde(default, deserialize_with = "one_or_more")]
    personas: Vec<String>,
}

impl Tool for RunCouncil {
    type Needs = Council;

    const NAME: &str = "run_council";
    const DESCRIPTION: &str =
        "Have several personas weigh a hard decision, and keep what they say.";
    const GROUP: &Group = &super::GROUP;
    const COST: u32 = 5;
    // The personas read only what the caller wrote.
    const RESULT: Marks = Marks::NONE;

    fn obstacle(setup: &crate::Setup) -> Option<String> {
        setup.context_tokens.is_none().then(|| "there is no model. Run: hexis init".to_owned())
    }

    async fn run(self, council: Council, context: &ToolContext<'_>) -> Result<Output, ToolError> {
        let told =
            |what, words: &str, most| checked(what, &context.setup.secrets.redact(words), most);
        let topic = told("a topic", &self.topic, MAX_TEXT)?;
        let facts = self.context.as_deref().filter(|it| !it.trim().is_empty());
        let facts = facts.map(|it| told("the context", it, super::MAX_ASKED)).transpose()?;
        let question = format!("The question: {topic}\n\n{}", facts.as_deref().unwrap_or_default());
        let personas = chosen(&self.personas)?;
        let requests = personas.len() + 2;
        // Each answer is written once, and read by the challenger and the chair.
        let bytes = requests * (question.len() + 3 * ANSWER_BYTES);
        super::Work::Allow { requests: requests as u32, bytes }.ask(context).await.transpose()?;
        let meeting = council.meet(personas, &question, context);
        let ended = context.cancellable(tokio::time::timeout(PATIENCE, meeting)).await?;
        let too_slow = |_| ToolError::Failed(format!("the council took more than {PATIENCE:?}"));
        let (views, challenge, summary) = ended.map_err(too_slow)??;
        let [synthesis, dissent, invalid_if] = parts_of(&summary);
        let run = Deliberation {
            id: context.call,
            topic,
            context: facts,
            views,
            challenge,
            synthesis,
            dissent,
            invalid_if,
            conversation: context.caller.conversation,
            marks: context.caller.marks,
            created_at: Timestamp::now(),
        };
        council.store.add_deliberation(&run).await?;
        let outcome =
            Deliberation { views: Vec::new(), challenge: String::new(), context: None, ..run };
        Ok(format!("{}\ninspect_deliberation has each view.", quoted(&outcome)).into())
    }
}

impl Council {
    /// The views, the challenge, and what the chair said.
    async fn meet(
        &self,
        personas: Vec<(&str, &str)>,
        question: &str,
        context: &ToolContext<'_>,
    ) -> Result<(Vec<View>, String, String), ToolError> {
        let sink = &context.caller.events;
        sink.wait_notice(format!("The council asks {} personas.", personas.len()));
        let view = async |(name, bent): (&str, &str)| {
            let role = format!(
                "You are a council's {}, who {bent}. Give your own view in at most 150 words: what you would do, why, and the main risk.",
                name.replace('_', " ")
            );
            let text = self.ask(&role, question.to_owned()).await?;
            Ok::<_, ToolError>(View { persona: name.to_owned(), text })
        };
        let asking: Vec<_> = personas.into_iter().map(&view).collect();
        let views = try_join_all(asking).await?;
        let said: String =
            views.iter().map(|it| format!("\n\n{}: {}", it.persona, it.text)).collect();
        sink.wait_notice("The council hears the challenge, and sums up.");
        let challenge = self.ask(CHALLENGER, format!("{question}{said}")).await?;
        let summary =
            self.ask(CHAIR, format!("{question}{said}\n\nThe challenge: {challenge}")).await?;
        Ok((views, challenge, summary))
    }

    async fn ask(&self, role: &str, text: String) -> Result<String, ToolError> {
        let why = match self.model.ask(role, text).await {
            Ok(said) if !said.trim().is_empty() => return Ok(said.trim().to_owned()),
            Ok(_) => "the model's reply was empty".to_owned(),
            Err(why) => why,
        };
        Err(ToolError::Failed(format!("the council broke off, and nothing was kept: {why}")))
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct ListDeliberations {
    /// How many to pass over.
    offset: Option<u32>,
}

impl Tool for ListDeliberations {
    type Needs = Council;

    const NAME: &str = "list_deliberations";
    const DESCRIPTION: &str = "List what the council has weighed, the latest first.";
    const GROUP: &Group = &super::GROUP;
    const COST: u32 = 0;
    const READ_ONLY: bool = true;
    const RESULT: Marks = Marks::NONE;

    async fn run(self, council: Council, context: &ToolContext<'_>) -> Result<Output, ToolError> {
        let mut all = council.store.deliberations(self.offset.unwrap_or(0), LISTED).await?;
        all.retain(|run| context.may_show(run.marks));
        context.mark(all.iter().map(|run| run.marks).collect()).await?;
        let line = |run: &Deliberation| {
            let day = context.setup.zone().to_datetime(run.created_at).date();
            format!("- {}, {day}: {}", run.source(), glimpse(&run.topic, 200))
        };
        Ok(context.listing(all.iter().map(line)).into())
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct InspectDeliberation {
    #[serde(alias = "deliberation_id")]
    id: String,
}

impl Tool for InspectDeliberation {
    type Needs = Council;

    const NAME: &str = "inspect_deliberation";
    const DESCRIPTION: &str = "Read a deliberation's views, challenge, synthesis and dissent.";
    const GROUP: &Group = &super::GROUP;
    const COST: u32 = 0;
    const READ_ONLY: bool = true;
    const RESULT: Marks = Marks::NONE;

    async fn run(self, council: Council, context: &ToolContext<'_>) -> Result<Output, ToolError> {
        let run =
            council.store.find_deliberation(self.id.trim().trim_start_matches("council:")).await?;
        if !context.may_show(run.marks) {
            return Err(ToolError::Forbidden("that deliberation is private".to_owned()));
        }
        context.mark(run.marks).await?;
        Ok(quoted(&run).into())
    }
}

fn chosen(asked: &[String]) -> Result<Vec<(&'static str, &'static str)>, ToolError> {
    let asked: Vec<_> =
        asked.iter().map(|it| it.trim().to_lowercase().replace([' ', '-'], "_")).collect();
    if let Some(odd) = asked.iter().find(|it| PERSONAS.iter().all(|(name, _)| name != it)) {
        let known = text::join(PERSONAS.map(|it| it.0));
        return Err(format!("there is no persona {}. There are: {known}.", glimpse(odd, 60)).into());
    }
    let mut personas = PERSONAS.to_vec();
    personas.retain(|(name, _)| asked.is_empty() || asked.iter().any(|it| it == name));
    if personas.len() < 2 {
        Err("a council takes at least two personas".into())
    } else {
        Ok(personas)
    }
}

/// Each line names its source, so that it goes when that is deleted.
fn quoted(run: &Deliberation) -> String {
    let line = |(heading, said)| format!("{}, {heading}: {}", run.source(), text::quote(said));
    run.parts().into_iter().map(line).collect::<Vec<_>>().join("\n")
}

/// Models write a label in any case, and as a heading or in bold. What is under none is the synthesis.
fn parts_of(summary: &str) -> [String; 3] {
    let is_markup = |it: char| matches!(it, '#' | '*' | '_' | ' ');
    let (mut parts, mut place) = ([const { String::new() }; 3], 0);
    for line in summary.lines() {
        let (start, rest) = line.split_once(':').unwrap_or((line, ""));
        let start =
            start.trim_start_matches(|it: char| is_markup(it) || it.is_ascii_digit() || it == '.');
        let label =
            LABELS.iter().position(|it| it.eq_ignore_ascii_case(start.trim_end_matches(is_markup)));
        place = label.unwrap_or(place);
        parts[place].extend([label.map_or(line, |_| rest.trim_start_matches(is_markup)), "\n"]);
    }
    parts.map(|part| part.trim().to_owned())
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_chairs_labels_are_found_however_they_are_dressed() {
        for summary in [
            "SYNTHESIS: Go: now.\nDISSENT: Nobody.\nWRONG IF: It rains.",
            "## Synthesis\nGo: now.\n\n## Dissent\nNobody.\n\n## Wrong if\nIt rains.\n",
            "1. **Synthesis:** Go: now.\r\n2. **DISSENT**: Nobody.\r\n3. **Wrong if:**\r\nIt rains.",
            "Go: now.\nWrong if: It rains.\nDissent: Nobody.",
        ] {
            assert_eq!(super::parts_of(summary), ["Go: now.", "Nobody.", "It rains."], "{summary}");
        }
        assert_eq!(super::parts_of("Dissent is healthy."), ["Dissent is healthy.", "", ""]);
    }
}
