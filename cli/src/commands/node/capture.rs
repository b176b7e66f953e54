//! Saving a capture, and `node monitors`.

use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use hexis_contract::Job;
use hexis_contract::api::FetchCapture;
use hexis_files::{self as files, FileError};
use hexis_protocol::{Call, Capability, JobState};
use serde::{Deserialize, Serialize};

use super::invoke::JobOptions;
use crate::Result;
use crate::attach::{self, Sinks};
use crate::client::Client;
use crate::home::Home;
use crate::json::Format;
use crate::table::Table;

#[derive(clap::Args, Default)]
#[command(next_help_heading = "screen.capture")]
pub struct Destination {
    /// Where to save the PNG [default: in your cache folder]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Replace the file if it exists
    #[arg(long)]
    overwrite: bool,
}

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

impl Destination {
    pub fn is_default(&self) -> bool {
        self.output.is_none()
    }

    /// Finds out now, and not after the capture, that it could not be saved.
    pub fn check(&self) -> Result {
        let Some(path) = &self.output else { return Ok(()) };
        match path.symlink_metadata() {
            Ok(found) if !found.is_file() && !found.is_symlink() => {
                Err(format!("{} is not a plain file. Give --output a file name.", path.display())
                    .into())
            }
            Ok(_) if !self.overwrite => Err(exists(path).into()),
            _ => Ok(files::stage(path).map(drop).map_err(FileError::of("write", path))?),
        }
    }

    /// If `job` made a capture, saves it as a 0600 file and prints the path.
    pub fn save(&self, home: &Home, client: &Client, job: &Job) -> Result {
        if !job.call.is_capture() || job.state != JobState::Succeeded {
            return Ok(());
        }
        let cached = home.instance.captures().join(format!("{}.png", job.id));
        let path = self.output.as_ref().unwrap_or(&cached);
        // A gateway that shares this cache folder has put it there already.
        if self.output.is_some() || !cached.exists() {
            let mut image = client.call(FetchCapture(job.id.to_string()))?;
            if self.output.is_none() {
                files::create_dir(&home.instance.captures())?;
            }
            let mut write = || {
                let staged = files::stage(path)?;
                io::copy(&mut image, &mut staged.as_file())?;
                Ok(if self.overwrite {
                    staged.persist(path)
                } else {
                    staged.persist_noclobber(path)
                }?)
            };
            match write().map_err(FileError::of("write", path)) {
                Err(error) if error.is(ErrorKind::AlreadyExists) => return Err(exists(path).into()),
                written => written?,
            };
        }
        say!("{}", path.display());
        Ok(())
    }
}

fn exists(path: &Path) -> String {
    format!("{} exists already. To replace it, add --overwrite.", path.display())
}

impl Monitors {
    pub fn run(self, home: &Home) -> Result<ExitCode> {
        let command = Call::MONITORS.to_owned();
        let call = Call { capability: Capability::screen_capture(), command, args: Vec::new() };
        let asked = JobOptions::default().job(self.node, call);
        let mut listing = Vec::new();
        let sinks = Sinks { stdout: Box::new(&mut listing), stderr: Box::new(io::sink()) };
        let ended =
            attach::submit(&mut Client::connect(&home.instance)?, &home.instance, &asked, sinks)?;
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
