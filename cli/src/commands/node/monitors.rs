//! `node monitors`.

use std::io;
use std::process::ExitCode;

use hexis_protocol::{Call, JobState, capability};
use serde::{Deserialize, Serialize};

use super::invoke::JobOptions;
use crate::Result;
use crate::attach::{self, Sinks};
use crate::client::Client;
use crate::home::Home;
use crate::json::Format;
use crate::table::Table;

#[derive(clap::Args)]
pub struct Monitors {
    /// Its name, or at least 8 characters of its id
    node: String,
    #[command(flatten)]
    format: Format,
}

#[derive(Serialize, Deserialize)]
struct Monitor {
    number: u32,
    name: String,
    x: i32,
    y: i32,
    width: u32,
    height: u32,
    primary: bool,
}

impl Monitors {
    pub fn run(self, home: &Home) -> Result<ExitCode> {
        let call = Call { command: capability::MONITORS.to_owned(), ..capability::SCREEN.call([]) };
        let asked = JobOptions::default().job(self.node, call);
        let mut listing = Vec::new();
        let sinks = Sinks { stdout: Box::new(&mut listing), stderr: Box::new(io::sink()) };
        let ended = attach::submit(
            &mut Client::connect(&home.instance)?,
            &home.instance,
            &asked,
            sinks,
            &mut |_, _| {},
        )?;
        if ended.job.state != JobState::Succeeded {
            return Ok(ended.exit_code());
        }
        self.format.print(&serde_json::from_slice::<Vec<Monitor>>(&listing)?, |monitors| {
            let mut table = Table::headed(["NUMBER", "NAME", "PIXELS", "POSITION", ""]);
            for Monitor { number, name, x, y, width, height, primary } in monitors {
                let primary = if *primary { "primary" } else { "" };
                table.row([
                    number,
                    name,
                    &format!("{width}×{height}"),
                    &format!("{x},{y}"),
                    &primary,
                ]);
            }
            table.print()
        })?;
        Ok(ExitCode::SUCCESS)
    }
}
