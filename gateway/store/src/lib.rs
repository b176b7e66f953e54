//! The gateway's database. All SQL is here, and each query is written once for SQLite and
//! PostgreSQL. Callers pass the time in.

mod admission;
mod audit;
mod calls;
mod conversations;
mod database;
mod error;
mod gateways;
mod grants;
mod group;
mod invites;
mod job_states;
mod jobs;
mod memories;
mod nodes;
mod pairings;
mod row;
mod tokens;

pub use admission::{Admission, Applicant};
pub use audit::AuditFilter;
pub use calls::{Binding, Decision, ToolCall};
pub use conversations::{Conversation, Message, Thought, Thoughts, ToolRequest};
pub use database::{Database, Store};
pub use error::StoreError;
pub use gateways::{GatewayId, Listener, MAX_DATAGRAM, Member, Signal};
pub use grants::StoredGrant;
pub use invites::Invite;
pub use jobs::{Job, JobFilter, NewJob, Waiting};
pub use memories::{Memory, MemoryEntry, MemoryId, MemoryKind, MemoryState, VectorChange};
pub use nodes::{Contact, Node, Revocation};
pub use pairings::{Pairing, PairingKind, PairingState};
pub use tokens::Token;
