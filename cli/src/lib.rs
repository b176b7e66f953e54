//! The program `hexis`. A command parses, calls and prints.

#[macro_use]
mod terminal;

mod attach;
mod background;
mod bridge;
mod browser;
mod client;
mod commands;
mod database;
mod exit;
mod gateway_program;
mod home;
mod json;
mod login;
mod own_gateway;
mod prompt;
mod saving;
mod service;
mod setup;
#[cfg_attr(unix, path = "signals/unix.rs")]
#[cfg_attr(windows, path = "signals/windows.rs")]
mod signals;
mod stdin;
mod table;
mod upload;
mod values;
mod watch;

use std::io::{self, ErrorKind};
use std::process::ExitCode;

use clap::{Args, CommandFactory, FromArgMatches, Parser};
use hexis_instance::{Instance, InstanceError};
use hexis_protocol::InstanceName;
use hexis_text as text;

use crate::client::ClientError;
use crate::commands::Command;
use crate::home::Home;
use crate::terminal::Interrupted;

/// Each error's text names its cause and the next step, so printing it is all that is left to do.
type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error + Send + Sync>>;

#[cfg(unix)]
const FIRST_STEPS: &str = "\
First steps:
  hexis up --node                    Start a gateway, with this machine as its first node
  hexis node allow uptime -- uptime  Allow a command here
  hexis run NODE uptime              Run it through the gateway
  hexis init                         Give the agent a model
  hexis chat                         Ask it about your machines
  hexis service install              Keep it running
  hexis doctor                       Find what is wrong

All state is under $HEXIS_HOME (default ~/.hexis).";
#[cfg(windows)]
const FIRST_STEPS: &str = "\
First steps, with a gateway on another machine:
  hexis node init                        Make this machine a node
  hexis node allow hostname -- hostname  Allow a command here
  hexis service install --gateway URL    Join, and start at each login
  hexis login URL                        Work with the gateway from here
  hexis doctor                           Find what is wrong

All state is under %HEXIS_HOME% (default %USERPROFILE%\\.hexis).";

/// Lets a personal AI agent use its owner's machines safely.
#[derive(Parser)]
#[command(
    name = "hexis",
    version,
    after_help = FIRST_STEPS
)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    /// The instance to work in [default: the one of `hexis instance use`]
    #[arg(short, long, global = true, value_name = "NAME", env = Instance::NAME_VARIABLE, hide_env_values = true, display_order = 900)]
    instance: Option<InstanceName>,
}

pub fn main() -> ExitCode {
    hexis_system::stream::prepare();
    hexis_system::process::finish(run())
}

fn run() -> ExitCode {
    let cli = match plain_run().map_or_else(Cli::try_parse, Ok) {
        Ok(cli) => cli,
        Err(error) if error.use_stderr() && passes_status_on() => {
            let _ = error.print();
            return ExitCode::from(exit::HEXIS_FAILED);
        }
        Err(error) => error.exit(),
    };
    let named = cli.instance.clone().or_else(|| cli.command.instance());
    let home = Home::locate(named).and_then(|home| match cli.command.dsn() {
        Some(dsn) => database::owner(home, cli.instance.is_some(), dsn),
        None => Ok(home),
    });
    let ended = home.and_then(|home| cli.command.run(&home));
    bridge::close();
    ended.unwrap_or_else(|error| {
        if error.downcast_ref::<io::Error>().is_none_or(|e| e.kind() != ErrorKind::BrokenPipe) {
            let said = text::escape_lines(&error.to_string());
            tell!("error: {said}");
            if let Some(name) = cli.instance.filter(|_| is_about_the_instance(&*error)) {
                tell!("For this instance, add: -i {name}");
            }
        }
        if error.is::<Interrupted>() {
            return Interrupted::STATUS.into();
        }
        if passes_status_on() { exit::HEXIS_FAILED.into() } else { ExitCode::FAILURE }
    })
}

/// `hexis run …` with nothing wrong and no instance named. Making the parser of every other command
/// would take a tenth of a short job's time.
fn plain_run() -> Option<Cli> {
    let words: Vec<_> = std::env::args_os().skip(1).collect();
    if words.first()? != "run" || std::env::var_os(Instance::NAME_VARIABLE).is_some() {
        return None;
    }
    let matches =
        commands::Run::augment_args(clap::Command::new("run")).try_get_matches_from(words).ok()?;
    Some(Cli {
        command: Command::Run(commands::Run::from_arg_matches(&matches).ok()?),
        instance: None,
    })
}

/// Whether the error's advice is a command that must name the same instance.
fn is_about_the_instance(error: &(dyn std::error::Error + 'static)) -> bool {
    use ClientError::{NoToken, NotRunning, Unreadable};
    matches!(error.downcast_ref(), Some(NotRunning | NoToken | Unreadable(_)))
        || matches!(error.downcast_ref(), Some(InstanceError::AlreadyRunning { .. }))
        || error.is::<commands::NoLog>()
}

/// Whether the command exits with a remote program's status, so that 1 and 2 are not its own to use.
fn passes_status_on() -> bool {
    let matches = Cli::command().ignore_errors(true).try_get_matches().ok();
    let levels =
        std::iter::successors(matches.as_ref().and_then(|top| top.subcommand()), |(_, level)| {
            level.subcommand()
        });
    let path: Vec<&str> = levels.map(|(name, _)| name).collect();
    matches!(path[..], ["run"] | ["node", "invoke"] | ["node", "jobs", "wait"])
}

/// For the few commands that do asynchronous work themselves.
fn block_on<T>(work: impl Future<Output = Result<T>>) -> Result<T> {
    // A worker drives the sockets of what runs on blocking threads.
    let runtime =
        tokio::runtime::Builder::new_multi_thread().worker_threads(1).enable_all().build()?;
    let done = runtime.block_on(work);
    runtime.shutdown_background();
    done
}
