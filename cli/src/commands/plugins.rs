//! `hexis plugins`.

use hexis_contract::api::{CreatePlugin, ListPlugins, ReloadPlugins};
use hexis_contract::{NewPlugin, Paging, Plugin};
use hexis_text as text;

use crate::Result;
use crate::client::Client;
use crate::home::Home;
use crate::json::Format;
use crate::table::{Table, list};

#[derive(clap::Subcommand)]
pub enum Command {
    /// List the plugins, with their tools and routes
    List(Format),
    /// Load every plugin anew. One that fails keeps its last good version
    Reload(Format),
    /// Write a plugin with one tool, to start from
    New { name: String },
}

impl Command {
    pub fn run(self, home: &Home) -> Result {
        match self {
            Self::List(format) => {
                let plugins: Vec<Plugin> =
                    Client::connect(&home.instance)?.all(ListPlugins::default())?;
                format.print(&plugins, |plugins| print(plugins))
            }
            Self::Reload(format) => {
                let plugins = reload(&Client::connect(&home.instance)?)?;
                format.print(&plugins, |plugins| print(plugins))?;
                let failed: Vec<_> =
                    plugins.iter().filter(|it| it.error.is_some()).map(|it| &it.name).collect();
                if failed.is_empty() {
                    Ok(())
                } else {
                    Err(format!("cannot load {}", list(failed)).into())
                }
            }
            Self::New { name } => {
                let made = home.setup()?.call(CreatePlugin(NewPlugin { name: name.clone() }))?;
                say!("{}", made.path.display());
                match Client::if_running(&home.instance)? {
                    Some(client) => reload(&client)?.iter().for_each(warn),
                    None => tell!("It loads when the gateway starts: hexis up"),
                }
                tell!(r#"To try it, run: hexis tools call {name} --args '{{"name": "you"}}'"#);
                tell!("After you have edited it, run: hexis plugins reload");
                Ok(())
            }
        }
    }
}

fn reload(client: &Client) -> Result<Vec<Plugin>> {
    Ok(client.patient().call(ReloadPlugins(Paging { limit: Some(500), cursor: None }))?.items)
}

fn print(plugins: &[Plugin]) -> Result {
    if plugins.is_empty() {
        tell!("No plugin is loaded. To start one, run: hexis plugins new NAME");
        return Ok(());
    }
    let mut table = Table::headed(["NAME", "STATE", "TOOLS", "ROUTES"]);
    for plugin in plugins {
        let state = match (plugin.loaded, &plugin.error) {
            (true, None) => "loaded",
            (true, Some(_)) => "last good version",
            (false, _) => "failed",
        };
        table.row([&plugin.name, &state, &list(&plugin.tools), &list(&plugin.routes)]);
    }
    table.print()?;
    plugins.iter().for_each(warn);
    Ok(())
}

fn warn(plugin: &Plugin) {
    for trouble in plugin.error.iter().chain(&plugin.warnings) {
        tell!("{}: {}", text::escape(&plugin.name), text::escape_lines(trouble));
    }
}
