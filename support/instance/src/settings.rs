//! Where a gateway listens and stores: its flags, and what `hexis up` remembers of them.

use std::net::{IpAddr, Ipv4Addr, SocketAddr};

use hexis_protocol::{Address, DEFAULT_PORT, Invalid};
use serde::{Deserialize, Serialize};

const DEFAULT_ADDRESS: SocketAddr = SocketAddr::new(IpAddr::V4(Ipv4Addr::LOCALHOST), DEFAULT_PORT);

#[derive(Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Settings {
    /// The UDP address for nodes.
    pub listen: Option<SocketAddr>,
    /// `HOST[:PORT]` for the join URL. Empty means none.
    pub advertise: Option<String>,
    /// The TCP address of the HTTP API.
    pub api: Option<SocketAddr>,
    /// May hold a password.
    pub database: Option<String>,
    /// Whether `hexis up` also runs this machine as a node.
    pub node: Option<bool>,
    /// What the instance is for.
    pub description: Option<String>,
}

impl Settings {
    /// These settings, with `earlier` filling what they leave open.
    pub fn over(self, earlier: Self) -> Self {
        Self {
            listen: self.listen.or(earlier.listen),
            advertise: self.advertise.or(earlier.advertise),
            api: self.api.or(earlier.api),
            database: self.database.or(earlier.database),
            node: self.node.or(earlier.node),
            description: self.description.or(earlier.description),
        }
    }

    pub fn listen(&self) -> SocketAddr {
        self.listen.unwrap_or(DEFAULT_ADDRESS)
    }

    pub fn api(&self) -> SocketAddr {
        self.api.unwrap_or(DEFAULT_ADDRESS)
    }

    /// The address for the join URL of a gateway that is bound to `bound`.
    pub fn advertised(&self, bound: SocketAddr) -> Result<Address, Invalid> {
        match self.advertise.as_deref().filter(|host| !host.is_empty()) {
            Some(host) => Address::with_default_port(host, bound.port()),
            None if bound.ip().is_unspecified() => {
                let system = rustix::system::uname();
                Address::with_default_port(&system.nodename().to_string_lossy(), bound.port())
                    .or(Ok(SocketAddr::new(DEFAULT_ADDRESS.ip(), bound.port()).into()))
            }
            None => Ok(bound.into()),
        }
    }
}
