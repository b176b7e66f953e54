//! How a server is reached.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::PathBuf;

use url::Url;

const HOST_VARIABLES: [&str; 14] = [
    "CURL_CA_BUNDLE",
    "DENO_CERT",
    "GIT_SSL_CAINFO",
    "LANG",
    "LANGUAGE",
    "NODE_EXTRA_CA_CERTS",
    "NODE_USE_ENV_PROXY",
    "NODE_USE_SYSTEM_CA",
    "PIP_CERT",
    "REQUESTS_CA_BUNDLE",
    "SSL_CERT_DIR",
    "SSL_CERT_FILE",
    "TZ",
    "UV_NATIVE_TLS",
];
/// Programs differ in which case they read these in.
const PROXY_VARIABLES: [&str; 4] = ["ALL_PROXY", "HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY"];

#[derive(Clone, PartialEq, Eq)]
pub enum Launch {
    Program(Program),
    Remote(Remote),
}

/// A server on stdio.
#[derive(Clone, PartialEq, Eq)]
pub struct Program {
    pub argv: Vec<OsString>,
    /// All that it gets.
    pub env: BTreeMap<OsString, OsString>,
    /// What is kept out of the log, besides each variable whose name says that it is a secret.
    pub secrets: Vec<String>,
    pub cwd: PathBuf,
    /// Replace it after any call that it left unanswered, even if it still answers others.
    pub disposable: bool,
}

/// A server at a URL.
#[derive(Clone, PartialEq, Eq)]
pub struct Remote {
    pub url: Url,
    pub headers: BTreeMap<String, String>,
    /// It is known to work without a session, so that hanging up cancels a call.
    pub stateless: bool,
}

impl Program {
    pub(crate) fn all_secrets(&self) -> Vec<String> {
        let named = self
            .env
            .iter()
            .filter(|(name, _)| name.to_str().is_some_and(hexis_text::names_a_secret));
        named
            .filter_map(|(_, value)| value.to_str())
            .map(str::to_owned)
            .chain(self.secrets.clone())
            .collect()
    }
}

/// The variables of this process that a server needs to work on this machine: its proxy, the
/// authorities that it trusts, its locale and its time zone.
pub fn host_environment() -> BTreeMap<OsString, OsString> {
    let is_needed = |name: &str| {
        HOST_VARIABLES.contains(&name)
            || PROXY_VARIABLES.contains(&name.to_uppercase().as_str())
            || name.starts_with("LC_")
    };
    // Desktops write `socks://`, which few programs take.
    let respell = |(name, value): (OsString, OsString)| {
        let rest = value.to_str().and_then(|value| value.strip_prefix("socks://"));
        (name, rest.map_or(value.clone(), |rest| format!("socks5://{rest}").into()))
    };
    let needed = std::env::vars_os().filter(|(name, _)| name.to_str().is_some_and(is_needed));
    needed.map(respell).collect()
}
