//! `remember`, `recall` and `sense_memory_availability`.

use hexis_memory::{Kind, Memory, NewMemory};
use hexis_policy::flow::Marks;
use hexis_policy::gate::Context;
use hexis_text as text;
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::Deserialize;

use super::{Failure, Output, Scene, Tool};

const DEFAULT_IMPORTANCE: f64 = 0.5;
const DEFAULT_LIMIT: usize = 5;
const MAX_LIMIT: usize = 20;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Remember {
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
pub(super) struct Recall {
    query: String,
    #[serde(rename = "type", default)]
    #[schemars(schema_with = "kind")]
    kind: Option<Kind>,
    /// At most 20.
    limit: Option<usize>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Sense {
    query: String,
}

impl Tool for Remember {
    const NAME: &str = "remember";
    const DESCRIPTION: &str = "Keep something for later conversations.";
    const COST: u32 = 1;
    const CONTEXTS: &[Context] = &Context::ALL;
    const RESULT: Marks = Marks::NONE;

    async fn run(self, scene: &Scene<'_>) -> Result<Output, Failure> {
        let caller = scene.caller;
        let source = match caller.conversation {
            Some(conversation) => format!("{} {conversation}", caller.context),
            None => format!("{}, by {}", caller.context, caller.name),
        };
        // The conversation has the words too.
        let own = Marks { private: self.private == Some(true), foreign: false };
        scene.mark(own).await?;
        let new = NewMemory {
            content: self.content,
            kind: self.kind.unwrap_or(Kind::Semantic),
            importance: self.importance.unwrap_or(DEFAULT_IMPORTANCE),
            source,
            marks: caller.marks | own,
        };
        Ok(format!("Remembered, as {}.", scene.brain.memories.remember(new).await?.id).into())
    }
}

impl Tool for Recall {
    const NAME: &str = "recall";
    const DESCRIPTION: &str = "Search what you have remembered.";
    const COST: u32 = 1;
    const READ_ONLY: bool = true;
    const CONTEXTS: &[Context] = &Context::ALL;
    const RESULT: Marks = Marks::NONE;

    async fn run(self, scene: &Scene<'_>) -> Result<Output, Failure> {
        let limit = self.limit.unwrap_or(DEFAULT_LIMIT).clamp(1, MAX_LIMIT);
        let recall = scene.recall(&self.query, self.kind, limit).await?;
        let mut lines: Vec<_> = recall.found.iter().map(|found| describe(&found.memory)).collect();
        if lines.is_empty() {
            lines.push("No memory matches.".to_owned());
        }
        lines.extend(recall.notice);
        Ok(lines.join("\n").into())
    }
}

impl Tool for Sense {
    const NAME: &str = "sense_memory_availability";
    const DESCRIPTION: &str = "Learn how much you remember about something, without reading it.";
    const COST: u32 = 0;
    const READ_ONLY: bool = true;
    const CONTEXTS: &[Context] = &Context::ALL;
    const RESULT: Marks = Marks::NONE;

    async fn run(self, scene: &Scene<'_>) -> Result<Output, Failure> {
        let memories = &scene.brain.memories;
        let mut recall = memories.recall(&self.query, None, MAX_LIMIT).await?;
        recall.found.retain(|found| scene.may_show(found.memory.marks));
        let more = if recall.found.len() == MAX_LIMIT { " or more" } else { "" };
        let (related, all) = (recall.found.len(), memories.count().await?);
        let notice = recall.notice.map(|notice| format!("\n{notice}")).unwrap_or_default();
        Ok(format!("{related}{more} of {all} memories seem related.{notice}").into())
    }
}

/// One line, with the memory's own words quoted so that they cannot pass for anything else.
pub(crate) fn describe(memory: &Memory) -> String {
    let (day, content) = (memory.created_at.strftime("%F"), text::quote(&memory.content));
    format!("- {content} ({}, importance {}, {day})", memory.kind, memory.importance)
}

fn kind(_: &mut SchemaGenerator) -> Schema {
    json_schema!({"type": "string", "enum": Kind::ALL})
}
