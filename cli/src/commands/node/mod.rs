//! `hexis node`: first what a desktop's owner types there, then what an operator types.

mod arguments;
mod artifact;
mod call_flags;
mod daemon;
mod fan_out;
mod fleet;
mod history;
mod identity;
mod input;
mod invoke;
mod jobs;
mod labelled;
mod monitors;
mod pairing;
mod policy;
mod run;
mod status;

use std::process::ExitCode;

use hexis_protocol::{Alias, Capability, NodeName, ServerName};
use hexis_voice_contract::args::WakeCommand;

pub use self::daemon::{GATEWAY_VARIABLE, serve_supervised, start, stop};
pub use self::identity::init;
pub use self::run::Run;
pub use self::status::describe_link;
use super::voice;
use crate::Result;
use crate::home::Home;
#[derive(clap::Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// On a node: make this machine's key. An existing one is never replaced
    Init {
        /// What to call it [default: this machine's host name]
        #[arg(long)]
        name: Option<NodeName>,
    },
    /// On a node: let the gateway run a command, under an alias
    Allow(policy::Allow),
    /// On a node: remove an alias
    Disallow { alias: Alias },
    /// On a node: offer a local MCP server, or some of its tools
    AllowMcp(policy::AllowMcp),
    /// On a node: stop offering an MCP server
    DisallowMcp { name: ServerName },
    /// On a node: switch a capability on, such as screen.capture
    Enable { capability: Capability },
    /// On a node: switch a capability off
    Disable { capability: Capability },
    /// On a node: show the exact argv that an alias would run, or why not. Runs nothing
    Check(policy::Check),
    /// On a node: connect to the gateway, pair if need be, and serve
    Run(daemon::Serve),
    /// On a node: list what it has run. Needs no gateway
    History(history::History),
    /// On a node: set up and try the wake phrase
    #[command(subcommand)]
    Wake(WakeCommand),
    /// On a node: talk with the agent through the microphone, with no wake phrase
    Talk,
    /// On a node: end running jobs, and refuse new ones
    Pause,
    /// On a node: serve again after a pause
    Resume,
    /// On a node: stop the daemon and forget the gateway. The key and the policy stay
    Leave,
    /// On a node: leave, and make a new key. The policy stays
    Reset(identity::Reset),
    /// Show this machine's node, and the gateway's nodes and requests
    Status(status::Status),
    /// On the gateway: list and decide pairing requests
    Pairing(pairing::Pairings),
    /// On the gateway: print a single-use join URL that needs no approval
    Invite(fleet::Invitation),
    /// On the gateway: run an alias on a node, or capture its screen
    Invoke(invoke::Invoke),
    /// On the gateway: list a node's monitors
    Monitors(monitors::Monitors),
    /// On the gateway: list, show, wait for and cancel jobs
    Jobs(jobs::Jobs),
    /// On the gateway: give a node another name
    Rename {
        /// Its name, or at least 8 characters of its id
        node: String,
        name: NodeName,
    },
    /// On the gateway: give a node tags, for `hexis run --tag`
    Tag(fleet::Tagging),
    /// On the gateway: take tags from a node
    Untag(fleet::Tagging),
    /// On the gateway: cut a node's key off for good, and cancel its queued jobs
    Revoke(fleet::Revocation),
}

impl Command {
    pub fn run(self, home: &Home) -> Result<ExitCode> {
        match self {
            Self::Invoke(command) => return command.run(home),
            Self::Monitors(command) => return command.run(home),
            Self::Jobs(command) => return command.run(home),
            Self::Wake(command) => return voice::wake(home, &command),
            Self::Talk => return voice::talk(home),
            Self::Init { name } => identity::introduce(&init(home, name)?)?,
            Self::Allow(command) => command.run(home)?,
            Self::Disallow { alias } => policy::disallow(home, &alias)?,
            Self::AllowMcp(command) => command.run(home)?,
            Self::DisallowMcp { name } => policy::disallow_mcp(home, &name)?,
            Self::Enable { capability } => policy::switch(home, &capability, true)?,
            Self::Disable { capability } => policy::switch(home, &capability, false)?,
            Self::Check(command) => command.run(home)?,
            Self::Run(command) => command.run(home)?,
            Self::Pause => daemon::pause(home, true)?,
            Self::Resume => daemon::pause(home, false)?,
            Self::Leave => identity::leave(home)?,
            Self::Reset(command) => command.run(home)?,
            Self::Status(command) => command.run(home)?,
            Self::Pairing(command) => command.run(home)?,
            Self::Invite(command) => command.run(home)?,
            Self::Rename { node, name } => fleet::rename(home, &node, name)?,
            Self::History(command) => command.run(home)?,
            Self::Tag(command) => command.run(home, true)?,
            Self::Untag(command) => command.run(home, false)?,
            Self::Revoke(command) => command.run(home)?,
        }
        Ok(ExitCode::SUCCESS)
    }
}
