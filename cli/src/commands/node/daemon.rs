//! `node run`, `node stop`, `node pause`, `node resume` and `node set-gateway`.

use std::io::Write;

use hexis_daemon::{Daemon, Gateway, NodeError, Options, Pause};
use hexis_link::discover;
use hexis_protocol::message::Pending;
use hexis_protocol::{Address, Fingerprint, JoinUrl};
use tokio::runtime::Builder;

use crate::Result;
use crate::background::{self, Mode};
use crate::home::Home;
use crate::table::{list, relative};
use crate::terminal::Person;

/// Keeps an invite off the command line, where other users can read it.
pub const GATEWAY_VARIABLE: &str = "HEXIS_GATEWAY";

#[derive(clap::Args)]
pub struct Serve {
    /// The URL from `hexis gateway url` or `hexis node invite`. It is remembered. Repeat it for
    /// gateways that share a key
    #[arg(long, value_name = "URL", env = GATEWAY_VARIABLE, hide_env_values = true, value_delimiter = ',')]
    gateway: Vec<String>,
    /// Exit when the connection ends, and do not dial again
    #[arg(long)]
    once: bool,
    #[command(flatten)]
    mode: Mode,
}

impl Serve {
    pub fn run(self, home: &Home) -> Result {
        home.node.require()?;
        // Parsed here, since clap would repeat an invite's secret in its error.
        let urls =
            self.gateway.iter().map(|url| Ok(url.parse()?)).collect::<Result<Vec<JoinUrl>>>()?;
        let gateway = home.node.target(&urls, ask_to_trust);
        let invite = urls.into_iter().find_map(|url| url.invite);
        let show_code = if self.mode.background { log_code } else { print_code };
        let (once, background) = (self.once, self.mode.background);
        serve(
            home,
            background,
            gateway.map(|gateway| Options { gateway, invite, once, background, show_code }),
        )
    }
}

/// Runs the daemon under a service manager, which starts it again after any failure.
pub fn serve_supervised(home: &Home) -> Result {
    let gateway = home.node.target(&[], ask_to_trust);
    let options = |gateway| Options {
        gateway,
        invite: None,
        once: false,
        background: false,
        show_code: log_code,
    };
    serve(home, false, gateway.map(options))
}

fn serve(home: &Home, background: bool, options: Result<Options>) -> Result {
    hexis_runtime::share_one_heap();
    hexis_runtime::serve(
        &home.node.log_path(),
        background,
        Builder::new_current_thread(),
        async |shutdown| Ok(hexis_daemon::run(&home.node, options?, shutdown).await?),
    )
}

/// Starts the daemon in the background for `urls`, and waits until `ready`.
pub fn start(home: &Home, urls: &str, ready: impl Fn() -> Result<bool>) -> Result {
    let mut command = background::hexis(home, &["node", "run"])?;
    command.env(GATEWAY_VARIABLE, urls);
    background::start(command, &home.node.log_path(), |_| ready())
}

/// A daemon that somebody runs in the foreground is theirs to stop.
pub fn stop(home: &Home) -> Result<bool> {
    background::stop(&home.node.daemon(), |daemon| daemon.background.then_some(daemon.pid))
}

/// Stops the daemon, whoever started it, and says whether one ran.
pub fn stop_any(home: &Home) -> Result<bool> {
    background::stop(&home.node.daemon(), |daemon| Some(daemon.pid))
}

pub fn stop_by_hand(home: &Home) -> Result {
    home.node.require()?;
    match stop_any(home)? {
        true => say!("Stopped the node's daemon, and ended its jobs."),
        false => say!("The node's daemon was not running."),
    }
    if crate::service::Service::node(home).is_installed() {
        tell!("Its service starts it again at the next login, or with: hexis service start node");
    }
    Ok(())
}

pub fn pause(home: &Home, pause: Option<Pause>) -> Result {
    home.node.set_pause(pause)?;
    match pause {
        Some(pause) => say!("Paused. Running jobs are ended, and {}", describe_pause(pause)),
        None => say!("Resumed."),
    }
    Ok(())
}

pub fn describe_pause(Pause { until }: Pause) -> String {
    match until {
        Some(until) => {
            format!("nothing runs until the pause ends {}, or: hexis node resume", relative(until))
        }
        None => "nothing runs until: hexis node resume".to_owned(),
    }
}

/// The addresses that the node had stay unless a new one answers, so that a slip strands no node.
pub fn set_gateway(home: &Home, urls: &[String]) -> Result {
    home.node.require()?;
    let urls = urls.iter().map(|url| Ok(url.parse()?)).collect::<Result<Vec<JoinUrl>>>()?;
    if urls.iter().any(|url| url.invite.is_some()) {
        return Err("an invite pairs a new node. Use it with: hexis node run --gateway URL".into());
    }
    let mut gateway: Gateway = home.node.target(&urls, ask_to_trust)?;
    let (expected, mut answers) = (gateway.fingerprint, false);
    for JoinUrl { address, .. } in &urls {
        match crate::block_on(async { Ok(discover(address).await) })? {
            Ok((found, _)) if found == expected => answers = true,
            Ok((found, _)) => {
                return Err(NodeError::WrongFingerprint {
                    address: address.clone(),
                    expected,
                    found,
                }
                .into());
            }
            Err(_) => tell!("warning: no gateway answers at {address} now."),
        }
    }
    if answers {
        gateway.addresses.retain(|address| urls.iter().any(|url| url.address == *address));
    }
    home.node.remember(&gateway)?;
    let addresses = list(&gateway.addresses);
    match (Daemon::of(&home.node).set_gateway(gateway, answers)?, answers) {
        (true, true) => say!("The node is moving to {addresses}. Its jobs go on."),
        (true, false) => say!("The node keeps its link. When that ends, it tries: {addresses}"),
        (false, _) => say!("When the node starts, it dials: {addresses}"),
    }
    Ok(())
}

/// An address alone pins no key, so a person must vouch for the one that answers.
fn ask_to_trust(address: &Address) -> Result<Fingerprint> {
    let person = Person::present(
        "An address alone has no fingerprint to check. Use the whole URL from `hexis gateway url`.",
    )?;
    let (fingerprint, _) = crate::block_on(async { Ok(discover(address).await?) })?;
    tell!("The gateway at {address} has the fingerprint\n  {fingerprint}");
    person.confirm("Does `hexis gateway url` on the gateway end in exactly that?")?;
    Ok(fingerprint)
}

fn print_code(Pending { code, capabilities }: &Pending) {
    let _ = writeln!(
        std::io::stdout(),
        "Waiting for approval of {}, with the code {code}. On the gateway, run:\n  \
         hexis node pairing approve {code}",
        list(capabilities)
    );
}

fn log_code(Pending { code, capabilities }: &Pending) {
    tracing::info!(
        "Waiting for approval of {}: hexis node pairing approve {code}",
        list(capabilities)
    );
}
