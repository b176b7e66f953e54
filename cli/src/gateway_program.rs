//! Running `hexis-gateway`, for what takes a database, a model or the agent's own code.

use std::fs::File;
use std::io::{self, BufRead, BufReader};
use std::process::{Child, Command, Stdio};

use hexis_instance::Instance;
use hexis_instance::task::{self, PROGRAM, Task, TaskError, Versioned};
use hexis_protocol::VERSION;
use serde::de::DeserializeOwned;

use crate::Result;

const ELSEWHERE: &str =
    "No gateway runs on Windows. To work with one on another machine, run: hexis login URL";

#[derive(Debug, thiserror::Error)]
#[cfg_attr(
    unix,
    error(
        "this needs the program {PROGRAM}, which is not installed here. Install the package hexis, or put \
     it beside hexis. To work with a gateway on another machine, run: hexis login URL"
    )
)]
#[cfg_attr(windows, error("this needs a gateway. {ELSEWHERE}"))]
pub struct NotInstalled;

/// What to do where no gateway runs: `advice`, if one can be started on this machine.
pub fn or_install(advice: &'static str) -> &'static str {
    match require() {
        Ok(()) => advice,
        Err(NotInstalled) if cfg!(windows) => ELSEWHERE,
        Err(NotInstalled) => {
            "Install the package hexis to have one here. To work with a gateway on another machine, \
             run: hexis login URL"
        }
    }
}

/// A task that is under way. Dropping this closes its stdin, and waits for its end.
pub struct Working(Child);

/// The program, with its task.
pub fn command(instance: &Instance, task: &Task) -> Result<Command> {
    let mut command = Command::new(hexis_files::find_program(PROGRAM).ok_or(NotInstalled)?);
    let task = serde_json::to_string(&Versioned { version: VERSION.to_owned(), task })?;
    command.envs(instance.variables()).env(task::VARIABLE, task);
    Ok(command)
}

pub fn require() -> std::result::Result<(), NotInstalled> {
    hexis_files::find_program(PROGRAM).map(drop).ok_or(NotInstalled)
}

/// Becomes the program, so that the process id, the signals and the exit status are its own.
pub fn hand_over(instance: &Instance, task: &Task) -> Result {
    Err(format!(
        "cannot run {PROGRAM}: {}",
        hexis_system::process::hand_over(&mut command(instance, task)?)
    )
    .into())
}

/// Has a task done, and returns its answer.
pub fn ask<T: DeserializeOwned>(instance: &Instance, task: &Task) -> Result<T> {
    Working::start(instance, task, Stdio::null())?.answer()
}

/// Like [`ask`], for a task that reads a backup.
pub fn ask_about<T: DeserializeOwned>(
    instance: &Instance,
    task: &Task,
    backup: &File,
) -> Result<T> {
    Working::start(instance, task, backup.try_clone()?.into())?.answer()
}

impl Working {
    pub fn start(instance: &Instance, task: &Task, stdin: Stdio) -> Result<Self> {
        let child = command(instance, task)?.stdin(stdin).stdout(Stdio::piped()).spawn();
        Ok(Self(child.map_err(|error| format!("cannot run {PROGRAM}: {error}"))?))
    }

    /// From now on, Ctrl+C and TERM are for the task to heed, and this process waits for its answer.
    pub fn pass_signals_on(&self) -> io::Result<()> {
        crate::signals::pass_on_to(self.0.id())
    }

    pub fn answer<T: DeserializeOwned>(&mut self) -> Result<T> {
        let mut line = String::new();
        self.0.stdout.as_mut().map(|pipe| BufReader::new(pipe).read_line(&mut line)).transpose()?;
        if line.is_empty() {
            return Err(format!("{PROGRAM} ended with {}", self.0.wait()?).into());
        }
        Ok(serde_json::from_str::<std::result::Result<T, TaskError>>(&line)??)
    }
}

impl Drop for Working {
    fn drop(&mut self) {
        let _ = self.0.wait();
    }
}
