//! What a node and a gateway share: identities, wire messages, framing and the QUIC set-up.
//! `docs/protocol.md` describes the wire.

mod address;
mod batching;
pub mod capability;
pub mod cluster;
mod connection_ids;
pub mod frame;
mod identity;
pub mod input;
mod job;
mod join;
pub mod limits;
pub mod message;
mod names;
pub mod options;
pub mod output;
pub mod quic;
pub mod receipt;
mod schema;
mod tls;
pub mod transfer;
pub mod udp;
pub mod voice;

pub use address::{Address, Carrier, DEFAULT_PORT, LINK_PATH};
pub use identity::{Fingerprint, KeyError, Keypair, NodeId, PublicKey, Secret, Signature};
pub use job::{Call, JobId, JobState, Outcome, Queue};
pub use join::JoinUrl;
pub use names::{
    AccountName, Alias, BackendName, Capabilities, Capability, IdempotencyKey, InstanceName,
    Invalid, NodeName, Note, PairingCode, SecretName, ServerName, ShareName, Tag, Tags, TokenName,
};
pub use options::RuleOptions;
pub use schema::Moment;

/// The version of this build.
pub const VERSION: &str = env!("CARGO_PKG_VERSION");
