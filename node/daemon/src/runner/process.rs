//! The one place where a node starts a job's program.

#![allow(unsafe_code, reason = "the standard library cannot yet start a child in a new session")]

use std::fs::File;
use std::io;
use std::path::PathBuf;
use std::process::Stdio;

use hexis_policy::Permit;
use tokio::process::{Child, Command};

use super::environment::Environment;

/// Starts the permitted argv with no shell, no terminal, and a session of its own. The session
/// is what is ended later, and it keeps the child away from the daemon's terminal.
pub(super) fn spawn(
    permit: &Permit,
    environment: Environment,
    stdin: Option<&File>,
) -> io::Result<Child> {
    let (program, args) = permit.argv().split_first().ok_or(io::ErrorKind::InvalidInput)?;
    let mut command = Command::new(program);
    command
        .args(args)
        .env_clear()
        .envs(environment)
        .current_dir(working_folder(permit))
        .stdin(stdin.map(File::try_clone).transpose()?.map_or_else(Stdio::null, Stdio::from))
        .stdout(Stdio::piped())
        .stderr(Stdio::piped());
    // SAFETY: setsid is a single async-signal-safe system call, and allocates nothing.
    unsafe { command.pre_exec(|| Ok(rustix::process::setsid().map(drop)?)) };
    command.spawn()
}

pub(super) fn working_folder(permit: &Permit) -> PathBuf {
    let home = || std::env::home_dir().filter(|home| home.is_dir()).unwrap_or_else(|| "/".into());
    permit.cwd().map_or_else(home, Into::into)
}
