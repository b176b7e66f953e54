//! The gateway's HTTP API, and its start and stop.

pub mod backup;
mod error;
mod gateway;
mod http;
mod instance;
mod listener;
pub mod model;
mod settings;
mod upkeep;

pub use error::GatewayError;
pub use gateway::run;
pub use hexis_store::Database;
pub use http::document as openapi;
pub use instance::{Instance, Running};
pub use settings::Settings;
