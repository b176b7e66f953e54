//! A job's program, in a job object from before its first instruction. process-wrap, which other
//! children go through, cannot let one's processes go.

use std::io;
use std::process::{Command, Stdio};
use std::time::Duration;

use hexis_protocol::JobId;
use hexis_system::job::JobObject;
use tokio::time::{Instant, sleep};

use super::Leader;
use super::output::Reader;
use super::stdin_pipe::StdinPipe;
use crate::runner::supervise::Input;

/// The longest wait for processes that were killed.
const GRACE: Duration = Duration::from_secs(2);
const POLL: Duration = Duration::from_millis(10);

pub struct Child {
    first: tokio::process::Child,
    tree: JobObject,
}

/// It comes with its stdout, its stderr, and the way to its stdin. The standard library quotes each
/// argument so that the usual parsers read it back as it was.
pub fn start(
    _: JobId,
    command: Command,
    input: Input,
) -> io::Result<(Child, [Reader; 2], Option<StdinPipe>)> {
    let mut command = tokio::process::Command::from(command);
    command.stdout(Stdio::piped()).stderr(Stdio::piped()).stdin(match input {
        Input::Empty => Stdio::null(),
        Input::File(file) => file.try_clone()?.into(),
        Input::Streamed => Stdio::piped(),
    });
    let (tree, mut first) = JobObject::spawn(&mut command)?;
    let stdin = first.stdin.take().map(|pipe| StdinPipe::new(pipe, &tree)).transpose()?;
    let (stdout, stderr) =
        first.stdout.take().zip(first.stderr.take()).ok_or(io::ErrorKind::BrokenPipe)?;
    tree.resume()?;
    Ok((Child { first, tree }, [Box::new(stdout), Box::new(stderr)], stdin))
}

impl Child {
    /// Its exit status. Cancel-safe.
    pub async fn wait(&mut self) -> io::Result<u32> {
        Ok(self.first.wait().await?.code().map_or(u32::MAX, i32::cast_unsigned))
    }

    pub fn leader(&self) -> Option<Leader> {
        None
    }

    /// Ends every process of the job. Windows has no polite way that every program heeds.
    pub async fn end(&self, _: JobId) {
        if let Err(error) = self.tree.kill() {
            tracing::warn!("Cannot end a job's processes: {error}");
        }
        let began = Instant::now();
        while self.tree.is_empty().is_ok_and(|empty| !empty) && began.elapsed() < GRACE {
            sleep(POLL).await;
        }
    }

    /// Lets what is left of the job outlive it and the daemon.
    pub fn let_go(&self) {
        if let Err(error) = self.tree.let_go() {
            tracing::warn!("What a job left running ends with it: {error}");
        }
    }
}
