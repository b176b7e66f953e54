//! `shell`.

use std::sync::LazyLock;

use hexis_local::shell::{self, Args, Options};
use hexis_policy::flow::{Destination, Outward};
use hexis_policy::gate::Context;

use super::{ATTENDED, Failure, Output, Scene, Tool};
use crate::config::Config;

/// Asked once, since finding out starts a process.
static UNCONFINABLE: LazyLock<Option<String>> = LazyLock::new(shell::obstacle);

impl Tool for Args {
    const NAME: &str = "shell";
    const DESCRIPTION: &str = "Run a shell command on the gateway, confined to the workspace. \
                               It cannot see other processes or disks. For the user's machines, use node_invoke.";
    const COST: u32 = 3;
    const CONTEXTS: &[Context] = ATTENDED;
    const NEEDS_APPROVAL: bool = true;

    fn obstacle(config: &Config) -> Option<String> {
        let why = UNCONFINABLE.as_ref().filter(|_| !config.settings.shell.unconfined)?;
        Some(format!(
            "a shell cannot be confined here ({why}). To run it all the same: \
             hexis config set shell.unconfined true"
        ))
    }

    fn outward(&self, config: &Config) -> Option<Outward> {
        let has_network = config.settings.shell.network || UNCONFINABLE.is_some();
        Some(if has_network { Outward::Arguments(Destination::Anywhere) } else { Outward::File })
    }

    async fn run(self, scene: &Scene<'_>) -> Result<Output, Failure> {
        let settings = &scene.config.settings;
        let options = Options {
            network: settings.shell.network,
            unconfined: settings.shell.unconfined,
            timeout: settings.tools.timeout_s.duration(),
            limit: scene.limit(),
        };
        let workspace = scene.workspace()?;
        let ran = scene.cancellable(shell::run(&workspace, self, &options)).await??;
        if ran.exit_code == Some(0) { Ok(ran.text.into()) } else { Err(ran.text.into()) }
    }
}
