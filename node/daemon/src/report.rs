//! What the running daemon tells other commands on the same machine.

use std::collections::BTreeMap;

use hexis_protocol::Carrier;
use hexis_protocol::message::{Pending, Welcome};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Report {
    pub pid: u32,
    pub started: Timestamp,
    /// Whether `hexis up` started it, and so `hexis down` stops it.
    pub background: bool,
    pub link: LinkState,
    /// While it has a link.
    pub carrier: Option<Carrier>,
    pub version: String,
    /// That of the gateway which last welcomed it.
    pub gateway_version: Option<String>,
    /// What its jobs inherit.
    pub environment: BTreeMap<String, String>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum LinkState {
    /// With why the last attempt failed.
    Connecting(Option<String>),
    Pending(Pending),
    Online(Welcome),
}
