//! What each of the API's endpoints does, with no HTTP in it. An operation takes its endpoint's type
//! from `hexis-contract`, and returns that endpoint's answer.

pub mod approvals;
pub mod audit;
pub mod backup;
mod caller;
pub mod channels;
pub mod chat;
pub mod config;
pub mod consents;
pub mod copies;
pub mod desk;
pub mod documents;
mod error;
pub mod exchange;
pub mod files;
pub mod goals;
pub mod heartbeat;
pub mod inbox;
pub mod ingest;
pub mod jobs;
pub mod learning;
pub mod maturity;
pub mod memories;
pub mod nodes;
pub mod operators;
mod page;
pub mod persona;
pub mod plugins;
pub mod retention;
pub mod schedules;
pub mod servers;
mod services;
pub mod skills;
pub mod status;
mod streams;
mod time;
pub mod tokens;
pub mod tools;
pub mod watch;

pub use crate::caller::{Access, Caller};
pub use crate::error::{OperationError, Result};
pub use crate::services::{Gateway, Parts, Setup};
pub use crate::streams::{Download, Events, JobEvents, Upload};
