//! Runs a command line on another machine, through the system's `ssh`.

mod link;
mod script;

use std::io;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use tokio::io::AsyncWriteExt;
use tokio::time::timeout;

pub use self::link::Link;
use super::output::{self, Stream};
use super::{Options, Ran};
use crate::Error;

/// How long a host has to confirm that it ended a command.
const GRACE: Duration = Duration::from_secs(5);

/// All that `ssh` is told.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Host {
    pub name: String,
    pub port: u16,
    pub user: String,
    pub identity: PathBuf,
    pub known_hosts: PathBuf,
}

/// Where on the host a command runs.
pub struct Place<'a> {
    /// What the result calls it.
    pub name: &'a str,
    pub workspace: &'a str,
    /// With one, each command has a container of its own.
    pub image: Option<&'a str>,
}

impl Link {
    /// The host ends the command's processes once its input closes, so also when this is dropped.
    pub async fn run(
        self: &Arc<Self>,
        place: &Place<'_>,
        line: &str,
        options: &Options,
    ) -> Result<Ran, Error> {
        super::check(line)?;
        let mark = format!("hexis-{:032x}", rand::random::<u128>());
        let script = script::of(place, line, options, &mark);
        let mut shell = self.shell()?;
        let (input, pipes) = (shell.stdin.take(), (shell.stdout.take(), shell.stderr.take()));
        let (mut stdout, mut stderr) = (Stream::new(options.limit), Stream::new(options.limit));
        let is_late = {
            let end = Some(mark.as_str());
            let reading = async {
                tokio::join!(stdout.read_until(pipes.0, end), stderr.read_until(pipes.1, end))
            };
            let holding = timeout(options.timeout, async {
                let mut input = input.ok_or(io::ErrorKind::BrokenPipe)?;
                input.write_all(script.as_bytes()).await?;
                std::future::pending::<io::Result<()>>().await
            });
            tokio::pin!(reading);
            tokio::select! {
                _ = &mut reading => false,
                held = holding => {
                    let _ = timeout(GRACE, reading).await;
                    held.is_err()
                }
            }
        };
        let link = Arc::clone(self);
        tokio::task::spawn_blocking(move || link.prepare_shell());
        stdout.take_line(&mark);
        let code = stderr.take_line(&mark).and_then(|code| code.parse().ok());
        let late = format!("timed out after {:?}", options.timeout);
        let (exit_code, ending) = match (code, is_late) {
            (Some(script::KILLED), true) => (None, format!("{late}, and was ended")),
            (Some(code), _) => (Some(code), format!("exit code {code}")),
            (None, true) => (None, format!("{late}, and the host did not confirm its end")),
            (None, false) => {
                (None, "the connection ended first, so it may have run in part".into())
            }
        };
        let ending = format!("on {}: {ending}", place.name);
        Ok(Ran { exit_code, text: output::report(stdout, stderr, &ending, options.limit) })
    }
}
