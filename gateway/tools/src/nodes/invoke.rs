//! `node_invoke`: a node's aliases and its screen.

use hexis_contract::Binding;
use hexis_protocol::capability;
use schemars::JsonSchema;
use serde::Deserialize;

use super::Nodes;
use super::job::NodeJob;
use crate::tool::{Group, Tool};
use crate::{GrantScope, Output, ToolContext, ToolError};

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct NodeInvoke {
    /// Its name, from node_list.
    node: String,
    action: Action,
    /// For system.run, one of the node's aliases. Never a shell command.
    command: Option<String>,
    /// One string for each of the alias's slots, in order. For screen.capture, a monitor's number or nothing.
    args: Option<Vec<String>>,
    #[serde(skip)]
    job: NodeJob,
}

#[derive(Deserialize, JsonSchema)]
enum Action {
    #[serde(rename = "system.run")]
    Run,
    #[serde(rename = "screen.capture")]
    Capture,
}

impl Tool for NodeInvoke {
    type Needs = Nodes;

    const NAME: &str = "node_invoke";
    const DESCRIPTION: &str = "Run an alias on one of the user's machines, or capture its screen.";
    const GROUP: &Group = &super::GROUP;
    const COST: u32 = 3;
    const NEEDS_APPROVAL: bool = true;
    const GRANT: GrantScope = GrantScope::Node(&[&capability::RUN, &capability::SCREEN]);

    async fn bind(
        &mut self,
        nodes: Self::Needs,
        context: &ToolContext<'_>,
    ) -> Result<Option<Binding>, ToolError> {
        let command = self.command.take().filter(|command| !command.is_empty());
        let usual = match self.action {
            Action::Run if command.is_none() => {
                return Err("system.run needs a command: an alias from node_list".into());
            }
            Action::Run => &capability::RUN,
            Action::Capture => &capability::SCREEN,
        };
        let mut call = usual.call(self.args.take().unwrap_or_default());
        call.command = command.unwrap_or(call.command);
        self.job.bind(&nodes, context, &self.node, call).await
    }

    async fn run(self, nodes: Self::Needs, context: &ToolContext<'_>) -> Result<Output, ToolError> {
        self.job.run(&nodes, context).await
    }
}
