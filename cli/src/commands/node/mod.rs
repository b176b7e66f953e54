//! `hexis node`: first what a desktop's owner types there, then what an operator types.

mod activity;
mod apply;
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
mod job_stdin;
mod jobs;
mod labelled;
mod list;
mod monitors;
mod pairing;
mod policy;
mod preset;
mod run;
mod share;
mod status;

use std::process::ExitCode;

use hexis_daemon::Pause;
use hexis_protocol::{Alias, Capability, NodeName, ServerName, ShareName};
use hexis_voice_contract::args::WakeCommand;

pub use self::daemon::{GATEWAY_VARIABLE, serve_supervised, start, stop};
pub use self::identity::init;
pub use self::invoke::JobOptions;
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
    /// On a node: list and allow ready-made rules, such as those for system health
    Preset(preset::Presets),
    /// On a node: make the policy match a file, and say whether that changed it
    Apply(apply::Apply),
    /// On a node: offer a local MCP server, or some of its tools
    AllowMcp(policy::AllowMcp),
    /// On a node: stop offering an MCP server
    DisallowMcp { name: ServerName },
    /// On a node: let the gateway read a folder, or write to it too
    Share(share::Share),
    /// On a node: stop sharing a folder
    Unshare { name: ShareName },
    /// On a node: switch a capability on, such as screen.capture
    Enable(policy::Enable),
    /// On a node: switch a capability off
    Disable { capability: Capability },
    /// On a node: show the exact argv that an alias would run, or why not. Runs nothing
    Check(policy::Check),
    /// On a node: connect to the gateway, pair if need be, and serve
    Run(daemon::Serve),
    /// On a node: stop the daemon, and end its jobs
    Stop,
    /// On a node: give it another address of its gateway, also while it runs
    SetGateway {
        /// From `hexis gateway url`, or HOST[:PORT]. Several for gateways that share a key
        #[arg(required = true, value_name = "URL", value_delimiter = ',')]
        urls: Vec<String>,
    },
    /// On a node: show what runs now and who asked, and what happened last
    Activity(activity::Activity),
    /// On a node: list, approve and deny the jobs that wait for you
    Confirm(activity::Confirm),
    /// On a node: end a job that is under way here
    Cancel(activity::Cancel),
    /// On a node: list what it has run and refused. Needs no gateway
    History(history::History),
    /// On a node: set up and try the wake phrase
    #[command(subcommand)]
    Wake(WakeCommand),
    /// On a node: talk with the agent through the microphone, with no wake phrase
    Talk,
    /// On a node: end running jobs, and refuse new ones
    Pause {
        /// Resume after this time, such as 1h [default: never]
        #[arg(long = "for", value_name = "TIME", value_parser = crate::values::from_now)]
        until: Option<jiff::Timestamp>,
    },
    /// On a node: serve again after a pause
    Resume,
    /// On a node: stop the daemon and forget the gateway. The key and the policy stay
    Leave,
    /// On a node: leave, and make a new key. The policy stays
    Reset(identity::Reset),
    /// Show this machine's node, and the gateway's nodes and requests
    Status(status::Status),
    /// On the gateway: list the nodes, one on each line
    List(list::List),
    /// On the gateway: list and decide pairing requests
    Pairing(pairing::Pairings),
    /// On the gateway: print a single-use join URL that needs no approval
    Invite(fleet::Invitation),
    /// On the gateway: run an alias on a node, or use its screen, clipboard or speech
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
            Self::Preset(command) => command.run(home)?,
            Self::Apply(command) => command.run(home)?,
            Self::Share(command) => command.run(home)?,
            Self::Unshare { name } => share::unshare(home, &name)?,
            Self::Enable(command) => command.run(home)?,
            Self::Disable { capability } => policy::disable(home, &capability)?,
            Self::Stop => daemon::stop_by_hand(home)?,
            Self::SetGateway { urls } => daemon::set_gateway(home, &urls)?,
            Self::Activity(command) => command.run(home)?,
            Self::Confirm(command) => command.run(home)?,
            Self::Cancel(command) => command.run(home)?,
            Self::List(command) => command.run(home)?,
            Self::Check(command) => command.run(home)?,
            Self::Run(command) => command.run(home)?,
            Self::Pause { until } => daemon::pause(home, Some(Pause { until }))?,
            Self::Resume => daemon::pause(home, None)?,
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
