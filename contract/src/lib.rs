//! The HTTP API's types and endpoints: all that a client and the gateway share. Fields are added,
//! and never renamed or removed.

mod access;
pub mod api;
mod audit;
mod call;
mod capability;
mod conversation;
pub mod endpoint;
mod error;
mod event;
mod extension;
mod goal;
mod heartbeat;
mod inbox;
mod job;
mod job_stream;
mod memory;
mod node;
mod page;
mod provider;
mod schedule;
mod settings;
mod status;
mod tool;

pub use crate::access::*;
pub use crate::audit::*;
pub use crate::call::*;
pub use crate::capability::*;
pub use crate::conversation::*;
pub use crate::error::*;
pub use crate::event::*;
pub use crate::extension::*;
pub use crate::goal::*;
pub use crate::heartbeat::*;
pub use crate::inbox::*;
pub use crate::job::*;
pub use crate::job_stream::*;
pub use crate::memory::*;
pub use crate::node::*;
pub use crate::page::*;
pub use crate::provider::*;
pub use crate::schedule::*;
pub use crate::settings::*;
pub use crate::status::*;
pub use crate::tool::*;
