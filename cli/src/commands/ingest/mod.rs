//! `hexis ingest`.

mod facts;
mod ignored;
mod report;
mod send;
mod sources;
mod status;

use std::path::PathBuf;
use std::process::ExitCode;

use self::facts::Facts;
use self::report::Report;
use self::sources::Sources;
use crate::Result;
use crate::client::Client;
use crate::home::Home;
use crate::json::Format;

#[derive(clap::Args)]
#[command(args_conflicts_with_subcommands = true, subcommand_negates_reqs = true)]
#[command(group = clap::ArgGroup::new("source").required(true).multiple(true))]
pub struct Ingest {
    #[command(subcommand)]
    command: Option<status::Command>,
    /// Files, folders, URLs, or places in a node's share as NODE:SHARE/PATH
    #[arg(group = "source", value_name = "SOURCE")]
    any: Vec<PathBuf>,
    /// A file, here or as NODE:SHARE/PATH
    #[arg(long, group = "source")]
    file: Vec<PathBuf>,
    /// A folder, here or as NODE:SHARE/PATH. Hidden files, keys and what git ignores are left out
    #[arg(long, group = "source", value_name = "DIR")]
    input: Vec<PathBuf>,
    /// A page, a feed or a file on the web. The gateway fetches it
    #[arg(long, group = "source")]
    url: Vec<String>,
    /// A git repository, which is cloned here with your own credentials
    #[arg(long, group = "source", value_name = "URL")]
    git: Vec<String>,
    /// What comes on stdin
    #[arg(long, group = "source")]
    stdin: bool,
    /// What that is, as an extension such as md, html or csv
    #[arg(long, value_name = "TYPE", requires = "stdin")]
    stdin_type: Option<String>,
    /// What to call it
    #[arg(long, value_name = "TITLE", requires = "stdin")]
    stdin_title: Option<String>,
    /// Leave out the folders within a folder
    #[arg(long)]
    no_recursive: bool,
    #[command(flatten)]
    facts: Facts,
    /// Print only warnings and errors
    #[arg(short, long)]
    quiet: bool,
    #[command(flatten)]
    format: Format,
}

impl Ingest {
    pub fn run(self, home: &Home) -> Result<ExitCode> {
        let client = Client::connect(&home.instance)?.for_bulk();
        if let Some(command) = self.command {
            return command.run(&client);
        }
        let report = Report::new(self.quiet)?;
        let mut sources = Sources::new(&client, &report, !self.no_recursive);
        for path in self.any.iter().chain(&self.file).chain(&self.input) {
            sources.add(path)?;
        }
        self.url.iter().try_for_each(|url| sources.add_url(url))?;
        self.git.iter().try_for_each(|url| sources.add_repository(url))?;
        if self.stdin {
            sources.add_stdin(self.stdin_type, self.stdin_title)?;
        }
        let sent = send::all(&client, &sources.items, &report);
        if sent.is_ok() {
            // The gateway may have been restarted meanwhile.
            let client = client.reconnected().map_or(client.clone(), |again| again.patient());
            sources.note_vanished(&client)?;
            self.facts.draw(&client, &report);
        }
        report.finish(sent.err(), self.format)
    }
}
