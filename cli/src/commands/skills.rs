//! `hexis skills`. It works on the files, with or without a gateway.

use std::path::PathBuf;

use hexis_protocol::text;
use hexis_skills::{MANIFEST, Skill};
use serde::Serialize;

use crate::Result;
use crate::home::Home;
use crate::json::Format;
use crate::table::{Table, clip, list};

#[derive(clap::Subcommand)]
pub enum Command {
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

#[derive(Serialize)]
struct Detail {
    #[serde(flatten)]
    skill: Skill,
    files: Vec<PathBuf>,
    /// The whole SKILL.md.
    text: Option<String>,
}

impl Command {
    pub fn run(self, home: &Home) -> Result {
        let config = home.config().load()?;
        match self {
            Self::List(format) => {
                for error in config.shelf.list().into_iter().filter_map(|skill| skill.err()) {
                    tell!("warning: {}", text::escape(&error.to_string()));
                }
                format.print(&config.skills(), |skills| print(skills))
            }
            Self::Info { name, format } => {
                let skill = config.skill(&name)?;
                let text =
                    skill.folder.as_ref().map(|folder| hexis_files::read(&folder.join(MANIFEST)));
                let detail =
                    Detail { files: skill.files()?, text: text.transpose()?.flatten(), skill };
                format.print(&detail, Detail::print)
            }
            Self::Install { path, replace } => {
                let skill = config.shelf.install(&path, replace)?;
                say!("Installed the skill {}.", skill.name);
                let is_missing =
                    |name: &&String| !config.servers.keys().any(|it| it.as_str() == *name);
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
                if let Ok(Skill { folder: None, mcp_servers, .. }) = config.skill(&name) {
                    let server = mcp_servers.concat();
                    return Err(format!(
                        "{name} stands for an MCP server. Run: hexis tools remove-mcp {server}"
                    )
                    .into());
                }
                config.shelf.uninstall(&name)?;
                say!("Removed the skill {}.", text::escape(&name));
                Ok(())
            }
        }
    }
}

impl Detail {
    fn print(&self) -> Result {
        let Skill { name, description, license, compatibility, tools, mcp_servers, folder } =
            &self.skill;
        say!("{name}");
        let mut table = Table::indented();
        table.row([&"Description", description]);
        let folder =
            folder.as_ref().map(|it| format!("{}, with {} files", it.display(), self.files.len()));
        for (label, value) in [("Licence", license), ("Needs", compatibility), ("Folder", &folder)]
        {
            if let Some(value) = value {
                table.row([&label, value]);
            }
        }
        table.row([&"Tools", &list(tools)]).row([&"MCP servers", &list(mcp_servers)]).print()?;
        match &self.text {
            Some(text) => say!(
                "\n{}",
                text::escape_lines(
                    text.trim_start_matches('\u{feff}').replace("\r\n", "\n").trim_end()
                )
            ),
            None => {
                tell!("To see its tools, run: hexis tools list --server {}", mcp_servers.concat())
            }
        }
        Ok(())
    }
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
