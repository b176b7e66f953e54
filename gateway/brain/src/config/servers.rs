//! The gateway's MCP servers. They are in a private file, since their settings often hold keys.

use std::collections::BTreeMap;
use std::path::PathBuf;

use hexis_contract::ServerSpec;
use hexis_files as files;
use hexis_mcp::{Launch, Program, Remote};
use hexis_protocol::ServerName;
use hexis_text as text;
use reqwest::header::{HeaderName, HeaderValue};

use super::{ConfigError, ConfigFiles};

pub type Servers = BTreeMap<ServerName, ServerSpec>;

/// What the names of a server's tools begin with.
pub fn tool_prefix(server: &ServerName) -> String {
    format!("mcp_{server}_")
}

pub(crate) fn launch(name: &ServerName, spec: &ServerSpec) -> Result<Launch, ConfigError> {
    let resolve = |(key, value): (&String, &String)| {
        let named =
            value.rsplit_once("env:").filter(|(start, _)| start.is_empty() || start.ends_with(' '));
        let Some((start, variable)) = named else { return Ok((key.clone(), value.clone())) };
        match std::env::var(variable) {
            Ok(value) => Ok((key.clone(), format!("{start}{value}"))),
            Err(_) => Err(ConfigError::NoVariable {
                name: format!("the MCP server {name}"),
                variable: text::escape(variable),
            }),
        }
    };
    if let Some(url) = spec.url() {
        let headers = spec.headers.iter().map(resolve).collect::<Result<_, _>>()?;
        return Ok(Launch::Remote(Remote { url, headers, stateless: false }));
    }
    // Without these two, hardly any program finds its interpreter or its packages.
    let inherit = |name: &str| Some((name.into(), std::env::var_os(name)?));
    let mut env = hexis_mcp::host_environment();
    env.extend(["HOME", "PATH"].into_iter().filter_map(inherit));
    for variable in spec.env.iter().map(resolve) {
        env.extend([variable.map(|(name, value)| (name.into(), value.into()))?]);
    }
    Ok(Launch::Program(Program {
        argv: [&spec.command].into_iter().chain(&spec.args).map(Into::into).collect(),
        env,
        cwd: spec.cwd.clone().filter(|cwd| cwd.is_dir()).unwrap_or_else(|| "/".into()),
        disposable: false,
    }))
}

/// Fixes a program as it would run if it were typed here and now.
fn pin(mut spec: ServerSpec) -> Result<ServerSpec, String> {
    let is_header = |(name, value): (&String, &String)| {
        name.parse::<HeaderName>().is_ok() && value.parse::<HeaderValue>().is_ok()
    };
    if spec.url().is_some() {
        return match (
            spec.args.is_empty() && spec.env.is_empty(),
            spec.headers.iter().all(is_header),
        ) {
            (false, _) => {
                Err("a server at a URL takes headers, and no arguments or variables".to_owned())
            }
            (_, false) => Err("a header is written 'Name: value', on one line".to_owned()),
            _ => Ok(spec),
        };
    }
    if !spec.headers.is_empty() {
        return Err("headers are for a server at an http:// or https:// URL".to_owned());
    }
    let found = which::which(&spec.command).ok().and_then(|path| std::path::absolute(path).ok());
    spec.command =
        found.and_then(|path| path.into_os_string().into_string().ok()).ok_or_else(|| {
            let command = text::quote(&spec.command);
            let advice = match spec.command.contains(' ') {
                true => "Give its arguments apart from it",
                false => "Install it, or give its full path",
            };
            format!("cannot find an executable {command}. {advice}.")
        })?;
    spec.cwd = std::env::current_dir().ok();
    if let Ok(path) = std::env::var("PATH") {
        spec.env.entry("PATH".to_owned()).or_insert(path);
    }
    Ok(spec)
}

impl ConfigFiles {
    pub fn add_server(
        &self,
        name: &ServerName,
        spec: ServerSpec,
        replace: bool,
    ) -> Result<(), ConfigError> {
        let spec = pin(spec).map_err(ConfigError::Server)?;
        let _editing = self.lock()?;
        let mut servers = self.servers()?;
        let prefix = tool_prefix(name);
        let blurs = |other: &&ServerName| {
            *other != name
                && (tool_prefix(other).starts_with(&prefix)
                    || prefix.starts_with(&tool_prefix(other)))
        };
        if let Some(other) = servers.keys().find(blurs) {
            let why = format!(
                "the tools of {name} and {other} could not be told apart. Use another name."
            );
            return Err(ConfigError::Server(why));
        }
        if servers.insert(name.clone(), spec).is_some() && !replace {
            return Err(ConfigError::ServerExists(name.clone()));
        }
        Ok(files::write_toml(&self.servers_path(), &servers)?)
    }

    pub fn remove_server(&self, name: &ServerName) -> Result<(), ConfigError> {
        let _editing = self.lock()?;
        let mut servers = self.servers()?;
        servers.remove(name).ok_or_else(|| ConfigError::NoServer(name.to_string()))?;
        Ok(files::write_toml(&self.servers_path(), &servers)?)
    }

    pub(super) fn servers(&self) -> Result<Servers, ConfigError> {
        let path = self.servers_path();
        Ok(files::parse_toml(&path, &files::read_secret(&path)?.unwrap_or_default())?)
    }

    fn servers_path(&self) -> PathBuf {
        self.folder.join("mcp.toml")
    }
}
