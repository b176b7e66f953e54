//! The gateway's database. All SQL is here, and each query is written once for SQLite and
//! PostgreSQL. Callers pass the time in.

mod admission;
mod audit;
mod beats;
mod calls;
mod conversations;
mod database;
mod deferred;
mod error;
mod gateways;
mod goals;
mod grants;
mod group;
mod inbox;
mod invites;
mod job_states;
mod jobs;
mod memories;
mod news;
mod nodes;
mod operators;
mod pairings;
mod row;
mod schedules;
mod tokens;

pub use admission::{Admission, Applicant};
pub use audit::{AuditFilter, on_behalf_of};
pub use beats::{Beat, BeatCall, BeatEnding, Pulse};
pub use calls::{Binding, Decision, ToolCall};
pub use conversations::{Conversation, Message, Thought, Thoughts, ToolRequest};
pub use database::{Database, Store};
pub use deferred::Deferred;
pub use error::StoreError;
pub use gateways::{GatewayId, Listener, MAX_DATAGRAM, Member, Signal};
pub use goals::{Goal, GoalChange, GoalSource, Priority};
pub use grants::StoredGrant;
pub use inbox::{InboxItem, ItemKind, NewItem};
pub use invites::Invite;
pub use jobs::{Job, JobFilter, NewJob, Waiting};
pub use memories::{Memory, MemoryEntry, MemoryId, MemoryKind, MemoryState, VectorChange};
pub use news::News;
pub use nodes::{Contact, Node, Revocation};
pub use operators::{NoOperator, Operator};
pub use pairings::{Pairing, PairingKind, PairingState};
pub use schedules::{Action, Schedule, ScheduleStatus};
pub use tokens::Token;
