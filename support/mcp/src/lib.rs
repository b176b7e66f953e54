//! MCP, on rmcp. A [`Server`] is somebody else's, as its client sees it, and a [`Toolbox`] is what
//! Hexis serves.

mod child;
mod connection;
mod error;
mod front;
mod http;
mod launch;
mod pool;
mod progress;
mod server;
mod tool;

use std::sync::{Mutex, MutexGuard, PoisonError};

pub use rmcp::model::{CallToolResult as ToolResult, JsonObject as Arguments};

pub use crate::child::end_all;
pub use crate::error::{Fault, McpError};
pub use crate::front::{Caller, HttpFront, Toolbox, http_front, offered, serve_stdio};
pub use crate::launch::{Launch, Program, Remote, host_environment};
pub use crate::pool::Pool;
pub use crate::progress::Progress;
pub use crate::server::Server;
pub use crate::tool::{Definition, Image, Listing, Reply};

/// The largest message from a server.
pub const MAX_MESSAGE: usize = 16 << 20;

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
