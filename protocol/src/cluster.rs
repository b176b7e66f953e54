//! What gateways that share a database say to each other. As with a node's messages, a released
//! body never changes.

use serde::{Deserialize, Serialize};

use crate::message::messages;
use crate::{Address, JobId, NodeId};

messages! {
    /// The first frame of a stream that one gateway opens to another.
    PeerRequest {
        /// Asks which nodes are online there, now and from now on.
        0x0801 => Links(()),
        /// The rest of the stream passes to and from a new stream on this link.
        0x0802 => Tunnel(LinkName),
        0x0803 => Forget((LinkName, JobId)),
    }
}

messages! {
    /// The answers to `Links`.
    LinkNews {
        0x0901 => Online(OnlineLink),
        0x0902 => Left(NodeId),
        /// Every node that was online at the request has been told of.
        0x0903 => Complete(()),
        /// Where its port may be reached, for a direct link.
        0x0904 => Addresses(Vec<Address>),
    }
}

/// One connection of one node, and never a later one.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct LinkName {
    pub node: NodeId,
    pub serial: u64,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct OnlineLink {
    pub link: LinkName,
    pub journal: u64,
    /// Whether it takes new jobs.
    pub serving: bool,
    /// Of two links to one node, the younger is the true one.
    pub age_ms: u64,
}
