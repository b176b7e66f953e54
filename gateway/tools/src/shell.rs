//! `shell`.

use std::sync::LazyLock;

use hexis_local::shell::{self, Args, Options};
use hexis_policy::flow::{Destination, Outward};
use hexis_policy::gate::Context;
use serde::{Deserialize, Serialize};

use crate::files::Workspaces;
use crate::tool::{ATTENDED, Group, Tool};
use crate::{Output, Setup, ToolContext, ToolError};

#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ShellSettings {
    pub network: bool,
    pub unconfined: bool,
}

/// Asked once, since finding out starts a process.
static UNCONFINABLE: LazyLock<Option<String>> = LazyLock::new(shell::obstacle);

impl Tool for Args {
    type Needs = Workspaces;

    const NAME: &str = "shell";
    const DESCRIPTION: &str = "Run a shell command on the gateway, confined to the workspace. \
                               It cannot see other processes or disks. For the user's machines, use node_invoke.";
    const GROUP: &Group = &Group::core("shell");
    const COST: u32 = 3;
    const CONTEXTS: &[Context] = ATTENDED;
    const NEEDS_APPROVAL: bool = true;

    fn obstacle(setup: &Setup) -> Option<String> {
        let why = UNCONFINABLE.as_ref().filter(|_| !setup.shell.unconfined)?;
        Some(format!(
            "a shell cannot be confined here ({why}). To run it all the same: \
             hexis config set shell.unconfined true"
        ))
    }

    fn outward(&self, setup: &Setup) -> Option<Outward> {
        let has_network = setup.shell.network || UNCONFINABLE.is_some();
        Some(if has_network { Outward::Arguments(Destination::Anywhere) } else { Outward::File })
    }

    async fn run(
        self,
        workspaces: Self::Needs,
        context: &ToolContext<'_>,
    ) -> Result<Output, ToolError> {
        let settings = &context.setup;
        let options = Options {
            network: settings.shell.network,
            unconfined: settings.shell.unconfined,
            timeout: settings.tools.timeout_s.duration(),
            limit: context.limit(),
        };
        let workspace = workspaces.open(&context.setup)?;
        let ran = context.cancellable(shell::run(&workspace, self, &options)).await??;
        if ran.exit_code == Some(0) {
            Ok(ran.text.into())
        } else {
            Err(ToolError::Failed(ran.text))
        }
    }
}
