//! `show_file`.

use hexis_contract::MAX_ATTACHED;
use hexis_policy::flow::Marks;
use hexis_policy::gate::Context;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::files::Workspaces;
use crate::tool::{Group, Tool};
use crate::{Output, ToolContext, ToolError};

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct ShowFile {
    path: String,
}

impl Tool for ShowFile {
    type Needs = Workspaces;

    const NAME: &str = "show_file";
    const DESCRIPTION: &str = "Give the user a file from the workspace, in this conversation.";
    const GROUP: &Group = &super::GROUP;
    const COST: u32 = 1;
    const CONTEXTS: &[Context] = &[Context::Chat, Context::Channel];
    const READ_ONLY: bool = true;
    const RESULT: Marks = Marks::NONE;

    async fn run(
        self,
        workspaces: Workspaces,
        context: &ToolContext<'_>,
    ) -> Result<Output, ToolError> {
        let (workspace, path) = (workspaces.open(&context.setup)?, self.path.clone());
        let read = move || workspace.read_whole(path.as_ref(), MAX_ATTACHED);
        let bytes = tokio::task::spawn_blocking(read).await??;
        if bytes.is_empty() {
            return Err("that file is empty".into());
        }
        match context.show(&self.path, bytes).await?.trim() {
            "" => Err("there is no conversation to show it in".into()),
            said => Ok(said.to_owned().into()),
        }
    }
}
