//! The gateway's brain: the agent's turn, its tools, and the one gate before them.

mod approvals;
pub mod config;
mod deletion;
mod error;
mod event;
mod extensions;
mod gate;
mod grants;
mod intake;
mod mcp;
pub mod provider;
mod questions;
pub mod tool;
mod turn;
mod unattended;
mod voice;

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use hexis_memory::Memories;
use hexis_mesh::Mesh;
use hexis_plugins::Plugins;
use hexis_store::Store;
use jiff::Timestamp;
use tokio::sync::watch;
use tokio_util::sync::CancellationToken;
use uuid::Uuid;

use crate::config::ConfigFiles;
pub use crate::error::BrainError;
pub use crate::event::Events;
pub use crate::gate::ByHand;
pub use crate::grants::{NewGrant, Reach};
pub use crate::mcp::McpTools;
use crate::questions::Questions;
/// Tells the time by which beats, schedules, approvals and grants fall due.
pub type Clock = Arc<dyn Fn() -> Timestamp + Send + Sync>;

pub struct Brain {
    mesh: Arc<Mesh>,
    memories: Arc<Memories>,
    files: ConfigFiles,
    /// Hexis's own state, which no tool may reach.
    hidden: Vec<PathBuf>,
    models: provider::Clients,
    servers: hexis_mcp::Pool,
    plugins: Arc<Plugins>,
    seen_tools: tool::SeenTools,
    /// Those of MCP clients that are under way.
    mcp_calls: Mutex<Vec<Arc<mcp::SharedCall>>>,
    /// Rung whenever an operator decides a call or makes a grant.
    decided: watch::Sender<()>,
    questions: Questions,
    clock: Clock,
    unattended: unattended::State,
    /// The way to end each turn that is under way, by its conversation.
    turns: Mutex<HashMap<Uuid, CancellationToken>>,
}

impl Brain {
    /// Reads no settings and contacts no provider, so the mesh works whatever state those are in.
    pub async fn start(
        mesh: Arc<Mesh>,
        memories: Arc<Memories>,
        files: ConfigFiles,
        hidden: Vec<PathBuf>,
        clock: Clock,
    ) -> Arc<Self> {
        // The turns that these waited in ended with the last gateway process.
        if let Err(error) = mesh.store().withdraw_calls(clock()).await {
            tracing::warn!("Cannot withdraw the last gateway's approvals: {error}");
        }
        let brain = Arc::new(Self {
            mesh,
            memories,
            servers: hexis_mcp::Pool::default(),
            plugins: Plugins::new(files.plugins()),
            seen_tools: tool::SeenTools::default(),
            files,
            hidden,
            models: provider::Clients::default(),
            mcp_calls: Mutex::default(),
            decided: watch::Sender::new(()),
            questions: Questions::default(),
            clock,
            unattended: unattended::State::default(),
            turns: Mutex::default(),
        });
        tokio::spawn(Arc::clone(&brain).listen());
        brain
    }

    pub fn files(&self) -> &ConfigFiles {
        &self.files
    }

    fn now(&self) -> Timestamp {
        (self.clock)()
    }

    fn store(&self) -> &Store {
        self.mesh.store()
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
