//! `hexis worker`. The gateway runs each beat, and its database sees that each happens once.

use std::io;
use std::time::Duration;

use clap::Parser;
use hexis_contract::api::{BeatNow, ListBeats};
use hexis_contract::{Beat, NewBeat};
use hexis_text as text;

use super::heartbeat::print_beat;
use super::mind::retention;
use crate::Result;
use crate::client::{Client, ClientError};
use crate::home::Home;

const POLL: Duration = Duration::from_secs(1);

#[derive(clap::Args)]
pub struct Worker {
    #[command(flatten)]
    options: Options,
    /// The same flags
    #[arg(last = true, value_name = "FLAG")]
    rest: Vec<String>,
}

#[derive(Parser)]
#[command(name = "hexis worker", no_binary_name = true)]
struct Options {
    /// Maintenance runs one rest cycle, if retention is on. The gateway does the rest of it by itself
    #[arg(long, value_parser = ["heartbeat", "maintenance", "both"], default_value = "both")]
    mode: String,
}

impl Worker {
    pub fn run(self, home: &Home) -> Result {
        let options =
            if self.rest.is_empty() { self.options } else { Options::parse_from(self.rest) };
        let mut client = Client::connect(&home.instance)?;
        if options.mode == "maintenance" {
            retention::rest_once(&client)?;
            say!("The gateway is running, and does the maintenance itself. That needs no worker.");
            return Ok(());
        }
        home.setup()?.require_provider()?;
        tell!("Beating whenever one is due, until Ctrl+C.");
        let mut known = None;
        loop {
            let failure = match beat_if_due(&client) {
                Ok(beats) => beats.iter().try_for_each(print_beat).map(|()| None)?,
                Err(error) => {
                    client = Client::connect(&home.instance).unwrap_or(client);
                    Some(text::escape(&error.to_string()))
                }
            };
            if let Some(new) = failure.as_ref().filter(|_| known.is_none()) {
                tell!("warning: {new}\nThe worker keeps trying.");
            }
            known = failure;
            std::thread::sleep(POLL);
        }
    }
}

fn beat_if_due(client: &Client) -> std::result::Result<Vec<Beat>, ClientError> {
    let mut events = client.call(BeatNow(NewBeat { only_if_due: true, detach: false }))?;
    if io::copy(&mut events, &mut io::sink())? == 0 {
        Ok(Vec::new())
    } else {
        client.list(ListBeats::default(), 1)
    }
}
