//! The gateway's HTTP API, and its start and stop.

mod error;
mod gateway;
mod http;
mod instance;
pub mod model;
mod settings;
mod upkeep;

pub use error::GatewayError;
pub use gateway::run;
pub use http::document as openapi;
pub use instance::{Instance, Running};
pub use settings::Settings;
