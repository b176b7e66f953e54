//! The interface that every tool has, and a module for each family of tools.
//!
//! A new tool is one file with a type that implements `Tool`, and one line in the registry. Nothing
//! here decides whether a call may run: running one takes a `Pass` from the gate.

pub mod about;
pub mod accounts;
pub mod agents;
mod beat;
pub mod browser;
mod caller;
mod context;
pub mod documents;
mod entry;
mod error;
mod events;
pub mod execution;
pub mod extensions;
mod files;
mod fit;
pub mod groups;
pub mod making;
pub mod memory;
mod messages;
pub mod nodes;
pub mod patches;
pub mod persona;
pub mod planning;
pub mod registry;
mod schema;
pub mod servers;
mod services;
mod setup;
pub mod skills;
mod tool;
pub mod transcription;
pub mod user;
pub mod vault;
pub mod web;
pub mod words;

use std::sync::{Mutex, MutexGuard, PoisonError};

pub use crate::beat::BeatState;
pub use crate::caller::Caller;
pub use crate::context::ToolContext;
pub use crate::entry::{Entry, Source, catalogue};
pub use crate::error::ToolError;
pub use crate::events::{EventSink, Events};
pub use crate::fit::fit_schema;
pub use crate::services::{Clock, Services};
pub use crate::setup::{Setup, ToolSettings};
pub use crate::tool::{GrantScope, Image, Output, Prepared};

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
