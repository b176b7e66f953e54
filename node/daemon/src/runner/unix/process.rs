//! A job's program as a child of the daemon. process-wrap, which other children go through, cannot
//! make one adopt its orphans, and its signals reach one process group only.

use std::fs::File;
use std::io;
use std::os::fd::OwnedFd;
use std::os::unix::process::ExitStatusExt;
use std::process::{Command, ExitStatus};

use hexis_protocol::JobId;
use rustix::process::{Pid, WaitOptions, waitpid};
use tokio::net::unix::pipe::Receiver;
use tokio::signal::unix::{SignalKind, signal};

use super::launch::launch;
use super::stdin_pipe::StdinPipe;
use super::tree::{self, Leader};
use crate::runner::environment::JOB_ID;
use crate::runner::supervise::Input;

/// If it is dropped before its end, it is still reaped then.
pub struct Child {
    pub pid: u32,
    is_reaped: bool,
}

/// Starts `command` with no terminal, and a session of its own, which keeps the child away from the
/// daemon's terminal. It comes with its stdout, its stderr, and the way to its stdin.
pub fn start(
    id: JobId,
    command: Command,
    input: Input,
) -> io::Result<(Child, [Receiver; 2], Option<StdinPipe>)> {
    let (pipe, stdin) = match input {
        Input::Streamed => Some(StdinPipe::new(id)?).unzip(),
        Input::File(file) => (None, Some(file.try_clone()?.into())),
        Input::Empty => (None, None),
    };
    let stdin = stdin.map_or_else(|| File::open("/dev/null").map(OwnedFd::from), Ok)?;
    let ((output, stdout), (errors, stderr)) = (io::pipe()?, io::pipe()?);
    let pipes = [Receiver::from_owned_fd(output.into())?, Receiver::from_owned_fd(errors.into())?];
    let pid = launch(command, [stdin, stdout.into(), stderr.into()])?;
    Ok((Child { pid, is_reaped: false }, pipes, pipe))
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

impl Child {
    /// Its exit status, which is 128+N for a signal. Cancel-safe.
    pub async fn wait(&mut self) -> io::Result<u32> {
        let status = reap(self.pid).await;
        self.is_reaped = true;
        let code = status.map(|it| it.code().or(it.signal().map(|signal| 128 + signal)))?;
        Ok(code.and_then(|code| u8::try_from(code).ok()).unwrap_or(u8::MAX).into())
    }

    pub fn leader(&self) -> Option<Leader> {
        Leader::of(self.pid)
    }

    /// Ends every process of the job.
    pub async fn end(&self, job: JobId) {
        tree::end(job, self.pid).await;
    }

    /// Lets what is left of the job outlive it and the daemon, as on Unix it does anyway.
    pub fn let_go(&self) {}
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
