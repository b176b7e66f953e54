//! `node preset`.

use std::collections::BTreeMap;

use hexis_daemon::Preset;
use hexis_protocol::Alias;
use hexis_text as text;
use serde::Serialize;

use super::status::describe_options;
use crate::Result;
use crate::home::Home;
use crate::json::Format;
use crate::table::Table;

#[derive(clap::Args)]
#[command(args_conflicts_with_subcommands = true)]
pub struct Presets {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    list: List,
}

#[derive(clap::Subcommand)]
enum Command {
    /// List the presets, or the exact rules of those that are named
    List(List),
    /// Allow a preset's rules. Those whose programs are not installed are left out
    Add {
        #[arg(required = true, value_name = "PRESET")]
        names: Vec<String>,
        /// Replace aliases of the same names
        #[arg(long)]
        replace: bool,
    },
}

#[derive(clap::Args)]
struct List {
    #[arg(value_name = "PRESET")]
    names: Vec<String>,
    #[command(flatten)]
    format: Format,
}

#[derive(Serialize)]
struct Listed<'a> {
    name: &'a str,
    about: &'a str,
    /// The argv of each alias that it would add here.
    aliases: BTreeMap<&'a Alias, &'a [String]>,
    /// For each that it would not, the programs that could serve it.
    missing: BTreeMap<&'a Alias, &'a [String]>,
}

impl Presets {
    pub fn run(self, home: &Home) -> Result {
        match self.command.unwrap_or(Command::List(self.list)) {
            Command::List(list) => list.run(),
            Command::Add { names, replace } => add(home, &named(&names)?, replace),
        }
    }
}

impl List {
    fn run(self) -> Result {
        let presets = if self.names.is_empty() { Preset::all()? } else { named(&self.names)? };
        let listed = presets.iter().map(|Preset { name, about, rules, missing }| Listed {
            name,
            about,
            aliases: rules.iter().map(|(alias, rule)| (alias, &*rule.spec().argv)).collect(),
            missing: missing.iter().map(|(alias, programs)| (alias, &**programs)).collect(),
        });
        self.format.print(&Vec::from_iter(listed), |_| {
            if !self.names.is_empty() {
                return presets.iter().try_for_each(|preset| print_rules("", preset));
            }
            let mut table = Table::headed(["PRESET", "HERE", "ABOUT"]);
            for preset in &presets {
                let here = match (preset.rules.len(), preset.missing.len()) {
                    (0, 0) => "other system".to_owned(),
                    (0, _) => "not installed".to_owned(),
                    (count, more) => format!("{count} of {} rules", count + more),
                };
                table.row([&preset.name, &here, &preset.about]);
            }
            table.print()?;
            tell!("To see one's rules: hexis node preset list PRESET. To allow them: hexis node preset add PRESET");
            Ok(())
        })
    }
}

fn named(names: &[String]) -> Result<Vec<Preset>> {
    names.iter().map(|name| Ok(Preset::named(name)?)).collect()
}

fn add(home: &Home, presets: &[Preset], replace: bool) -> Result {
    home.node.require()?;
    if let Some(Preset { name, missing, .. }) =
        presets.iter().find(|preset| preset.rules.is_empty())
    {
        let why = missing
            .first()
            .map_or("it is for another system".to_owned(), |(_, programs)| needs(programs));
        return Err(
            format!("nothing was added, since {name} has no rule for this machine: {why}").into()
        );
    }
    let rules: Vec<_> = presets.iter().flat_map(|preset| preset.rules.clone()).collect();
    home.node.policy().allow_all(&rules, replace)?;
    presets.iter().try_for_each(|preset| print_rules("Allowed ", preset))
}

fn print_rules(verb: &str, preset: &Preset) -> Result {
    for (alias, rule) in &preset.rules {
        say!(
            "{verb}{alias}: {}{}",
            text::argv(&rule.spec().argv),
            describe_options(rule.options(), None)
        );
    }
    for (alias, programs) in &preset.missing {
        tell!("Left out {alias}: {}", needs(programs));
    }
    Ok(())
}

fn needs(programs: &[String]) -> String {
    format!("it needs {}", programs.join(" or "))
}
