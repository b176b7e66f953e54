//! The gateway's MCP servers, as the settings name them.
//!
//! A value in a server's variables or headers may end in `env:NAME`, for a variable of the gateway's,
//! or in `secret:NAME`, for a stored secret.

use std::collections::BTreeMap;

use hexis_contract::ServerSpec;
use hexis_mcp::{Launch, Program, Remote};
use hexis_protocol::ServerName;
use hexis_secrets::{SecretError, Secrets};
use hexis_text as text;
use serde::{Deserialize, Serialize};

pub type Servers = BTreeMap<ServerName, ServerSpec>;

/// What the names of a server's tools begin with.
pub fn tool_prefix(server: &ServerName) -> String {
    format!("mcp_{server}_")
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct McpSettings {
    pub skill_gated: bool,
    pub expose_unbound: bool,
}

impl Default for McpSettings {
    fn default() -> Self {
        Self { skill_gated: true, expose_unbound: false }
    }
}

pub fn launch(
    name: &ServerName,
    spec: &ServerSpec,
    secrets: &Secrets,
) -> Result<Launch, SecretError> {
    let owner = format!("the MCP server {name}");
    let fill_in =
        |(key, value): (&String, &String)| Ok((key.clone(), secrets.fill_in(&owner, value)?));
    if let Some(url) = spec.url() {
        let headers = spec.headers.iter().map(fill_in).collect::<Result<_, _>>()?;
        return Ok(Launch::Remote(Remote { url, headers, stateless: false }));
    }
    // Without these two, hardly any program finds its interpreter or its packages.
    let inherit = |name: &str| Some((name.into(), std::env::var_os(name)?));
    let mut env = hexis_mcp::host_environment();
    env.extend(["HOME", "PATH"].into_iter().filter_map(inherit));
    for variable in spec.env.iter().map(fill_in) {
        env.extend([variable.map(|(name, value)| (name.into(), value.into()))?]);
    }
    let stored: Vec<_> =
        named_by(spec).map(|name| secrets.value(name)).collect::<Result<_, _>>()?;
    Ok(Launch::Program(Program {
        argv: [&spec.command].into_iter().chain(&spec.args).map(Into::into).collect(),
        env,
        cwd: spec.cwd.clone().filter(|cwd| cwd.is_dir()).unwrap_or_else(|| "/".into()),
        disposable: false,
        secrets: stored.into_iter().flatten().collect(),
    }))
}

/// Moves the secrets that are written out in `spec` into `secrets`, in place of the server's earlier ones.
pub fn store_secrets(name: &ServerName, spec: &mut ServerSpec, secrets: &mut Secrets) {
    let mut written = Vec::new();
    let headers = spec.headers.iter_mut().map(|(key, value)| (key, value, true));
    for (key, value, is_header) in
        spec.env.iter_mut().map(|(key, value)| (key, value, false)).chain(headers)
    {
        let last = value.rfind(' ').map_or(0, |space| space + 1);
        let is_reference = ["env:", "secret:"].iter().any(|kind| value[last..].starts_with(kind));
        if text::names_a_secret(key) && !is_reference && !value.is_empty() {
            // A header keeps its scheme, such as `Bearer`.
            let (start, secret) = (if is_header { last } else { 0 }, format!("mcp:{name}:{key}"));
            written.push((value.split_off(start), secret.clone()));
            value.extend(["secret:", &secret]);
        }
    }
    let kept: Vec<_> = named_by(spec).map(str::to_owned).collect();
    let earlier = secrets.names().filter(|it| it.starts_with(&format!("mcp:{name}:")));
    for unused in earlier.map(str::to_owned).filter(|it| !kept.contains(it)).collect::<Vec<_>>() {
        secrets.set(&unused, None);
    }
    written.iter().for_each(|(value, secret)| secrets.set(secret, Some(value)));
}

/// The stored secrets that the servers refer to.
pub fn secrets_named(servers: &Servers) -> Vec<String> {
    servers.values().flat_map(named_by).map(str::to_owned).collect()
}

fn named_by(spec: &ServerSpec) -> impl Iterator<Item = &str> {
    let values = spec.env.values().chain(spec.headers.values());
    values.filter_map(|value| value.rsplit(' ').next()?.strip_prefix("secret:"))
}

/// Tells `secrets` of those that were written into the servers' file by hand, or come from variables.
pub fn note_strays(servers: &Servers, secrets: &mut Secrets) {
    let settings = servers.values().flat_map(|spec| spec.env.iter().chain(&spec.headers));
    for (_, value) in settings.filter(|(key, _)| text::names_a_secret(key)) {
        if let Ok(value) = secrets.fill_in("", value) {
            secrets.note_stray(value.rsplit(' ').next().unwrap_or_default().to_owned());
        }
    }
}
