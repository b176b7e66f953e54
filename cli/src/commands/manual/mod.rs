//! What is written from the command line's own definition: completions, man pages and the reference.

#[cfg(test)]
mod examples;

use std::io::{self, Write};
use std::path::PathBuf;

use clap::{Arg, Command, CommandFactory};
use clap_complete::Shell;
use hexis_files::FileError;

use crate::{Cli, Result};

#[derive(clap::Args)]
pub struct Man {
    /// Write a page for each command into this folder [default: print the first page]
    #[arg(long, value_name = "FOLDER")]
    output: Option<PathBuf>,
    /// Print the whole reference as Markdown
    #[arg(long, conflicts_with = "output")]
    markdown: bool,
}

pub fn completions(shell: Shell) -> Result {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut definition(), "hexis", &mut script);
    Ok(io::stdout().write_all(&script)?)
}

impl Man {
    pub fn run(self) -> Result {
        match self.output {
            _ if self.markdown => reference(),
            Some(folder) => {
                let written = std::fs::create_dir_all(&folder)
                    .and_then(|()| clap_mangen::generate_to(definition(), &folder));
                Ok(written.map_err(FileError::of("write in", &folder))?)
            }
            None => Ok(clap_mangen::Man::new(definition()).render(&mut io::stdout())?),
        }
    }
}

fn definition() -> Command {
    let mut all = Cli::command().disable_help_subcommand(true);
    all.build();
    all
}

fn reference() -> Result {
    say!("# Commands\n");
    say!(
        "`make docs` writes this page from the program. Every command takes `--help`, and `-i NAME` for an [instance](running.md#instances)."
    );
    say!("Results go to stdout, and progress and errors to stderr.");
    for command in shown(&definition()) {
        say!("\n## {}\n\n| Command or argument | Meaning |\n|---|---|", command.get_name());
        describe(command)?;
    }
    Ok(())
}

fn shown(parent: &Command) -> impl Iterator<Item = &Command> {
    parent.get_subcommands().filter(|command| !command.is_hide_set())
}

fn describe(command: &Command) -> Result {
    let about = command.get_about().map(ToString::to_string).unwrap_or_default();
    say!("| **`{}`** | {} |", command.get_bin_name().unwrap_or_default(), cell(&about));
    let is_own = |arg: &&Arg| !arg.is_hide_set() && !arg.is_global_set() && arg.get_id() != "help";
    for arg in command.get_arguments().filter(is_own) {
        let mut meaning = arg.get_help().map(ToString::to_string).unwrap_or_default();
        if arg.get_action().takes_values() {
            let choices =
                hexis_text::join(arg.get_possible_values().iter().map(|it| it.get_name()));
            let defaults = hexis_text::join(arg.get_default_values().iter().map(|it| it.display()));
            for (label, words) in [("one of", choices), ("default", defaults)]
                .iter()
                .filter(|(_, words)| !words.is_empty())
            {
                meaning += &format!(" [{label}: {words}]");
            }
        }
        say!("| `{}` | {} |", arg.to_string().replace('|', "\\|"), cell(meaning.trim()));
    }
    shown(command).try_for_each(describe)
}

fn cell(text: &str) -> String {
    text.replace('|', "\\|").replace('\n', " ")
}
