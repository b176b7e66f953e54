//! `node_invoke`: an alias on one node or many, or a node's screen.

use hexis_contract::{Binding, Skipped};
use hexis_protocol::capability;
use schemars::JsonSchema;
use serde::Deserialize;

use super::fan_out::{FanOut, Selection};
use super::job::NodeJob;
use super::stdin::JobStdin;
use super::{Nodes, background};
use crate::files::Workspaces;
use crate::tool::{Group, Tool};
use crate::{GrantScope, Output, ToolContext, ToolError};

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct NodeInvoke {
    /// Its name, from node_list.
    node: Option<String>,
    /// In place of node, several.
    nodes: Option<Vec<String>>,
    /// In place of node, all with this tag. It is one call.
    tag: Option<String>,
    action: Action,
    /// For system.run, one of the node's aliases. Never a shell command.
    command: Option<String>,
    /// One string for each of the alias's slots, in order. For screen.capture, a monitor's number or nothing.
    args: Option<Vec<String>>,
    /// For long work: return at once. The result comes later.
    background: Option<bool>,
    /// For an alias with stdin, its input.
    stdin: Option<String>,
    /// In place of stdin, a file in the workspace.
    stdin_file: Option<String>,
    #[serde(skip)]
    input: Option<JobStdin>,
    #[serde(skip)]
    job: NodeJob,
    #[serde(skip)]
    fan_out: Option<FanOut>,
}

#[derive(Deserialize, JsonSchema)]
enum Action {
    #[serde(rename = "system.run")]
    Run,
    #[serde(rename = "screen.capture")]
    Capture,
}

impl Tool for NodeInvoke {
    type Needs = (Nodes, Workspaces);

    const NAME: &str = "node_invoke";
    const DESCRIPTION: &str = "Run an alias on the user's machines, or capture one's screen.";
    const GROUP: &Group = &super::GROUP;
    const COST: u32 = 3;
    const NEEDS_APPROVAL: bool = true;
    const GRANT: GrantScope = GrantScope::Node(&[&capability::RUN, &capability::SCREEN]);

    async fn bind(
        &mut self,
        (nodes, workspaces): Self::Needs,
        context: &ToolContext<'_>,
    ) -> Result<Vec<Binding>, ToolError> {
        // Some models fill in every argument, and leave empty those that they do not mean.
        let given = |text: Option<String>| text.filter(|text| !text.is_empty());
        let (command, background) = (given(self.command.take()), self.background == Some(true));
        let names = self.nodes.take().filter(|names| !names.is_empty());
        let usual = match self.action {
            Action::Run if command.is_none() => {
                return Err("system.run needs a command: an alias from node_list".into());
            }
            Action::Run => &capability::RUN,
            Action::Capture => &capability::SCREEN,
        };
        let mut call = usual.call(self.args.take().unwrap_or_default());
        call.command = command.unwrap_or(call.command);
        self.input = match (given(self.stdin.take()), given(self.stdin_file.take())) {
            (None, None) => None,
            (Some(text), None) => Some(JobStdin::text(text).await?),
            (None, Some(path)) => {
                Some(JobStdin::file(workspaces.open(&context.setup)?, path.into()).await?)
            }
            _ => return Err("give stdin or stdin_file, and not both".into()),
        };
        let input = self.input.clone();
        let job = move || NodeJob::new(background, input.clone());
        let selection = match (given(self.node.take()), names, given(self.tag.take())) {
            (Some(node), None, None) if !background => {
                self.job = job();
                return Ok(vec![self.job.bind(&nodes, context, &node, call).await?]);
            }
            (Some(node), None, None) => Selection::Named(vec![node]),
            (None, Some(names), None) => Selection::Named(names),
            (None, None, Some(tag)) => Selection::Tagged(tag.parse()?),
            _ => return Err("give one of node, nodes and tag".into()),
        };
        if !matches!(self.action, Action::Run) {
            return Err(format!("{} takes one node, and not the background", usual.name).into());
        }
        let (fan_out, bindings) = FanOut::bind(&nodes, context, &selection, &call, job).await?;
        self.fan_out = Some(fan_out);
        Ok(bindings)
    }

    fn skipped(&self) -> Vec<Skipped> {
        self.fan_out.as_ref().map(|it| it.skipped.clone()).unwrap_or_default()
    }

    async fn run(
        self,
        (nodes, _): Self::Needs,
        context: &ToolContext<'_>,
    ) -> Result<Output, ToolError> {
        if let Some(input) = &self.input {
            input.check().await?;
        }
        match self.fan_out {
            Some(all) if self.background == Some(true) => {
                background::start(all, &nodes, context).await
            }
            Some(all) => all.run(&nodes, context).await,
            None => self.job.run(&nodes, context).await,
        }
    }
}
