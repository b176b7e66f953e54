//! A command parses, calls and prints.

mod status;

use hexis_voice_contract::args::{Voice, VoiceCommand, WakeCommand};

use crate::Result;
use crate::home::Home;

#[derive(clap::Subcommand)]
pub enum Command {
    /// As `hexis voice`
    Voice(Voice),
    /// As `hexis node wake` and `hexis node talk`
    #[command(subcommand)]
    Node(NodeCommand),
    /// Listen and speak for the daemon, until stdin closes
    Serve {
        /// `voice.turn` is enabled. Without this the microphone never opens
        #[arg(long)]
        turns: bool,
    },
}

#[derive(clap::Subcommand)]
pub enum NodeCommand {
    #[command(subcommand)]
    Wake(WakeCommand),
    Talk,
}

impl Command {
    pub fn run(self, home: &Home) -> Result {
        match self {
            Self::Voice(voice) => match voice.command() {
                VoiceCommand::Status(format) => status::show(home, format),
                _ => Err("this build lacks that command".into()),
            },
            _ => Err("this build lacks that command".into()),
        }
    }
}
