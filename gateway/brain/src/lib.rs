//! The gateway's brain: the agent's turn, its providers, the gate before its tools, and what it does
//! while nobody is there.

pub mod config;
pub mod consent;
mod deletion;
mod error;
mod gate;
mod grants;
mod mcp;
mod problems;
pub mod provider;
mod reachability;
mod turn;
mod unattended;
mod voice;

use std::convert::Infallible;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use hexis_memory::Memories;
use hexis_mesh::Mesh;
use hexis_plugins::Plugins;
use hexis_store::Store;
use hexis_tools::{Caller, Clock, Services, ToolContext};
use jiff::Timestamp;
use tokio::sync::watch;

use crate::config::{Config, ConfigFiles};
pub use crate::error::BrainError;
pub use crate::gate::ByHand;
pub use crate::grants::{NewGrant, Reach};
pub use crate::mcp::McpTools;
pub use crate::problems::problems;
pub use crate::turn::{ChannelChat, ChatKind, Progress, Turns};

const TEND_EVERY: Duration = Duration::from_secs(30);

pub struct Brain {
    mesh: Arc<Mesh>,
    files: ConfigFiles,
    pub services: Services,
    pub turns: Turns,
    models: provider::Clients,
    /// Those of MCP clients that are under way.
    mcp_calls: Mutex<Vec<Arc<gate::SharedCall>>>,
    /// Rung whenever an operator decides a call or makes a grant.
    decided: watch::Sender<()>,
    clock: Clock,
    unattended: unattended::State,
    reachability: reachability::State,
}

impl Brain {
    /// Reads no settings and contacts no provider, so the mesh works whatever state those are in.
    /// `hidden` is Hexis's own state, which no tool may reach.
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
        let (model, plugins) = (provider::Asker::new(files.clone()), Plugins::new(files.plugins()));
        let brain = Arc::new(Self {
            services: Services::new(
                &mesh,
                memories,
                Arc::new(model),
                plugins,
                Arc::new(files.clone()),
                hidden,
                &clock,
            ),
            mesh,
            files,
            turns: Turns::default(),
            models: provider::Clients::default(),
            mcp_calls: Mutex::default(),
            decided: watch::Sender::new(()),
            clock,
            unattended: unattended::State::default(),
            reachability: reachability::State::default(),
        });
        if let Err(error) = brain.adopt_consents().await {
            tracing::warn!("Cannot record the answer that a model gave to `hexis init`: {error}");
        }
        tokio::spawn(Arc::clone(&brain).listen());
        brain
    }

    /// Loads the plugins, which may have none of the API's `paths`, and keeps their processes and
    /// the MCP servers' as the settings want them.
    pub async fn tend(&self, paths: Vec<String>) -> Infallible {
        self.services.extensions.start(paths);
        loop {
            self.tend_servers();
            self.turns.expire();
            tokio::time::sleep(TEND_EVERY).await;
            self.services.extensions.plugins().revive().await;
        }
    }

    pub fn tend_servers(&self) {
        if let Ok(config) = self.files.load() {
            self.services.extensions.tend_servers(&config.for_tools());
        }
    }

    pub fn files(&self) -> &ConfigFiles {
        &self.files
    }

    fn context<'a>(&'a self, config: &'a Config, caller: &'a Caller) -> ToolContext<'a> {
        ToolContext::new(config.for_tools(), caller, self.store())
    }

    pub fn now(&self) -> Timestamp {
        (self.clock)()
    }

    fn store(&self) -> &Store {
        self.mesh.store()
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
