//! `node run`, `node pause` and `node resume`.

use std::io::Write;

use hexis_daemon::Options;
use hexis_protocol::message::Pending;
use hexis_protocol::{Address, Fingerprint, JoinUrl};
use tokio::runtime::Builder;

use crate::Result;
use crate::background::{self, Mode};
use crate::home::Home;
use crate::table::list;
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

pub fn pause(home: &Home, paused: bool) -> Result {
    home.node.set_paused(paused)?;
    if paused {
        say!("Paused. Running jobs are ended, and nothing runs until: hexis node resume");
    } else {
        say!("Resumed.");
    }
    Ok(())
}

/// An address alone pins no key, so a person must vouch for the one that answers.
fn ask_to_trust(address: &Address) -> Result<Fingerprint> {
    let person = Person::present(
        "An address alone has no fingerprint to check. Use the whole URL from `hexis gateway url`.",
    )?;
    let fingerprint =
        crate::block_on(async { Ok(hexis_protocol::dial::discover(address).await?) })?;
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
