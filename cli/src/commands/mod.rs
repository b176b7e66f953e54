mod accounts;
mod approvals;
mod audit;
mod auth;
mod backlog;
mod backup;
mod channels;
mod chat;
mod config;
mod contacts;
mod conversations;
mod council;
mod dashboard;
mod demo;
mod desk;
mod docs;
mod doctor;
mod execution;
mod files;
mod gateway;
mod goals;
mod heartbeat;
mod inbox;
mod ingest;
mod init;
mod instance;
mod logs;
mod manual;
mod mcp;
mod memory;
mod mind;
mod node;
mod operator;
mod patches;
mod plugins;
mod removal;
mod restore;
mod schedule;
mod secrets;
mod servers;
mod service;
mod sessions;
mod skills;
mod status;
mod tokens;
mod tools;
mod tunnel;
mod up;
mod voice;
mod worker;

use std::process::ExitCode;

pub use self::logs::NoLog;
pub use self::node::Run;
use crate::Result;
use crate::home::Home;
use crate::json::Format;
#[derive(clap::Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// Start the gateway in the background, and remember these flags
    Up(up::Up),
    /// Stop the gateway, and a node that `up` started
    Down,
    /// Show how the gateway is doing
    Status(status::Args),
    /// List this machine's running Hexis processes
    Ps(Format),
    /// Print the gateway's or the node's log
    Logs(logs::Logs),
    /// Run the gateway and the node under systemd or launchd, or from login on Windows
    #[command(subcommand)]
    Service(service::Command),
    /// Check this machine's gateway and node, and say how to mend what is wrong
    Doctor(doctor::Doctor),
    /// Open the dashboard in a browser, signed in
    Open(dashboard::Open),
    /// The same, with the dashboard in the foreground
    Ui(dashboard::Ui),
    /// Reach the dashboard from a phone, through Tailscale or another HTTPS proxy
    #[command(subcommand)]
    Tunnel(tunnel::Command),
    /// List the browsers that are signed in to the dashboard, and sign them out
    #[command(subcommand)]
    Sessions(sessions::Command),
    /// Give the agent a model, a character and your name
    Init(init::Init),
    /// Talk with the agent
    Chat(chat::Chat),
    /// List, search, show and delete conversations
    Conversations(conversations::Conversations),
    /// Decide the agent's calls, and make standing grants
    Approvals(approvals::Approvals),
    /// See and answer what waits for you
    Inbox(inbox::Inbox),
    /// Talk with the agent on Telegram, Signal and the like, and get notifications there
    #[command(subcommand)]
    Channels(channels::Command),
    /// Give the agent your mail, calendars, contacts and task lists
    #[command(subcommand)]
    Accounts(accounts::Command),
    /// Sign in to a model's provider, or to Google or Microsoft for mail
    Auth(auth::Auth),
    /// Keep passwords and keys that the agent can use by name, and never sees
    #[command(subcommand)]
    Secrets(secrets::Command),
    /// List, import and delete the people that the agent knows of
    #[command(subcommand)]
    Contacts(contacts::Command),
    /// Keep the to-do list that you share with the agent
    #[command(subcommand, visible_alias = "todo")]
    Backlog(backlog::Command),
    /// Read what the agent's council of advisers has weighed
    #[command(subcommand)]
    Council(council::Command),
    /// List, create and change what the agent pursues while you are away
    #[command(subcommand)]
    Goals(goals::Command),
    /// List, create and delete reminders and timed checks
    #[command(subcommand)]
    Schedule(schedule::Command),
    /// Switch the heartbeat on. Each beat asks the model, which may cost money
    Start,
    /// Switch the heartbeat off, and end a beat that is under way. Schedules go on
    Stop,
    /// Show the heartbeat and its log, or beat now
    Heartbeat(heartbeat::Heartbeat),
    /// Beat for as long as this runs, also while the heartbeat is off
    Worker(worker::Worker),
    /// Prove recall, a refusal, the energy budget and a heartbeat, with a scripted model
    Demo(demo::Demo),
    /// List, set up and call the agent's tools
    #[command(subcommand)]
    Tools(tools::Command),
    /// Run the agent's shell and code on another machine, over SSH or in Docker there
    #[command(subcommand)]
    Execution(execution::Command),
    /// List and install skills, and see what the agent learns each week
    Skills(skills::Skills),
    /// List, reload and start Python plugins
    #[command(subcommand)]
    Plugins(plugins::Command),
    /// Review the changes that the agent proposes to its plugins and skills
    #[command(subcommand)]
    Patches(patches::Command),
    /// Serve Hexis's tools to an MCP client, on stdio
    Mcp(mcp::Mcp),
    /// Show and change the agent's settings
    #[command(subcommand)]
    Config(config::Command),
    /// Search what the agent remembers
    Recall(memory::Recall),
    /// List, add, correct and forget memories, or get the model that searches them
    #[command(subcommand)]
    Memory(memory::Command),
    /// Fold old episodes into summaries, and bring them back
    Retention(mind::retention::Retention),
    /// Read who the agent is, and decide on changes to that
    #[command(name = "self")]
    Own(mind::persona::Own),
    /// Write the agent's mind, or its memories, to an HMX file
    Export(mind::export::Export),
    /// Read a mind, or memories, from an HMX file
    Import(mind::import::Import),
    /// Decide on the records that an import has staged
    #[command(subcommand)]
    ImportReview(mind::review::Command),
    /// Ask a model whether it will act as the agent, and see its answers
    Consents(mind::consents::Consents),
    /// Score what is set up and seen to work, with the next step for each
    Maturity(Format),
    /// Give the agent documents: a file, a folder, a URL, a repository or a node's share
    Ingest(ingest::Ingest),
    /// Search, read, list and delete documents
    #[command(subcommand)]
    Docs(docs::Command),
    /// Keep some documents or pages at hand
    #[command(subcommand)]
    Desk(desk::Command),
    /// Set up speech on this machine, transcribe recordings and speak texts
    Voice(hexis_voice_contract::args::Voice),
    /// Run an alias on a node or on many, without asking
    Run(node::Run),
    /// Copy files between this machine and a node's share, or between two nodes
    Cp(files::Copy),
    /// List a node's shares, or a folder in one
    Ls(files::List),
    /// List, export and verify the record of jobs and decisions
    Audit(audit::Audit),
    /// Set this machine up as a node, or work with the gateway's nodes
    #[command(subcommand)]
    Node(node::Command),
    /// Run the gateway in the foreground, or print its join URL
    #[command(subcommand)]
    Gateway(gateway::Command),
    /// Run the gateway in the foreground, with its HTTP API at this address
    Api(gateway::Api),
    /// Operate a gateway on another machine from this one
    Login {
        /// From `hexis operator invite` there, or - to read it from stdin
        url: String,
    },
    /// Stop doing that, and destroy this machine's operator key
    Logout,
    /// Invite, list and revoke operators on other machines
    #[command(subcommand, visible_alias = "operators")]
    Operator(operator::Command),
    /// Manage tokens for the HTTP API
    #[command(subcommand)]
    Tokens(tokens::Command),
    /// Keep several gateways apart, each with its own key, data and ports
    #[command(subcommand)]
    Instance(instance::Command),
    /// Write the gateway's key, settings and database to one file
    Backup(backup::Backup),
    /// Bring a backup back, on any machine and into either database
    Restore(restore::Restore),
    /// Empty the gateway's database. The key and the settings stay
    Reset(removal::Reset),
    /// Remove Hexis's services and programs
    Uninstall(removal::Uninstall),
    /// Print a shell's completions
    Completions { shell: clap_complete::Shell },
    /// Write the man pages
    Man(manual::Man),
}

impl Command {
    /// The instance that it chooses, so that it can mend a damaged choice.
    pub fn instance(&self) -> Option<hexis_protocol::InstanceName> {
        match self {
            Self::Instance(instance::Command::Use { name }) => Some(name.clone()),
            _ => None,
        }
    }

    /// The database by which it names its instance.
    pub fn dsn(&self) -> Option<&str> {
        match self {
            Self::Init(init::Init { database, .. })
            | Self::Chat(chat::Chat { database, .. })
            | Self::Mcp(mcp::Mcp { database, .. }) => database.dsn.as_deref(),
            _ => None,
        }
    }

    /// Whether it writes into the gateway's folder, which needs no running gateway.
    fn changes_the_gateway(&self) -> bool {
        use {config::Command as Config, tools::Command as Tools};
        if let Self::Skills(skills) = self {
            return skills.changes_the_gateway();
        }
        matches!(
            self,
            Self::Start
                | Self::Stop
                | Self::Reset(_)
                | Self::Accounts(accounts::Command::Add(_))
                | Self::Execution(
                    execution::Command::AddSsh { .. } | execution::Command::AddDocker { .. }
                )
                | Self::Secrets(secrets::Command::Set { .. })
                | Self::Channels(channels::Command::Setup(_) | channels::Command::Remove { .. })
                | Self::Config(Config::Set { .. } | Config::Unset { .. })
                | Self::Plugins(plugins::Command::New { .. })
                | Self::Tools(
                    Tools::Enable(_)
                        | Tools::Disable(_)
                        | Tools::SetApiKey { .. }
                        | Tools::SetCost { .. }
                        | Tools::AddMcp(_)
                        | Tools::RemoveMcp { .. }
                )
        )
    }

    pub fn run(self, home: &Home) -> Result<ExitCode> {
        if !matches!(self, Self::Instance(_)) {
            home.require_instance()?;
        }
        if self.changes_the_gateway() {
            home.refuse_if_only_a_node()?;
        }
        match self {
            Self::Doctor(command) => return command.run(home),
            Self::Service(command) => return command.run(home),
            Self::Run(command) => return command.run(home),
            Self::Cp(command) => return command.run(home),
            Self::Ls(command) => command.run(home)?,
            Self::Ingest(command) => return command.run(home),
            Self::Docs(command) => command.run(home)?,
            Self::Desk(command) => command.run(home)?,
            Self::Node(command) => return command.run(home),
            Self::Audit(command) => return command.run(home),
            Self::Chat(command) => return command.run(home),
            Self::Tools(command) => return command.run(home),
            Self::Voice(command) => return voice::voice(home, command),
            Self::Status(args) => return status::status(home, args),
            Self::Heartbeat(command) => return command.run(home),
            Self::Demo(command) => return demo::run(command),
            Self::Inbox(command) => command.run(home)?,
            Self::Channels(command) => command.run(home)?,
            Self::Accounts(command) => return command.run(home),
            Self::Execution(command) => return command.run(home),
            Self::Auth(command) => command.run(home)?,
            Self::Secrets(command) => command.run(home)?,
            Self::Contacts(command) => return command.run(home),
            Self::Backlog(command) => command.run(home)?,
            Self::Goals(command) => command.run(home)?,
            Self::Schedule(command) => command.run(home)?,
            Self::Start => heartbeat::start(home)?,
            Self::Stop => heartbeat::stop(home)?,
            Self::Worker(command) => command.run(home)?,
            Self::Up(command) => command.run(home)?,
            Self::Down => up::down(home)?,
            Self::Ps(format) => status::ps(home, format)?,
            Self::Logs(command) => command.run(home)?,
            Self::Init(command) => command.run(home)?,
            Self::Conversations(command) => command.run(home)?,
            Self::Approvals(command) => command.run(home)?,
            Self::Skills(command) => command.run(home)?,
            Self::Plugins(command) => command.run(home)?,
            Self::Patches(command) => command.run(home)?,
            Self::Council(command) => command.run(home)?,
            Self::Mcp(command) => command.run(home)?,
            Self::Config(command) => command.run(home)?,
            Self::Recall(command) => command.run(home)?,
            Self::Memory(command) => command.run(home)?,
            Self::Retention(command) => command.run(home)?,
            Self::Own(command) => command.run(home)?,
            Self::Export(command) => command.run(home)?,
            Self::Import(command) => command.run(home)?,
            Self::ImportReview(command) => command.run(home)?,
            Self::Consents(command) => command.run(home)?,
            Self::Maturity(format) => mind::maturity::run(home, format)?,
            Self::Gateway(command) => command.run(home)?,
            Self::Api(command) => command.run(home)?,
            Self::Open(command) => command.run(home)?,
            Self::Ui(command) => command.run(home)?,
            Self::Tunnel(command) => command.run(home)?,
            Self::Sessions(command) => command.run(home)?,
            Self::Login { url } => operator::login(home, url)?,
            Self::Logout => operator::logout(home)?,
            Self::Operator(command) => command.run(home)?,
            Self::Tokens(command) => command.run(home)?,
            Self::Instance(command) => command.run(home)?,
            Self::Backup(command) => command.run(home)?,
            Self::Restore(command) => command.run(home)?,
            Self::Reset(command) => command.run(home)?,
            Self::Uninstall(command) => command.run(home)?,
            Self::Completions { shell } => manual::completions(shell)?,
            Self::Man(command) => command.run()?,
        }
        Ok(ExitCode::SUCCESS)
    }
}
