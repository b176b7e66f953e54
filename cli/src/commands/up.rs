//! `hexis up` and `hexis down`.

use std::net::{Ipv4Addr, Ipv6Addr};

use hexis_api::model::{Invite, NewInvite, Node, Status};
use hexis_api::{GatewayError, Settings};
use hexis_protocol::{Capabilities, JoinUrl};

use super::gateway::{self, DATABASE_VARIABLE, Flags};
use super::{dashboard, node};
use crate::client::Client;
use crate::home::Home;
use crate::login::Login;
use crate::{Result, service};

#[derive(clap::Args)]
pub struct Up {
    #[command(flatten)]
    flags: Flags,
    /// Also pair this machine as a node, and run its daemon in the background
    #[arg(long)]
    node: bool,
    /// Stop doing that
    #[arg(long, conflicts_with = "node")]
    no_node: bool,
}

impl Up {
    pub fn run(self, home: &Home) -> Result {
        Login::refuse(&home.instance)?;
        let remembered = home.instance.settings()?;
        let mut wanted = Settings::from(self.flags).over(remembered.clone());
        home.instance.check(&wanted)?;
        let verb = match home.instance.gateway().holder()? {
            None => start_gateway(home, &wanted).map(|()| "is up")?,
            Some(_) if wanted == remembered => "is already up",
            Some(running) if running.background => {
                restart_gateway(home, &wanted, &remembered).map(|()| "was restarted")?
            }
            Some(running) => {
                let (folder, holder) = (home.instance.folder().to_owned(), Some(Box::new(running)));
                return Err(GatewayError::AlreadyRunning { folder, holder }.into());
            }
        };
        if self.node || self.no_node {
            wanted.node = Some(self.node);
        }
        if wanted != remembered {
            home.instance.remember(&wanted)?;
        }

        let client = Client::connect(&home.instance)?;
        let status: Status = client.get("/status")?;
        say!("The gateway {verb} (pid {}). Nodes join with:\n  {}", status.pid, status.url);
        gateway::warn_if_closed(&status)?;
        if wanted.node == Some(true) {
            say!(
                "This machine is online as the node {}.",
                start_node(home, &client, &status)?.name
            );
        } else if stop_node(home)? {
            say!("Stopped the node.");
        }
        Ok(())
    }
}

pub fn down(home: &Home) -> Result {
    if dashboard::stop(home)? {
        say!("Stopped the dashboard.");
    }
    let node = stop_node(home)?;
    match (service::stop(&home.instance.gateway(), |running| Some(running.pid))?, node) {
        (true, true) => say!("Stopped the gateway and the node."),
        (true, false) => say!("Stopped the gateway."),
        (false, true) => say!("Stopped the node. No gateway was running."),
        (false, false) => say!("No gateway was running."),
    }
    Ok(())
}

fn start_gateway(home: &Home, settings: &Settings) -> Result {
    let ready =
        |pid| Ok(home.instance.gateway().holder()?.is_some_and(|running| running.pid == pid));
    let flags = [
        format!("--listen={}", settings.listen()),
        format!("--api={}", settings.api()),
        format!("--advertise={}", settings.advertise.as_deref().unwrap_or_default()),
    ];
    let database = settings.database.as_ref().map(|url| (DATABASE_VARIABLE, url));
    let log = home.instance.log_path();
    service::start(
        home,
        &log,
        |hexis| hexis.args(["gateway", "run"]).args(flags).envs(database),
        ready,
    )
}

/// Flags that turn out not to work leave the gateway running as it was.
fn restart_gateway(home: &Home, wanted: &Settings, earlier: &Settings) -> Result {
    service::stop(&home.instance.gateway(), |running| Some(running.pid))?;
    start_gateway(home, wanted).map_err(|error| match start_gateway(home, earlier) {
        Ok(()) => format!("{error}\nThe gateway is running with its earlier settings.").into(),
        Err(_) => error,
    })
}

/// Pairs this machine by an invite, which its operator has every right to make, and runs its daemon.
fn start_node(home: &Home, client: &Client, status: &Status) -> Result<Node> {
    let identity =
        if home.node.is_initialised() { home.node.identity()? } else { node::init(home, None)? };
    let paired = || -> Result<Option<Node>> {
        Ok(client.all::<Node>("/nodes")?.into_iter().find(|node| node.node_id == identity.id()))
    };
    let online = || paired().map(|node| node.filter(|node| node.online));
    if let Some(node) = online()? {
        return Ok(node);
    }
    stop_node(home)?;

    let mut url: JoinUrl = status.url.parse()?;
    if paired()?.is_none() {
        let asked = NewInvite { capabilities: Capabilities::new(), expires_seconds: Some(60.0) };
        url = client.post::<Invite>("/invites", &asked)?.url.parse()?;
    }
    // The advertised name is for other machines, and may not lead here.
    let mut local = status.listen;
    if local.ip().is_unspecified() {
        local.set_ip(if local.is_ipv4() {
            Ipv4Addr::LOCALHOST.into()
        } else {
            Ipv6Addr::LOCALHOST.into()
        });
    }
    url.address = local.into();
    service::start(
        home,
        &home.node.log_path(),
        |hexis| hexis.args(["node", "run"]).env(node::GATEWAY_VARIABLE, url.to_string()),
        |_| Ok(online()?.is_some()),
    )?;
    Ok(paired()?.ok_or("the node was revoked as it started. Run: hexis node reset")?)
}

/// A daemon that somebody runs in the foreground is theirs to stop.
fn stop_node(home: &Home) -> Result<bool> {
    service::stop(&home.node.daemon(), |daemon| daemon.background.then_some(daemon.pid))
}
