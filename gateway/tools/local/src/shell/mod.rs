//! Runs a command line in the workspace, and nowhere else. [`remote`] runs one on another machine.

#[cfg_attr(target_os = "linux", path = "linux/mod.rs")]
#[cfg_attr(not(target_os = "linux"), path = "unsupported.rs")]
mod confinement;
mod output;
pub mod remote;
mod session;

use std::io;
use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::process::{ExitStatus, Stdio};
use std::time::Duration;

use hexis_files::ScratchFolder;
use process_wrap::tokio::{CommandWrap, ProcessSession};
use schemars::JsonSchema;
use serde::Deserialize;
use tokio::process::Command;
use tokio::time::timeout;

use crate::{Error, Workspace};
use confinement::Confinement;
use output::Stream;
pub(crate) use session::Session;

/// Models write for bash, but not every system has it.
const BASH: &str = "/bin/bash";
const SH: &str = "/bin/sh";
pub const PATH: &str = "/usr/local/bin:/usr/bin:/bin:/usr/local/sbin:/usr/sbin:/sbin";
/// Linux takes no argument of 128 KiB.
const MAX_LINE: usize = 100_000;
/// How long to read on after the end, in case a process outside the session holds a pipe.
const DRAIN: Duration = Duration::from_secs(1);

/// Has a command confine itself as it starts.
type Impose = Box<dyn FnOnce(&mut Command) + Send>;

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Args {
    /// A bash command line. It starts in the workspace, and can write only there and in $TMPDIR.
    pub command: String,
}

#[derive(Debug, Clone)]
pub struct Options {
    /// Allows IPv4 and IPv6 sockets, or gives a container a network.
    pub network: bool,
    /// Runs without confinement on a machine that has none. Elsewhere it changes nothing.
    pub unconfined: bool,
    pub timeout: Duration,
    pub limit: usize,
}

#[derive(Debug)]
pub struct Ran {
    /// 128+N after signal N, and `None` after a timeout.
    pub exit_code: Option<i32>,
    /// Standard output, standard error and the status.
    pub text: String,
}

/// Why this machine cannot confine a shell, if it cannot. Blocks for a few milliseconds.
pub fn obstacle() -> Option<String> {
    Confinement::probe().err()
}

/// No process of the command outlives the call, even when its future is dropped.
pub async fn run(workspace: &Workspace, args: Args, options: &Options) -> Result<Ran, Error> {
    check(&args.command)?;
    let prepare = {
        let (workspace, options) = (workspace.clone(), options.clone());
        move || prepare(&workspace, &args.command, &options)
    };
    let prepared = tokio::task::spawn_blocking(prepare).await;
    let (command, impose, _scratch) = prepared.map_err(|error| Error::Shell(error.into()))??;
    supervise(command, impose, options).await.map_err(Error::Shell)
}

/// One word of a command line, whatever it holds.
pub fn quote(word: &str) -> String {
    format!("'{}'", word.replace('\'', r"'\''"))
}

fn check(line: &str) -> Result<(), Error> {
    let problem = match line {
        _ if line.trim().is_empty() => "is empty".to_owned(),
        _ if line.contains('\0') => "holds a NUL character".to_owned(),
        _ if line.len() > MAX_LINE => {
            format!("is over {MAX_LINE} bytes, so it belongs in a script")
        }
        _ => return Ok(()),
    };
    Err(Error::argument("command", problem))
}

fn prepare(
    workspace: &Workspace,
    line: &str,
    options: &Options,
) -> Result<(Command, Option<Impose>, ScratchFolder), Error> {
    let confinement = match Confinement::probe() {
        Ok(confinement) => Some(confinement),
        Err(_) if options.unconfined => None,
        Err(obstacle) => return Err(Error::Unconfinable(obstacle)),
    };
    let scratch = ScratchFolder::new().map_err(Error::Shell)?;
    let mut command = Command::new(if Path::new(BASH).exists() { BASH } else { SH });
    command
        .args(["-c", "--", line])
        .current_dir(workspace.root())
        .env_clear()
        .envs([("PATH", PATH), ("LANG", "C.UTF-8"), ("TERM", "dumb")])
        .envs([("HOME", workspace.root()), ("TMPDIR", scratch.path())])
        // A pipe, because a descriptor for the real /dev/null would let root change its mode.
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped());
    let impose = confinement.map(|it| it.prepare(workspace, scratch.path(), options.network));
    Ok((command, impose.transpose()?, scratch))
}

async fn supervise(command: Command, impose: Option<Impose>, options: &Options) -> io::Result<Ran> {
    // The session comes first, since a confined process may start none.
    let mut child = CommandWrap::from(command).wrap(ProcessSession).spawn_with(|command| {
        impose.into_iter().for_each(|impose| impose(command));
        command.spawn()
    })?;
    let session = Session::of(child.id());
    let pipes = (child.stdout().take(), child.stderr().take());
    let (mut stdout, mut stderr) = (Stream::new(options.limit), Stream::new(options.limit));
    let status = {
        let reading = async { tokio::join!(stdout.read(pipes.0), stderr.read(pipes.1)) };
        let waiting = async {
            // Waiting closes the command's input.
            let status = timeout(options.timeout, child.wait()).await;
            drop(session);
            status.ok().transpose()
        };
        tokio::pin!(reading, waiting);
        tokio::select! {
            _ = &mut reading => waiting.await?,
            status = &mut waiting => {
                let _ = timeout(DRAIN, reading).await;
                status?
            }
        }
    };
    let exit_code = status.map(exit_code);
    let ending = match exit_code {
        Some(code) => format!("exit code {code}"),
        None => format!("timed out after {:?}, and was ended", options.timeout),
    };
    Ok(Ran { exit_code, text: output::report(stdout, stderr, &ending, options.limit) })
}

fn exit_code(status: ExitStatus) -> i32 {
    status.code().unwrap_or_else(|| 128 + status.signal().unwrap_or_default())
}
