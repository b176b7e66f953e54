//! `node run`, `node pause` and `node resume`.

use std::io::Write;

use hexis_daemon::Options;
use hexis_protocol::message::Pending;
use hexis_protocol::{Address, Fingerprint, JoinUrl};
use tokio::runtime::Builder;

use crate::Result;
use crate::home::Home;
use crate::service::Mode;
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
        let background = self.mode.background;
        let gateway = home.node.target(&urls, ask_to_trust);
        self.mode.serve(&home.node.log_path(), Builder::new_current_thread(), async |shutdown| {
            let options = Options {
                gateway: gateway?,
                invite: urls.into_iter().find_map(|url| url.invite),
                once: self.once,
                background,
                show_code: if background { log_code } else { print_code },
            };
            Ok(hexis_daemon::run(&home.node, options, shutdown).await?)
        })
    }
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
    let runtime = Builder::new_current_thread().enable_all().build()?;
    let fingerprint = runtime.block_on(hexis_protocol::dial::discover(address))?;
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
