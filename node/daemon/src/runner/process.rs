//! The one place where a node starts a job's program. process-wrap, which other children go through,
//! cannot make one adopt its orphans, and its signals reach one process group only.

#![allow(unsafe_code, reason = "the standard library cannot yet start a child in a new session")]

use std::fs::File;
use std::io;
use std::os::fd::OwnedFd;
use std::path::PathBuf;
use std::process::Stdio;

use hexis_policy::Permit;
use tokio::process::{Child, Command};

use super::environment::Environment;

/// Starts the permitted argv with no shell, no terminal, and a session of its own, which keeps the
/// child away from the daemon's terminal.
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
    // SAFETY: `lead` makes only async-signal-safe system calls, and allocates nothing.
    unsafe { command.pre_exec(lead) };
    command.spawn()
}

/// Reads and discards what comes through `pipe` until its last writer has gone, in a process that
/// outlives the daemon. A program that a job left running would die of a closed pipe.
pub(super) fn drain(pipe: OwnedFd) -> io::Result<()> {
    rustix::io::ioctl_fionbio(&pipe, false)?;
    let mut cat = Command::new(which::which("cat").unwrap_or_else(|_| "/bin/cat".into()));
    cat.env_clear().current_dir("/").stdin(pipe).stdout(Stdio::null()).stderr(Stdio::null());
    // SAFETY: as above.
    unsafe { cat.pre_exec(lead) };
    cat.spawn().map(drop)
}

/// Makes this process the head of a session, and the parent of whatever its descendants orphan.
/// Both last through `exec`, and they are how all that it starts is found later.
fn lead() -> io::Result<()> {
    #[cfg(target_os = "linux")]
    let _ = rustix::process::set_child_subreaper(Some(rustix::process::getpid()));
    Ok(rustix::process::setsid().map(drop)?)
}

pub(super) fn working_folder(permit: &Permit) -> PathBuf {
    let home = || std::env::home_dir().filter(|home| home.is_dir()).unwrap_or_else(|| "/".into());
    permit.cwd().map_or_else(home, Into::into)
}
