//! The machines on which the agent's shell and code can run.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// The backend that is always there: the gateway's own confined shell.
pub const LOCAL_BACKEND: &str = "local";

/// A folder on a machine that is reached over SSH.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct BackendProfile {
    pub host: String,
    #[serde(default = "BackendProfile::usual_port")]
    pub port: u16,
    pub user: String,
    /// An absolute path on that machine.
    pub workspace: String,
    /// The private key, as an absolute path on the gateway.
    pub identity_file: String,
    /// The file with the host's key, likewise.
    pub known_hosts_file: String,
    /// With one, each command runs in a new Docker container of this image.
    pub image: Option<String>,
    /// Whether that container has a network.
    #[serde(default)]
    pub network: bool,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct NewBackend {
    pub profile: BackendProfile,
    #[serde(default)]
    pub replace: bool,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct BackendInfo {
    pub name: String,
    pub in_use: bool,
    /// Where it runs a command, in words.
    pub about: String,
    /// Absent for `local`.
    pub profile: Option<BackendProfile>,
    /// What it lacks on the gateway. Its host is not asked.
    pub problem: Option<String>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct BackendPatience {
    /// 1 to 120, and 20 unless it is given.
    pub timeout_s: Option<u32>,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct BackendTest {
    pub name: String,
    /// Whether a shell ran, and could write in the workspace.
    pub ok: bool,
    /// Its version, if `code_execution` would find one.
    pub python: Option<String>,
    pub detail: String,
}

impl BackendProfile {
    pub const fn usual_port() -> u16 {
        22
    }
}

impl fmt::Display for BackendProfile {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { host, port, user, workspace, .. } = self;
        write!(formatter, "{workspace} at {user}@{host}")?;
        if *port != Self::usual_port() {
            write!(formatter, " port {port}")?;
        }
        let network = if self.network { "a" } else { "no" };
        match &self.image {
            Some(image) => write!(formatter, ", in a container of {image} with {network} network"),
            None => Ok(()),
        }
    }
}
