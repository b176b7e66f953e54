//! `hexis-voice` listens and speaks for a node, so that `hexis` links no audio or speech library.
//!
//! `hexis` runs it for `voice`, `node wake` and `node talk`, and the daemon runs its `serve`.

#[macro_use]
mod terminal;

mod chime;
mod commands;
mod control;
mod device;
mod dialogue;
mod home;
mod microphone;
mod prose;
mod serve;
mod speaker;
mod utterance;

use std::io::{self, ErrorKind};
use std::process::ExitCode;

use clap::Parser;
use hexis_text as text;

use crate::commands::Command;
use crate::home::Home;

/// Each error's text names its cause and the next step, so printing it is all that is left to do.
type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error + Send + Sync>>;

/// Listens and speaks for a Hexis node. `hexis` runs it.
#[derive(Parser)]
#[command(name = hexis_voice_contract::PROGRAM, version)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    /// `hexis` passes its words on as they are. Speech belongs to the node, and to no instance.
    #[arg(short, long, global = true, hide = true)]
    instance: Option<String>,
}

fn main() -> ExitCode {
    let command = Cli::parse().command;
    let Err(error) = Home::locate().and_then(|home| command.run(&home)) else {
        return ExitCode::SUCCESS;
    };
    if error.downcast_ref::<io::Error>().is_none_or(|e| e.kind() != ErrorKind::BrokenPipe) {
        tell!("error: {}", text::escape(&error.to_string().replace('\n', ". ")));
    }
    ExitCode::FAILURE
}
