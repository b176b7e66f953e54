//! `node_invoke`: a node's aliases and its screen.

use hexis_contract::Binding;
use hexis_protocol::{Call, Capability};
use schemars::JsonSchema;
use serde::Deserialize;

use super::node_job::NodeJob;
use super::{Failure, Output, Scene, Tool};

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct NodeInvoke {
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
    const NAME: &str = "node_invoke";
    const DESCRIPTION: &str = "Run an alias on one of the user's machines, or capture its screen.";
    const COST: u32 = 3;
    const NEEDS_APPROVAL: bool = true;
    const ACTIONS: &[&str] = &[Capability::SYSTEM_RUN, Capability::SCREEN_CAPTURE];

    async fn bind(&mut self, scene: &Scene<'_>) -> Result<Option<Binding>, Failure> {
        let command = self.command.take().filter(|command| !command.is_empty());
        let (capability, command) = match (&self.action, command) {
            (Action::Run, None) => {
                return Err("system.run needs a command: an alias from node_list".into());
            }
            (Action::Run, Some(alias)) => (Capability::system_run(), alias),
            (Action::Capture, command) => {
                (Capability::screen_capture(), command.unwrap_or_else(|| Call::CAPTURE.to_owned()))
            }
        };
        let args = self.args.take().unwrap_or_default();
        self.job.bind(scene, &self.node, Call { capability, command, args }).await
    }

    async fn run(self, scene: &Scene<'_>) -> Result<Output, Failure> {
        self.job.run(scene).await
    }
}
