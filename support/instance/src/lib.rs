//! A gateway's folder, as both executables know it: its key, where it listens and stores, who is
//! running in it, and the tasks that `hexis` gives to `hexis-gateway`.

mod database;
mod error;
mod instance;
mod settings;
pub mod task;

pub use crate::database::Database;
pub use crate::error::InstanceError;
pub use crate::instance::{Instance, Running};
pub use crate::settings::{Settings, overlap};
