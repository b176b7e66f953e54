//! The tools for what the agent remembers.

mod conversations;
mod revise;

use std::sync::Arc;

use hexis_contract::short_id;
use hexis_memory::{Kind, Memories, Memory, NewMemory, Scope, Trust};
use hexis_policy::flow::Marks;
use hexis_policy::gate::Context;
use hexis_text as text;
use jiff::tz::TimeZone;
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::Deserialize;

pub(crate) use self::conversations::SearchConversations;
pub(crate) use self::revise::{CorrectMemory, ForgetMemory};
use crate::tool::{Group, Tool};
use crate::{Caller, Output, ToolContext, ToolError};

pub const CORRECT: &str = "correct_memory";
pub const FORGET: &str = "forget_memory";
const GROUP: Group = Group::core("memory");
const PAST: Group = Group {
    name: "past",
    opened_for: Some("Search earlier conversations, or correct or forget a memory."),
};
const DEFAULT_IMPORTANCE: f64 = 0.5;
const DEFAULT_LIMIT: usize = 5;
const MAX_LIMIT: usize = 20;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Remember {
    /// One fact, in a sentence that stands alone.
    content: String,
    /// semantic (a fact; the default), episodic (an event), procedural (a how-to) or strategic.
    #[serde(rename = "type", default)]
    #[schemars(schema_with = "kind")]
    kind: Option<Kind>,
    /// From 0 to 1.
    importance: Option<f64>,
    /// True for what must never be said aloud or sent anywhere, such as a password or a diagnosis.
    private: Option<bool>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Recall {
    query: String,
    #[serde(rename = "type", default)]
    #[schemars(schema_with = "kind")]
    kind: Option<Kind>,
    /// At most 20.
    limit: Option<usize>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Sense {
    query: String,
}

impl Tool for Remember {
    type Needs = Arc<Memories>;

    const NAME: &str = "remember";
    const OPEN_TO_GUESTS: bool = true;
    const DESCRIPTION: &str = "Keep something for later conversations.";
    const GROUP: &Group = &GROUP;
    const COST: u32 = 1;
    const CONTEXTS: &[Context] = &Context::ALL;
    const RESULT: Marks = Marks::NONE;

    async fn run(
        self,
        memories: Self::Needs,
        context: &ToolContext<'_>,
    ) -> Result<Output, ToolError> {
        let caller = context.caller;
        // The conversation has the words too.
        let own = Marks { private: self.private == Some(true), foreign: false };
        context.mark(own).await?;
        let new = NewMemory {
            content: self.content,
            kind: self.kind.unwrap_or(Kind::Semantic),
            importance: self.importance.unwrap_or(DEFAULT_IMPORTANCE),
            trust: trust_in(caller),
            permanent: false,
            source: source_of(caller),
            marks: caller.marks | own,
        };
        Ok(format!("Remembered, as {}.", memories.remember(new).await?.id).into())
    }
}

impl Tool for Recall {
    type Needs = Arc<Memories>;

    const NAME: &str = "recall";
    const OPEN_TO_GUESTS: bool = true;
    const DESCRIPTION: &str = "Search what you have remembered.";
    const GROUP: &Group = &GROUP;
    const COST: u32 = 1;
    const READ_ONLY: bool = true;
    const CONTEXTS: &[Context] = &Context::ALL;
    const RESULT: Marks = Marks::NONE;

    async fn run(
        self,
        memories: Self::Needs,
        context: &ToolContext<'_>,
    ) -> Result<Output, ToolError> {
        let limit = self.limit.unwrap_or(DEFAULT_LIMIT).clamp(1, MAX_LIMIT);
        let scope = Scope { kind: self.kind, is_deliberate: true, ..Scope::default() };
        let recall = recall(&memories, context, &self.query, scope, limit).await?;
        let zone = context.setup.zone();
        let mut lines: Vec<_> = recall.found.iter().map(|it| describe(&it.memory, &zone)).collect();
        if lines.is_empty() {
            lines.push("No memory matches.".to_owned());
        }
        lines.extend(recall.notice);
        Ok(lines.join("\n").into())
    }
}

impl Tool for Sense {
    type Needs = Arc<Memories>;

    const NAME: &str = "sense_memory_availability";
    const OPEN_TO_GUESTS: bool = true;
    const DESCRIPTION: &str = "Learn how much you remember about something, without reading it.";
    const GROUP: &Group = &GROUP;
    const COST: u32 = 0;
    const READ_ONLY: bool = true;
    const CONTEXTS: &[Context] = &Context::ALL;
    const RESULT: Marks = Marks::NONE;

    async fn run(
        self,
        memories: Self::Needs,
        context: &ToolContext<'_>,
    ) -> Result<Output, ToolError> {
        let scope = Scope { is_public: !context.may_show(Marks::PRIVATE), ..Scope::default() };
        let recall = memories.recall_within(&self.query, scope, MAX_LIMIT).await?;
        let more = if recall.found.len() == MAX_LIMIT { " or more" } else { "" };
        let (related, all) = (recall.found.len(), memories.count().await?);
        let notice = recall.notice.map(|notice| format!("\n{notice}")).unwrap_or_default();
        Ok(format!("{related}{more} of {all} memories seem related.{notice}").into())
    }
}

/// The memories that the caller may read, and now counts as having read.
pub async fn recall(
    memories: &Memories,
    context: &ToolContext<'_>,
    query: &str,
    scope: Scope,
    limit: usize,
) -> Result<hexis_memory::Recall, ToolError> {
    let scope = Scope { is_public: !context.may_show(Marks::PRIVATE), ..scope };
    let recall = memories.recall_within(query, scope, limit).await?;
    context.mark(recall.found.iter().map(|found| found.memory.marks).collect()).await?;
    memories.note_recalled(&recall.found).await;
    Ok(recall)
}

/// One line, with the memory's own words quoted so that they cannot pass for anything else.
pub fn describe(memory: &Memory, zone: &TimeZone) -> String {
    let (id, time) = (short_id(memory.id.0), zone.to_datetime(memory.created_at).strftime("%F %R"));
    let mut about = format!(
        "id {id}, {time}, {}, importance {}, trust {}",
        memory.kind, memory.importance, memory.trust
    );
    if !memory.citations.is_empty() {
        about += &format!(", from {} {}", text::quote(&memory.source), memory.citations.join(" "));
    }
    about
        .extend(memory.contests.iter().map(|other| format!(", contradicts {}", short_id(other.0))));
    // An imported one may be of any length.
    let content: String = memory.content.chars().take(hexis_memory::MAX_CONTENT).collect();
    format!("- {} ({about})", text::quote(&content))
}

fn source_of(caller: &Caller) -> String {
    match caller.conversation {
        Some(conversation) => format!("{} {conversation}", caller.context),
        None => format!("{}, by {}", caller.context, caller.name),
    }
}

fn trust_in(caller: &Caller) -> f64 {
    if caller.marks.foreign { Trust::FOREIGN } else { Trust::AGENT }
}

fn kind(_: &mut SchemaGenerator) -> Schema {
    json_schema!({"type": "string", "enum": Kind::ALL})
}
