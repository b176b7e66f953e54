//! `ask_claude`.

use std::path::PathBuf;
use std::time::Duration;

use hexis_policy::flow::{Destination, Outward};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::tool::{Group, Tool};
use crate::words::checked;
use crate::{GrantScope, Output, Setup, ToolContext, ToolError};

const PATIENCE: Duration = Duration::from_mins(5);

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct AskClaude {
    /// All that it needs to know. It sees no file.
    #[serde(alias = "question")]
    prompt: String,
    /// Such as opus or sonnet.
    model: Option<String>,
}

impl Tool for AskClaude {
    type Needs = ();

    const NAME: &str = "ask_claude";
    const DESCRIPTION: &str = "Put a hard question to Claude, on the user's own account.";
    const GROUP: &Group = &super::GROUP;
    const COST: u32 = 5;
    // It is on offer wherever the program is installed, and it spends the user's plan.
    const NEEDS_APPROVAL: bool = true;
    const GRANT: GrantScope = GrantScope::Host;

    fn obstacle(_: &Setup) -> Option<String> {
        program().err().map(|why| why.to_string())
    }

    fn outward(&self, _: &Setup) -> Option<Outward> {
        Some(Outward::Arguments(Destination::Host("api.anthropic.com".to_owned())))
    }

    async fn run(self, (): (), context: &ToolContext<'_>) -> Result<Output, ToolError> {
        let prompt = context.setup.secrets.redact(&self.prompt);
        let (prompt, program) = (checked("a prompt", &prompt, super::MAX_ASKED)?, program()?);
        let model = self.model.as_deref().filter(|it| !it.is_empty());
        let asked = hexis_local::claude::ask(&program, &prompt, model, PATIENCE);
        Ok(context.cancellable(asked).await?.map_err(ToolError::Failed)?.into())
    }
}

/// Its own installer puts it in a folder that a service's PATH lacks.
fn program() -> Result<PathBuf, ToolError> {
    let own = || which::which(std::env::home_dir()?.join(".local/bin/claude")).ok();
    let missing = "the program claude is not installed for the gateway's account";
    which::which("claude").ok().or_else(own).ok_or_else(|| ToolError::NotSetUp(missing.into()))
}
