//! `delegate_to_agent`. The turn that makes the call runs the sub-agent.

use hexis_policy::flow::Marks;
use schemars::JsonSchema;
use serde::Deserialize;
use tokio::sync::oneshot;

use crate::tool::{Group, Tool};
use crate::words::checked;
use crate::{Output, ToolContext, ToolError};

pub struct Task {
    pub text: String,
    pub answer: oneshot::Sender<Result<String, ToolError>>,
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
        let Some(tasks) = &context.caller.tasks else {
            return Err(ToolError::Forbidden(
                "only the agent can delegate, in a conversation".into(),
            ));
        };
        let (answer, answered) = oneshot::channel();
        tasks.send(Task { text, answer }).or(Err(ToolError::Cancelled))?;
        Ok(answered.await.or(Err(ToolError::Cancelled))??.into())
    }
}
