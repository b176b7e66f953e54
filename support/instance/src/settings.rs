//! Where a gateway listens and stores: its flags, and what `hexis up` remembers of them.

use std::net::{IpAddr, Ipv4Addr, SocketAddr};

use hexis_protocol::{Address, DEFAULT_PORT, Invalid};
use serde::{Deserialize, Serialize};

const DEFAULT_ADDRESS: SocketAddr = SocketAddr::new(IpAddr::V4(Ipv4Addr::LOCALHOST), DEFAULT_PORT);
/// Further instances take the ports above the default.
const API_BESIDE_PROXY: SocketAddr = SocketAddr::new(DEFAULT_ADDRESS.ip(), DEFAULT_PORT - 1);

/// Whether a connection to the nodes' port can end at the API's socket.
pub fn overlap(listen: SocketAddr, api: SocketAddr) -> bool {
    api.port() != 0
        && listen.port() == api.port()
        && (listen.ip().is_unspecified() || listen == api)
}

#[derive(Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Settings {
    /// The address for nodes, on UDP and TCP.
    pub listen: Option<SocketAddr>,
    /// `HOST[:PORT]` or `wss://HOST/PATH` for the join URL. Empty means none.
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
        self.api.unwrap_or(if self.would_expose(DEFAULT_ADDRESS) {
            API_BESIDE_PROXY
        } else {
            DEFAULT_ADDRESS
        })
    }

    /// Whether a reverse proxy in front of the nodes' port would reach an API at `api` too.
    pub fn would_expose(&self, api: SocketAddr) -> bool {
        overlap(self.listen(), api)
            && self.advertised(self.listen()).is_ok_and(|it| !it.is_direct())
    }

    /// The address for the join URL of a gateway that is bound to `bound`.
    pub fn advertised(&self, bound: SocketAddr) -> Result<Address, Invalid> {
        match self.advertise.as_deref().filter(|host| !host.is_empty()) {
            Some(host) => Address::with_default_port(host, bound.port()),
            None if bound.ip().is_unspecified() => {
                Address::with_default_port(&hexis_system::host_name(), bound.port())
                    .or(Ok(SocketAddr::new(DEFAULT_ADDRESS.ip(), bound.port()).into()))
            }
            None => Ok(bound.into()),
        }
    }
}
