//! Where the shell and code run: confined on the gateway, or on a backend that an operator chose.

mod code;
mod links;
mod profile;
mod shell;

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::LazyLock;
use std::time::Duration;

use hexis_contract::{BackendInfo, BackendProfile, BackendTest, LOCAL_BACKEND};
use hexis_local::shell::remote::Place;
use hexis_local::shell::{self as local, Args, Options, Ran};
use hexis_policy::flow::{Destination, Outward};
use hexis_protocol::BackendName;
use serde::{Deserialize, Serialize};

pub(crate) use self::code::{GROUP, RunCode, RunScript, SafeShell};
use self::links::Links;
pub use self::profile::fault;
pub(crate) use self::shell::Shell;
use crate::files::Workspaces;
use crate::tool::Tool;
use crate::{Output, Setup, ToolContext, ToolError};

/// Asked once, since finding out starts a process.
static UNCONFINABLE: LazyLock<Option<String>> = LazyLock::new(local::obstacle);

const PROBE: &str = "if test -w .; then python3 --version 2>/dev/null; exit 0; fi; \
                     echo 'The workspace cannot be written to.'; exit 1";

#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ShellSettings {
    pub network: bool,
    pub unconfined: bool,
    /// The one in use, unless that is `local`.
    pub backend: Option<BackendName>,
    pub backends: BTreeMap<BackendName, BackendProfile>,
}

#[derive(Clone)]
pub(crate) struct Runner {
    workspaces: Workspaces,
    links: Links,
}

impl ShellSettings {
    pub fn in_use(&self) -> &str {
        self.backend.as_ref().map_or(LOCAL_BACKEND, BackendName::as_str)
    }

    /// `None` for `local`. No other name ever stands for this machine.
    pub fn profile(&self, name: &str) -> Result<Option<&BackendProfile>, String> {
        match self.backends.iter().find(|(known, _)| known.as_str() == name) {
            _ if name == LOCAL_BACKEND => Ok(None),
            Some((_, profile)) => Ok(Some(profile)),
            None => {
                Err(format!("there is no backend {name}. To see them, run: hexis execution status"))
            }
        }
    }

    /// What a grant or a deferred approval for `tool` rests on, so that it follows no change of backend.
    pub fn definition(&self, tool: &str) -> Option<String> {
        let runs = [Shell::NAME, SafeShell::NAME, RunScript::NAME, RunCode::NAME].contains(&tool);
        (runs && self.in_use() != LOCAL_BACKEND)
            .then(|| profile::hash(self.profile(self.in_use()).ok().flatten()))
    }
}

/// `local`, the saved ones, and the one in use even if it is gone.
pub fn backends(setup: &Setup) -> Vec<BackendInfo> {
    let saved = setup.shell.backends.keys().map(BackendName::as_str);
    let gone = Some(setup.shell.in_use()).filter(|name| setup.shell.profile(name).is_err());
    let names = [LOCAL_BACKEND].into_iter().chain(saved.filter(|it| *it != LOCAL_BACKEND));
    names.chain(gone).map(|name| backend(setup, name)).collect()
}

pub fn backend(setup: &Setup, name: &str) -> BackendInfo {
    let profile = setup.shell.profile(name);
    let about = match profile {
        Ok(Some(profile)) => profile.to_string(),
        Ok(None) => format!("{} on the gateway", setup.tools.workspace_path.0.display()),
        Err(_) => "nowhere".to_owned(),
    };
    BackendInfo {
        name: name.to_owned(),
        in_use: name == setup.shell.in_use(),
        about,
        profile: profile.ok().flatten().cloned(),
        problem: problem(setup, name),
    }
}

/// On a connection of its own. `hidden` is Hexis's own state.
pub async fn test(
    setup: &Setup<'_>,
    name: &str,
    hidden: Vec<PathBuf>,
    patience: Duration,
) -> BackendTest {
    let runner = Runner::new(Workspaces::new(hidden));
    let ran = match problem(setup, name) {
        Some(why) => Err(why.into()),
        None => runner.on(setup, name, PROBE.to_owned(), patience, 2_000).await,
    };
    runner.close();
    let (ok, said) = match ran {
        Ok(ran) => (ran.exit_code == Some(0), ran.text),
        Err(why) => (false, why.to_string()),
    };
    let python = said.lines().find_map(|line| line.strip_prefix("Python ")).map(str::to_owned);
    let works = "a shell runs and can write in the workspace";
    let detail = match &python {
        _ if !ok => Vec::from_iter(said.lines().filter(|it| *it != "[stderr]")).join(" "),
        Some(version) => format!("{works}, with Python {version}"),
        None => format!("{works}, but has no python3 for code_execution"),
    };
    BackendTest { name: name.to_owned(), ok, python, detail }
}

fn problem(setup: &Setup, name: &str) -> Option<String> {
    match setup.shell.profile(name) {
        Ok(Some(profile)) => fault(profile, setup),
        Ok(None) => UNCONFINABLE.as_ref().filter(|_| !setup.shell.unconfined).map(|why| {
            format!(
                "a shell cannot be confined here ({why}). To run it all the same: \
                 hexis config set shell.unconfined true"
            )
        }),
        Err(why) => Some(why),
    }
}

fn obstacle(setup: &Setup) -> Option<String> {
    problem(setup, setup.shell.in_use())
}

fn is_confined_here(setup: &Setup) -> bool {
    setup.shell.in_use() == LOCAL_BACKEND && UNCONFINABLE.is_none()
}

fn outward(setup: &Setup) -> Outward {
    let name = setup.shell.in_use();
    match setup.shell.profile(name) {
        Ok(Some(profile)) => {
            Outward::Arguments(Destination::Backend(format!("{name} ({profile})")))
        }
        _ if is_confined_here(setup) && !setup.shell.network => Outward::File,
        _ => Outward::Arguments(Destination::Anywhere),
    }
}

impl Runner {
    pub fn new(workspaces: Workspaces) -> Self {
        Self { workspaces, links: Links::default() }
    }

    pub fn close(&self) {
        self.links.close();
    }

    /// On the backend that was in use when the call was made, which is the one that its approval names.
    async fn run(&self, line: String, context: &ToolContext<'_>) -> Result<Output, ToolError> {
        let setup = &context.setup;
        let patience = setup.tools.timeout_s.duration();
        let ran = self.on(setup, setup.shell.in_use(), line, patience, context.limit());
        let Ran { exit_code, text } = context.cancellable(ran).await??;
        if exit_code == Some(0) { Ok(text.into()) } else { Err(ToolError::Failed(text)) }
    }

    async fn on(
        &self,
        setup: &Setup<'_>,
        name: &str,
        command: String,
        timeout: Duration,
        limit: usize,
    ) -> Result<Ran, ToolError> {
        let ShellSettings { network, unconfined, .. } = *setup.shell;
        let options = Options { network, unconfined, timeout, limit };
        let Some(profile) = setup.shell.profile(name)? else {
            return Ok(local::run(&self.workspaces.open(setup)?, Args { command }, &options).await?);
        };
        let link = self.links.to(&profile::host(profile), timeout).await?;
        let place = Place { name, workspace: &profile.workspace, image: profile.image.as_deref() };
        Ok(link.run(&place, &command, &Options { network: profile.network, ..options }).await?)
    }
}
