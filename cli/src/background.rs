//! The two long-running processes, the gateway and the node: serving, starting and stopping.

use std::io::{self, Read, Write};
use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::Mutex;
use std::time::{Duration, Instant};

use hexis_files::{LockPath, LockState};
use rustix::process::{Pid, Signal, kill_process};
use serde::Serialize;
use serde::de::DeserializeOwned;
use tokio::runtime::Builder;
use tokio::signal::unix::{SignalKind, signal};
use tracing::Level;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::fmt::format::Writer;
use tracing_subscriber::fmt::writer::{BoxMakeWriter, MakeWriterExt};
use tracing_subscriber::prelude::*;

use crate::Result;
use crate::home::Home;
use crate::log_file::LogFile;

pub const START_PATIENCE: Duration = Duration::from_secs(60);
/// Above the longest that ending jobs and saying goodbye can take.
const STOP_PATIENCE: Duration = Duration::from_secs(15);
const POLL: Duration = Duration::from_millis(10);

#[derive(clap::Args)]
pub struct Mode {
    /// Started by `hexis up`: stderr is the log, and stdout takes an error back to it.
    #[arg(long, hide = true)]
    pub background: bool,
}

type Shutdown = std::pin::Pin<Box<dyn Future<Output = ()>>>;

impl Mode {
    pub const FOREGROUND: Self = Self { background: false };

    /// Runs `work` with logging set up, and with a future that ends at Ctrl+C or TERM.
    pub fn serve(
        &self,
        log: &Path,
        mut runtime: Builder,
        work: impl AsyncFnOnce(Shutdown) -> Result,
    ) -> Result {
        if self.background {
            rustix::process::setsid()?;
        }
        let writer = match LogFile::open(log).map(Mutex::new) {
            Ok(file) if self.background => BoxMakeWriter::new(file),
            Ok(file) => BoxMakeWriter::new(io::stderr.and(file)),
            Err(_) => BoxMakeWriter::new(io::stderr),
        };
        let clock: fn(&mut Writer<'_>) -> std::fmt::Result =
            |line| write!(line, "{}", jiff::ZonedDateTime::now().strftime("%F %T"));
        let lines = tracing_subscriber::fmt::layer().with_target(false).with_timer(clock);
        let lines = lines.with_writer(writer).log_internal_errors(false);
        tracing_subscriber::registry()
            .with(lines)
            .with(Targets::new().with_target("hexis", Level::INFO))
            .init();

        let runtime = runtime.enable_all().build()?;
        let served = runtime.block_on(async { work(shutdown()?).await });
        // A name lookup that hangs must not hold up the exit.
        runtime.shutdown_background();
        if let (Err(error), true) = (&served, self.background) {
            let _ = write!(io::stdout(), "{error}");
        }
        served
    }
}

/// From now on, Ctrl+C and TERM end this future, and no longer the process.
pub fn shutdown() -> Result<Shutdown> {
    let (mut interrupt, mut terminate) =
        (signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?);
    let mut hangup = hangup()?;
    Ok(Box::pin(async move {
        tokio::select! {
            _ = interrupt.recv() => {}
            _ = terminate.recv() => {}
            Some(_) = async { hangup.as_mut()?.recv().await } => {}
        }
    }))
}

/// A closed terminal stops a process in good order too. Under `nohup`, which takes the terminal
/// from its output, the signal is left ignored.
fn hangup() -> io::Result<Option<tokio::signal::unix::Signal>> {
    io::IsTerminal::is_terminal(&io::stderr()).then(|| signal(SignalKind::hangup())).transpose()
}

/// Runs `hexis ARGS` in the background, and returns once `ready` says so for its process id.
pub fn start(
    home: &Home,
    log: &Path,
    configure: impl FnOnce(&mut Command) -> &mut Command,
    ready: impl Fn(u32) -> Result<bool>,
) -> Result {
    let mut command = Command::new(std::env::current_exe()?);
    configure(&mut command).arg("--background").envs(home.variables()).current_dir("/");
    let mut child = command
        .stdin(Stdio::null())
        .stdout(Stdio::piped())
        .stderr(LogFile::open(log)?.file)
        .spawn()?;
    let began = Instant::now();
    while !ready(child.id())? {
        if let Some(status) = child.try_wait()? {
            let mut said = String::new();
            child.stdout.take().map(|mut pipe| pipe.read_to_string(&mut said)).transpose()?;
            let unexplained = || format!("it ended with {status}. See: hexis logs");
            return Err(Some(said)
                .filter(|said| !said.is_empty())
                .unwrap_or_else(unexplained)
                .into());
        }
        if began.elapsed() > START_PATIENCE {
            return Err(format!(
                "it runs as pid {}, but is not ready. See: hexis logs",
                child.id()
            )
            .into());
        }
        std::thread::sleep(POLL);
    }
    Ok(())
}

/// Stops the holder of `lock` if `pid_of` names it, and says whether it did.
pub fn stop<T: Serialize + DeserializeOwned>(
    lock: &LockPath<T>,
    pid_of: impl Fn(&T) -> Option<u32>,
) -> Result<bool> {
    let began = Instant::now();
    let mut signalled = None;
    loop {
        let overdue = began.elapsed() > STOP_PATIENCE;
        match lock.state()? {
            LockState::Free => return Ok(signalled.is_some()),
            LockState::Starting if overdue => {
                return Err("it does not stop. See: hexis logs".into());
            }
            LockState::Starting => {}
            LockState::Held(holder) => {
                let pid = pid_of(&holder).and_then(|pid| Pid::from_raw(pid.try_into().ok()?));
                // Another id is a successor, which whatever restarted it is responsible for.
                let Some(pid) = pid.filter(|pid| signalled.is_none_or(|earlier| earlier == *pid))
                else {
                    return Ok(signalled.is_some());
                };
                if signalled.replace(pid).is_none() || overdue {
                    let sent = kill_process(pid, if overdue { Signal::KILL } else { Signal::TERM });
                    sent.map_err(|error| format!("cannot stop pid {pid}: {error}"))?;
                }
            }
        }
        std::thread::sleep(POLL);
    }
}
