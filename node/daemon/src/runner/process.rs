//! A job's program as a child of the daemon. process-wrap, which other children go through, cannot
//! make one adopt its orphans, and its signals reach one process group only.

use std::fs::File;
use std::io;
use std::os::fd::OwnedFd;
use std::os::unix::process::ExitStatusExt;
use std::path::PathBuf;
use std::process::{Command, ExitStatus};

use hexis_policy::Permit;
use hexis_protocol::JobId;
use rustix::process::{Pid, WaitOptions, waitpid};
use tokio::net::unix::pipe::Receiver;
use tokio::signal::unix::{SignalKind, signal};

use super::environment::{Environment, JOB_ID};
use super::launch::launch;

/// If it is dropped before its end, it is still reaped then.
pub(super) struct Child {
    pub pid: u32,
    is_reaped: bool,
}

/// Starts the permitted argv with no shell, no terminal, and a session of its own, which keeps the
/// child away from the daemon's terminal. It comes with its stdout and its stderr.
pub(super) fn spawn(
    argv: &[String],
    permit: &Permit,
    environment: Environment,
    stdin: Option<OwnedFd>,
) -> io::Result<(Child, [Receiver; 2])> {
    let (program, args) = argv.split_first().ok_or(io::ErrorKind::InvalidInput)?;
    let mut command = Command::new(program);
    command.args(args).env_clear().envs(environment).current_dir(working_folder(permit));
    let stdin = stdin.map_or_else(|| File::open("/dev/null").map(OwnedFd::from), Ok)?;
    let ((output, stdout), (errors, stderr)) = (io::pipe()?, io::pipe()?);
    let pipes = [Receiver::from_owned_fd(output.into())?, Receiver::from_owned_fd(errors.into())?];
    let pid = launch(command, [stdin, stdout.into(), stderr.into()])?;
    Ok((Child { pid, is_reaped: false }, pipes))
}

/// Reads and discards what comes through `pipe` until its last writer has gone, in a process that
/// outlives the daemon. A program that a job left running would die of a closed pipe.
pub(super) fn drain(pipe: OwnedFd) -> io::Result<()> {
    rustix::io::ioctl_fionbio(&pipe, false)?;
    let nowhere = || File::options().write(true).open("/dev/null").map(OwnedFd::from);
    drop(Child { pid: launch(cat(), [pipe, nowhere()?, nowhere()?])?, is_reaped: false });
    Ok(())
}

/// Keeps `pipe` open in a process that outlives the daemon, until that is killed. It waits for input
/// that only it could write.
pub(super) fn hold(pipe: OwnedFd, id: JobId) -> io::Result<Child> {
    let ((silence, speaker), mut cat) = (io::pipe()?, cat());
    cat.env(JOB_ID, id.to_string());
    Ok(Child { pid: launch(cat, [silence.into(), pipe, speaker.into()])?, is_reaped: false })
}

fn cat() -> Command {
    let mut cat = Command::new(which::which("cat").unwrap_or_else(|_| "/bin/cat".into()));
    cat.env_clear().current_dir("/");
    cat
}

pub(super) fn working_folder(permit: &Permit) -> PathBuf {
    let home = || std::env::home_dir().filter(|home| home.is_dir()).unwrap_or_else(|| "/".into());
    permit.cwd().map_or_else(home, Into::into)
}

impl Child {
    /// Cancel-safe.
    pub async fn wait(&mut self) -> io::Result<ExitStatus> {
        let status = reap(self.pid).await;
        self.is_reaped = true;
        status
    }
}

impl Drop for Child {
    fn drop(&mut self) {
        if !self.is_reaped
            && let Ok(runtime) = tokio::runtime::Handle::try_current()
        {
            runtime.spawn(reap(self.pid));
        }
    }
}

async fn reap(pid: u32) -> io::Result<ExitStatus> {
    let pid = Pid::from_raw(pid.cast_signed()).ok_or(io::ErrorKind::InvalidInput)?;
    let mut exits = signal(SignalKind::child())?;
    loop {
        if let Some((_, status)) = waitpid(Some(pid), WaitOptions::NOHANG)? {
            return Ok(ExitStatus::from_raw(status.as_raw()));
        }
        exits.recv().await.ok_or(io::ErrorKind::Interrupted)?;
    }
}
