//! Pure decisions. Nothing here reads a file, a clock or a socket: callers pass those in.

pub mod address;
pub mod backoff;
pub mod budget;
pub mod deadline;
pub mod flow;
pub mod gate;
mod limits;
pub mod links;
pub mod lobby;
pub mod mail;
mod node;
pub mod pairing;
mod permit;
pub mod quiet;
mod rate;
mod rule;
mod rule_error;
pub mod scope;
mod server;
mod share;
mod slot;
pub mod timing;
pub mod wake;
mod windows;
mod words;
mod wrappers;

pub use limits::{LimitSpec, MAX_WHOLE_ACCOUNT};
pub use node::{MAX_POLICY_BYTES, NodePolicy, PolicyError, PolicySpec};
pub use permit::{Errand, FileTask, Permit, Refusal, Request, Task};
pub use rate::Rate;
pub use rule::{Rule, RuleSpec, SlotValue};
pub use rule_error::RuleError;
pub use server::ServerSpec;
pub use share::ShareSpec;
pub use slot::{Paths, Slot};
