//! `correct_memory` and `forget_memory`.

use std::sync::Arc;

use hexis_contract::{Binding, short_id};
use hexis_memory::{Memories, Memory};
use hexis_policy::flow::Marks;
use schemars::JsonSchema;
use serde::Deserialize;

use super::{PAST, source_of, trust_in};
use crate::tool::{Group, Tool};
use crate::{Output, ToolContext, ToolError};

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct CorrectMemory {
    id: String,
    /// The whole fact, as it now stands.
    content: String,
    /// Leave it out.
    replaces: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct ForgetMemory {
    id: String,
    /// Leave it out.
    content: Option<String>,
}

impl Tool for CorrectMemory {
    type Needs = Arc<Memories>;

    const NAME: &str = super::CORRECT;
    const DESCRIPTION: &str = "Replace a memory that is wrong or out of date.";
    const GROUP: &Group = &PAST;
    const COST: u32 = 1;
    const RESULT: Marks = Marks::NONE;

    /// A model that has read a stranger's text does not overrule unasked what no stranger has touched.
    async fn bind(
        &mut self,
        memories: Self::Needs,
        context: &ToolContext<'_>,
    ) -> Result<Vec<Binding>, ToolError> {
        let old = find(&memories, &self.id, context).await?.shown;
        self.replaces = (context.caller.marks.foreign && !old.marks.foreign).then_some(old.content);
        Ok(Vec::new())
    }

    fn must_ask(&self) -> bool {
        self.replaces.is_some()
    }

    fn pins(&self) -> crate::tool::Pins {
        Vec::from_iter(self.replaces.clone().map(|content| ("replaces", content.into())))
    }

    async fn run(
        self,
        memories: Self::Needs,
        context: &ToolContext<'_>,
    ) -> Result<Output, ToolError> {
        let (old, caller) = (find(&memories, &self.id, context).await?, context.caller);
        let new =
            memories.correct(&old, self.content, source_of(caller), trust_in(caller), caller.marks);
        Ok(format!("Corrected. It now has the id {}.", short_id(new.await?.id.0)).into())
    }
}

impl Tool for ForgetMemory {
    type Needs = Arc<Memories>;

    const NAME: &str = super::FORGET;
    const DESCRIPTION: &str = "Delete a memory for good, when the user asks for that.";
    const GROUP: &Group = &PAST;
    const COST: u32 = 1;
    const NEEDS_APPROVAL: bool = true;
    const RESULT: Marks = Marks::NONE;

    async fn bind(
        &mut self,
        memories: Self::Needs,
        context: &ToolContext<'_>,
    ) -> Result<Vec<Binding>, ToolError> {
        self.content = Some(find(&memories, &self.id, context).await?.shown.content);
        Ok(Vec::new())
    }

    /// Whoever approves it sees what would go.
    fn pins(&self) -> crate::tool::Pins {
        Vec::from_iter(self.content.clone().map(|content| ("content", content.into())))
    }

    async fn run(self, memories: Self::Needs, _: &ToolContext<'_>) -> Result<Output, ToolError> {
        let newer = memories.forget(&self.id).await?.superseded_by;
        let newer =
            newer.map(|id| format!(" Its newer version, {}, is still there.", short_id(id.0)));
        Ok(format!("It is forgotten. Do not repeat it.{}", newer.unwrap_or_default()).into())
    }
}

/// Whoever may not read a memory may not change it.
async fn find(
    memories: &Memories,
    id: &str,
    context: &ToolContext<'_>,
) -> Result<Memory, ToolError> {
    let memory = memories.find(id).await?;
    if !context.may_show(memory.marks) {
        return Err(ToolError::Forbidden(
            "that memory is private, and others may read this".to_owned(),
        ));
    }
    context.mark(Marks { foreign: false, ..memory.marks }).await?;
    Ok(memory)
}
