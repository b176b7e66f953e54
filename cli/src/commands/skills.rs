//! `hexis skills`.

use std::path::PathBuf;

use hexis_contract::api::{
    InstallSkill, ListProblems, ListServers, ListSkills, ShowSkill, UninstallSkill,
};
use hexis_contract::{ErrorCode, NewSkill, ProblemQuery, Skill, SkillDetail};
use hexis_text as text;

use super::mind::learning;
use crate::Result;
use crate::home::Home;
use crate::json::Format;
use crate::table::{Table, clip, list};

#[derive(clap::Args)]
#[command(args_conflicts_with_subcommands = true)]
pub struct Skills {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    format: Format,
}

#[derive(clap::Subcommand)]
enum Command {
    #[command(flatten)]
    Shelf(Shelf),
    #[command(flatten)]
    Learning(learning::Command),
}

#[derive(clap::Subcommand)]
enum Shelf {
    /// List the skills, with one for each MCP server that no other binds
    List(Format),
    /// Show a skill, with its instructions
    Info {
        name: String,
        #[command(flatten)]
        format: Format,
    },
    /// Copy a skill in. It grants no permission
    Install {
        /// A folder with a SKILL.md
        path: PathBuf,
        /// Replace the skill if it is installed
        #[arg(long)]
        replace: bool,
    },
    /// Remove a skill
    Uninstall { name: String },
}

impl Skills {
    /// Whether it writes into the gateway's folder.
    pub fn changes_the_gateway(&self) -> bool {
        matches!(
            self.command,
            Some(
                Command::Shelf(Shelf::Install { .. } | Shelf::Uninstall { .. })
                    | Command::Learning(learning::Command::Enable | learning::Command::Disable)
            )
        )
    }

    pub fn run(self, home: &Home) -> Result {
        match self.command {
            None => learning::status(home, self.format),
            Some(Command::Shelf(command)) => command.run(home),
            Some(Command::Learning(command)) => command.run(home),
        }
    }
}

impl Shelf {
    fn run(self, home: &Home) -> Result {
        let setup = home.setup()?;
        match self {
            Self::List(format) => {
                for why in setup
                    .all(ListProblems(ProblemQuery { skills: true, ..<_>::default() }))
                    .unwrap_or_default()
                {
                    tell!("warning: {}", text::escape(&why));
                }
                format.print(&setup.all(ListSkills::default())?, |skills| print(skills))
            }
            Self::Info { name, format } => {
                format.print(&setup.call(ShowSkill(name))?, print_detail)
            }
            Self::Install { path, replace } => {
                let (servers, skill) =
                    (setup.all(ListServers::default())?, hexis_skills::open(&path)?);
                let new = NewSkill {
                    files: hexis_skills::pack(&skill)?,
                    folder: skill.name.into(),
                    replace,
                };
                let skill = setup.call(InstallSkill(new)).map_err(|error| {
                    error.advise(ErrorCode::NameTaken, "To change it, add --replace.")
                })?;
                say!("Installed the skill {}.", skill.name);
                let is_missing =
                    |name: &&String| !servers.iter().any(|it| it.name.as_str() == *name);
                for server in
                    skill.mcp_servers.iter().filter(is_missing).map(|name| text::escape(name))
                {
                    tell!(
                        "warning: it binds an MCP server that is not here. Run: hexis tools add-mcp {server} COMMAND"
                    );
                }
                Ok(())
            }
            Self::Uninstall { name } => {
                setup.call(UninstallSkill(name.clone()))?;
                say!("Removed the skill {}.", text::escape(&name));
                Ok(())
            }
        }
    }
}

fn print_detail(detail: &SkillDetail) -> Result {
    let Skill { name, description, license, compatibility, tools, mcp_servers, folder } =
        &detail.skill;
    say!("{name}");
    let mut table = Table::indented();
    table.row([&"Description", description]);
    let folder =
        folder.as_ref().map(|it| format!("{} (files: {})", it.display(), detail.files.len()));
    for (label, value) in [("Licence", license), ("Needs", compatibility), ("Folder", &folder)] {
        if let Some(value) = value {
            table.row([&label, value]);
        }
    }
    table.row([&"Tools", &list(tools)]).row([&"MCP servers", &list(mcp_servers)]).print()?;
    match &detail.text {
        Some(text) => say!("\n{}", text::escape_lines(text.trim_end())),
        None => {
            tell!("To see its tools, run: hexis tools list --server {}", mcp_servers.concat())
        }
    }
    Ok(())
}

fn print(skills: &[Skill]) -> Result {
    if skills.is_empty() {
        tell!("There are no skills. To add one, run: hexis skills install FOLDER");
        return Ok(());
    }
    let mut table = Table::headed(["NAME", "DESCRIPTION"]);
    for skill in skills {
        table.row([&skill.name, &clip(skill.description.clone(), 90)]);
    }
    table.print()
}
