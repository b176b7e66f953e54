//! `shell`.

use hexis_contract::Binding;
use hexis_policy::flow::Outward;
use hexis_policy::gate::Context;
use schemars::JsonSchema;
use serde::Deserialize;

use super::Runner;
use crate::tool::{ATTENDED, Group, Tool};
use crate::{Output, Setup, ToolContext, ToolError};

/// The part of a [`Tool`] that all four have: each is a command line, which its `line` gives.
macro_rules! runs_a_line {
    () => {
        type Needs = Runner;

        const CONTEXTS: &[Context] = ATTENDED;

        fn obstacle(setup: &Setup) -> Option<String> {
            super::obstacle(setup)
        }

        async fn bind(
            &mut self,
            _: Runner,
            context: &ToolContext<'_>,
        ) -> Result<Vec<Binding>, ToolError> {
            self.line()?;
            self.backend = context.setup.shell.definition(Self::NAME);
            Ok(Vec::new())
        }

        fn definition(&self) -> Option<String> {
            self.backend.clone()
        }

        async fn run(self, runner: Runner, context: &ToolContext<'_>) -> Result<Output, ToolError> {
            runner.run(self.line()?, context).await
        }
    };
}
pub(super) use runs_a_line;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Shell {
    /// A bash command line. It starts in the workspace.
    command: String,
    #[serde(skip)]
    backend: Option<String>,
}

impl Shell {
    fn line(&self) -> Result<String, ToolError> {
        Ok(self.command.clone())
    }
}

impl Tool for Shell {
    runs_a_line!();

    const NAME: &str = "shell";
    const DESCRIPTION: &str = "Run a shell command on the gateway, confined to the workspace, or on \
                               a backend if the user chose one. For the user's machines, use node_invoke.";
    const GROUP: &Group = &Group::core("shell");
    const COST: u32 = 3;
    const NEEDS_APPROVAL: bool = true;

    fn outward(&self, setup: &Setup) -> Option<Outward> {
        Some(super::outward(setup))
    }
}
