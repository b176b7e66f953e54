//! The gateway's MCP servers. They are in a private file, since their settings often hold keys.

use std::collections::BTreeMap;
use std::path::PathBuf;

use hexis_files as files;
use hexis_mcp::{Launch, Program, Remote};
use hexis_protocol::ServerName;
use hexis_text as text;
use reqwest::header::{HeaderName, HeaderValue};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use url::Url;

use super::{ConfigError, ConfigFiles};

pub type Servers = BTreeMap<ServerName, ServerSpec>;

/// A value in `env` or `headers` may end in `env:NAME`, for a variable of the gateway's.
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct ServerSpec {
    /// A program, or the URL of a server on streamable HTTP or on the older SSE transport.
    pub command: String,
    pub args: Vec<String>,
    pub cwd: Option<PathBuf>,
    /// What the model reads to decide whether it needs the server.
    pub description: Option<String>,
    pub no_approval: bool,
    /// The operator's word that what its tools are given goes to nobody else.
    pub not_outward: bool,
    pub env: BTreeMap<String, String>,
    pub headers: BTreeMap<String, String>,
}

/// What the names of a server's tools begin with.
pub fn tool_prefix(server: &ServerName) -> String {
    format!("mcp_{server}_")
}

impl ServerSpec {
    /// Fit to be shown: the program's name, or the URL's host.
    pub fn whereabouts(&self) -> String {
        self.url().map_or_else(|| self.command.clone(), |url| url.origin().ascii_serialization())
    }

    /// What makes it this server and no other. A new key does not.
    pub(crate) fn origin(&self) -> String {
        format!("{:?} {:?} {:?}", self.command, self.args, self.cwd)
    }

    pub(crate) fn launch(&self, name: &ServerName) -> Result<Launch, ConfigError> {
        let resolve = |(key, value): (&String, &String)| {
            let named = value
                .rsplit_once("env:")
                .filter(|(start, _)| start.is_empty() || start.ends_with(' '));
            let Some((start, variable)) = named else { return Ok((key.clone(), value.clone())) };
            match std::env::var(variable) {
                Ok(value) => Ok((key.clone(), format!("{start}{value}"))),
                Err(_) => Err(ConfigError::NoVariable {
                    name: format!("the MCP server {name}"),
                    variable: text::escape(variable),
                }),
            }
        };
        if let Some(url) = self.url() {
            let headers = self.headers.iter().map(resolve).collect::<Result<_, _>>()?;
            return Ok(Launch::Remote(Remote { url, headers, stateless: false }));
        }
        // Without these two, hardly any program finds its interpreter or its packages.
        let inherit = |name: &str| Some((name.into(), std::env::var_os(name)?));
        let mut env = hexis_mcp::host_environment();
        env.extend(["HOME", "PATH"].into_iter().filter_map(inherit));
        for variable in self.env.iter().map(resolve) {
            env.extend([variable.map(|(name, value)| (name.into(), value.into()))?]);
        }
        Ok(Launch::Program(Program {
            argv: [&self.command].into_iter().chain(&self.args).map(Into::into).collect(),
            env,
            cwd: self.cwd.clone().filter(|cwd| cwd.is_dir()).unwrap_or_else(|| "/".into()),
            disposable: false,
        }))
    }

    fn url(&self) -> Option<Url> {
        Url::parse(&self.command).ok().filter(|url| matches!(url.scheme(), "http" | "https"))
    }

    /// Fixes a program as it would run if it were typed here and now.
    fn pin(mut self) -> Result<Self, String> {
        let is_header = |(name, value): (&String, &String)| {
            name.parse::<HeaderName>().is_ok() && value.parse::<HeaderValue>().is_ok()
        };
        if self.url().is_some() {
            return match (
                self.args.is_empty() && self.env.is_empty(),
                self.headers.iter().all(is_header),
            ) {
                (false, _) => Err("a URL takes --header, and no --args or --env".to_owned()),
                (_, false) => Err("a header is written 'Name: value', on one line".to_owned()),
                _ => Ok(self),
            };
        }
        if !self.headers.is_empty() {
            return Err("--header is for a server at an http:// or https:// URL".to_owned());
        }
        let found =
            which::which(&self.command).ok().and_then(|path| std::path::absolute(path).ok());
        self.command =
            found.and_then(|path| path.into_os_string().into_string().ok()).ok_or_else(|| {
                let command = text::quote(&self.command);
                let advice = match self.command.contains(' ') {
                    true => "Give its arguments apart, after --args",
                    false => "Install it, or give its full path",
                };
                format!("cannot find an executable {command}. {advice}.")
            })?;
        self.cwd = std::env::current_dir().ok();
        if let Ok(path) = std::env::var("PATH") {
            self.env.entry("PATH".to_owned()).or_insert(path);
        }
        Ok(self)
    }
}

impl ConfigFiles {
    pub fn add_server(
        &self,
        name: &ServerName,
        spec: ServerSpec,
        replace: bool,
    ) -> Result<(), ConfigError> {
        let spec = spec.pin().map_err(ConfigError::Server)?;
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
            let why = format!("the MCP server {name} exists already. To change it, add --replace.");
            return Err(ConfigError::Server(why));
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
