//! `hexis execution`.

use std::path::PathBuf;
use std::process::ExitCode;

use hexis_contract::api::{AddBackend, ListBackends, RemoveBackend, TestBackend, UseBackend};
use hexis_contract::{BackendInfo, BackendPatience, BackendProfile, BackendTest, NewBackend};
use hexis_protocol::BackendName;
use hexis_text as text;
use url::{Host, Url};

use crate::Result;
use crate::client::Client;
use crate::home::Home;
use crate::json::Format;
use crate::table::Table;

#[derive(clap::Subcommand)]
pub enum Command {
    /// List the backends, and show which is in use. It connects to none
    #[command(visible_alias = "list")]
    Status(Format),
    /// Save a folder on a machine that is reached over SSH, without connecting to it
    AddSsh {
        /// Its name or address
        #[arg(long)]
        host: String,
        /// The account there, all of whose rights a command has
        #[arg(long)]
        user: String,
        #[arg(long, value_name = "N", default_value_t = BackendProfile::usual_port())]
        port: u16,
        #[command(flatten)]
        common: Common,
    },
    /// The same, with a new Docker container for each command. No image is pulled
    AddDocker {
        #[arg(long, value_name = "ssh://USER@HOST[:PORT]")]
        docker_host: String,
        /// An image that is on that machine
        #[arg(long)]
        image: String,
        /// The containers' network
        #[arg(long, value_parser = ["none", "bridge"], default_value = "none")]
        network: String,
        #[command(flatten)]
        common: Common,
    },
    /// Connect, and check the shell, the workspace and Python
    Test {
        /// [default: the one in use]
        name: Option<BackendName>,
        /// Seconds to wait for an answer [default: 20]
        #[arg(long, value_name = "S")]
        timeout: Option<u32>,
        #[command(flatten)]
        format: Format,
    },
    /// Run new calls on this backend, or on `local`
    Use { name: BackendName },
    /// Forget a backend that is not in use. Its files stay
    Remove { name: BackendName },
}

#[derive(clap::Args)]
pub struct Common {
    name: BackendName,
    /// The folder on that machine in which commands start
    #[arg(long, value_name = "PATH")]
    workspace: String,
    /// A private key with no passphrase, on the gateway
    #[arg(long, value_name = "PATH")]
    identity_file: PathBuf,
    /// The file with that machine's key, on the gateway
    #[arg(long, value_name = "PATH")]
    known_hosts_file: PathBuf,
    /// Replace the backend of this name
    #[arg(long)]
    replace: bool,
}

impl Command {
    pub fn run(self, home: &Home) -> Result<ExitCode> {
        let setup = home.setup()?;
        match self {
            Self::Status(format) => {
                format.print(&setup.all(ListBackends::default())?, |all| print(all))?;
            }
            Self::AddSsh { host, user, port, common } => {
                common.add(home, &setup, common.profile((user, host, port))?)?;
            }
            Self::AddDocker { docker_host, image, network, common } => {
                let login = login_in(&docker_host)
                    .ok_or("write --docker-host as ssh://USER@HOST or ssh://USER@HOST:PORT")?;
                let (image, network) = (Some(image), network == "bridge");
                common.add(
                    home,
                    &setup,
                    BackendProfile { image, network, ..common.profile(login)? },
                )?;
            }
            Self::Test { name, timeout, format } => {
                let name =
                    name.map_or_else(|| in_use(&setup).map(|it| it.name), |it| Ok(it.to_string()))?;
                let asked = TestBackend(name, BackendPatience { timeout_s: timeout });
                let tested = setup.patient().call(asked)?;
                format.print(&tested, |BackendTest { name, ok, detail, .. }| {
                    say!(
                        "{name} {}: {}",
                        if *ok { "works" } else { "failed" },
                        text::escape(detail)
                    );
                    Ok(())
                })?;
                return Ok(if tested.ok { ExitCode::SUCCESS } else { ExitCode::FAILURE });
            }
            Self::Use { name } => {
                let BackendInfo { about, problem, .. } =
                    setup.call(UseBackend(name.to_string()))?;
                say!("The shell and code now run on {name}: {}.", text::escape(&about));
                if let Some(why) = problem {
                    tell!("warning: {}", text::escape(&why));
                }
            }
            Self::Remove { name } => {
                setup.call(RemoveBackend(name.to_string()))?;
                say!("Removed the backend {name}. Its files are as they were.");
            }
        }
        Ok(ExitCode::SUCCESS)
    }
}

impl Common {
    fn profile(&self, (user, host, port): (String, String, u16)) -> Result<BackendProfile> {
        // A path on a Unix gateway is not absolute to an operator's Windows.
        let absolute = |path: &PathBuf| -> Result<String> {
            let path = if path.has_root() { path.clone() } else { std::path::absolute(path)? };
            Ok(path.display().to_string())
        };
        Ok(BackendProfile {
            host,
            port,
            user,
            workspace: self.workspace.clone(),
            identity_file: absolute(&self.identity_file)?,
            known_hosts_file: absolute(&self.known_hosts_file)?,
            image: None,
            network: false,
        })
    }

    fn add(&self, home: &Home, setup: &Client, profile: BackendProfile) -> Result {
        let new = NewBackend { profile, replace: self.replace };
        let BackendInfo { name, about, in_use, .. } =
            setup.call(AddBackend(self.name.to_string(), new))?;
        say!("Saved {name}: {}.", text::escape(&about));
        tell!("To check it, run: {}", home.command(&format!("execution test {name}")));
        if !in_use {
            tell!("To work there, run: {}", home.command(&format!("execution use {name}")));
        }
        Ok(())
    }
}

pub fn in_use(setup: &Client) -> Result<BackendInfo> {
    let all = setup.all(ListBackends::default())?;
    Ok(all.into_iter().find(|it| it.in_use).ok_or("no backend is in use")?)
}

fn login_in(address: &str) -> Option<(String, String, u16)> {
    let url = Url::parse(address).ok().filter(|url| {
        url.scheme() == "ssh" && url.password().is_none() && matches!(url.path(), "" | "/")
    })?;
    let host = match url.host()? {
        Host::Ipv6(address) => address.to_string(),
        name => name.to_string(),
    };
    let user = Some(url.username().to_owned()).filter(|user| !user.is_empty())?;
    Some((user, host, url.port().unwrap_or(BackendProfile::usual_port())))
}

fn print(all: &[BackendInfo]) -> Result {
    let mut table = Table::headed(["NAME", "STATE", "RUNS IN"]);
    for BackendInfo { name, in_use, about, .. } in all {
        table.row([name, &if *in_use { "in use" } else { "" }, about]);
    }
    table.print()?;
    for BackendInfo { name, problem, .. } in all {
        if let Some(why) = problem {
            say!("{name} cannot run: {}", text::escape(why));
        }
    }
    Ok(())
}
