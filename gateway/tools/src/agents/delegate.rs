//! `delegate_to_agent`. The turn that makes the call runs the sub-agent.

use hexis_policy::flow::Marks;
use schemars::JsonSchema;
use serde::Deserialize;
use tokio::sync::oneshot;

use crate::tool::{Group, Tool};
use crate::words::checked;
use crate::{Output, ToolContext, ToolError};

/// What a call asks of the turn that has made it.
pub struct Task {
    pub work: Work,
    pub answer: oneshot::Sender<Result<String, ToolError>>,
}

pub enum Work {
    SubAgent(String),
    /// To count requests that the call will make of the model, if a beat's allowance has room.
    Allow {
        requests: u32,
        bytes: usize,
    },
}

impl Work {
    /// `None` for a call that no turn has made.
    pub(super) async fn ask(self, context: &ToolContext<'_>) -> Option<Result<String, ToolError>> {
        let (answer, answered) = oneshot::channel();
        context.caller.tasks.as_ref()?.send(Task { work: self, answer }).ok()?;
        answered.await.ok()
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Delegate {
    /// All that it needs to know, since it does not see this conversation.
    task: String,
}

impl Tool for Delegate {
    type Needs = ();

    const NAME: &str = "delegate_to_agent";
    const DESCRIPTION: &str = "Have a sub-agent do a task that takes much reading, and get only its answer. It has your tools, and uses your steps.";
    const GROUP: &Group = &super::GROUP;
    const COST: u32 = 1;
    // What the sub-agent reads marks its parent.
    const RESULT: Marks = Marks::NONE;

    async fn run(self, (): (), context: &ToolContext<'_>) -> Result<Output, ToolError> {
        let text = checked("a task", &self.task, super::MAX_ASKED)?;
        let no_turn =
            || ToolError::Forbidden("only the agent can delegate, in a conversation".into());
        Ok(Work::SubAgent(text).ask(context).await.ok_or_else(no_turn)??.into())
    }
}
