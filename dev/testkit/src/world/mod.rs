//! Gateways and nodes as real `hexis` processes, each on a machine of its own.
//!
//! A command is written as a user would type it after `hexis`, with a shell's quoting.

mod api;
mod gateway;
mod machine;
mod model;
mod node;
mod process;
mod relay;

use std::net::Ipv4Addr;

pub use api::Api;
pub use gateway::Gateway;
pub use machine::{Machine, quote};
pub(crate) use model::network_variables;
pub use model::shared_cache;
pub use node::Node;
pub use process::{Ended, Process, resident};
pub use relay::{Direction, Relay, Weather};

/// A loopback address that nothing else uses, so that a port on it is still free after a restart.
pub fn own_address() -> Ipv4Addr {
    Ipv4Addr::new(127, rand::random_range(1..255), rand::random(), rand::random_range(1..255))
}

/// A gateway, and a node called `desk` that is online.
pub fn mesh() -> (Gateway, Node) {
    let gateway = Gateway::start();
    let mut node = Node::init("desk");
    node.join(&gateway);
    (gateway, node)
}

/// Like [`mesh`], with the link passing through a relay.
pub fn relayed_mesh() -> (Gateway, Node, Relay) {
    relayed(Gateway::start())
}

pub fn relayed(gateway: Gateway) -> (Gateway, Node, Relay) {
    let relay = Relay::to(gateway.listen());
    let mut node = Node::init("desk");
    node.dial(&gateway.invite_at(relay.address()));
    gateway.await_online("desk", true);
    (gateway, node, relay)
}
