//! Pure decisions. Nothing here reads a file, a clock or a socket: callers pass those in.

pub mod address;
pub mod backoff;
pub mod budget;
pub mod deadline;
pub mod flow;
pub mod gate;
pub mod links;
pub mod lobby;
mod node;
pub mod pairing;
mod permit;
pub mod quiet;
mod rule;
mod rule_error;
pub mod scope;
mod server;
mod slot;
pub mod timing;
pub mod wake;
mod words;
mod wrappers;

pub use node::{MAX_POLICY_BYTES, NodePolicy, PolicyError};
pub use permit::{Errand, Permit, Refusal, Request};
pub use rule::{Rule, RuleSpec};
pub use rule_error::RuleError;
pub use server::ServerSpec;
pub use slot::{Paths, Slot};
