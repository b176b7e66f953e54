//! What operations work with.

use std::sync::Arc;

use hexis_brain::config::{Config, ConfigFiles, Sharing};
use hexis_brain::{Brain, McpTools};
use hexis_channels::Channels;
use hexis_instance::{Database, Instance, Running, Settings};
use hexis_memory::Memories;
use hexis_mesh::Mesh;
use hexis_mind::Mind;
use hexis_protocol::{JoinUrl, Secret};
use hexis_store::{Store, inspect};
use tokio::sync::{Mutex, RwLock};

use crate::Result;
use crate::copies::Copies;

/// A gateway that runs.
pub struct Gateway {
    pub setup: Arc<Setup>,
    pub(crate) store: Store,
    pub(crate) mesh: Arc<Mesh>,
    pub(crate) memories: Arc<Memories>,
    pub(crate) brain: Arc<Brain>,
    pub(crate) running: Running,
    pub(crate) url: JoinUrl,
    pub(crate) copies: Copies,
    /// The digest of the CLI's token. That token belongs to the folder, not to the database.
    pub(crate) cli_token: RwLock<String>,
}

/// A gateway's folder. The operations on this alone work whether or not the gateway runs.
pub struct Setup {
    pub(crate) instance: Instance,
    pub(crate) files: ConfigFiles,
    /// `None` stands for those that are remembered.
    settings: Option<Settings>,
    pub(crate) running: Option<Parts>,
    /// Held from the look at what an edit was of until the edit is made.
    pub(crate) editing: Mutex<()>,
}

/// The parts of a gateway that has started.
#[derive(Clone)]
pub struct Parts {
    pub store: Store,
    pub mesh: Arc<Mesh>,
    pub memories: Arc<Memories>,
    pub brain: Arc<Brain>,
    pub channels: Arc<Channels>,
    pub sharing: Arc<Sharing>,
}

impl Gateway {
    pub fn new(
        setup: Setup,
        parts: Parts,
        running: Running,
        url: JoinUrl,
        cli_token: &Secret,
    ) -> Self {
        let Parts { store, mesh, memories, brain, .. } = parts.clone();
        let setup = Arc::new(Setup { running: Some(parts), files: brain.files().clone(), ..setup });
        let cli_token = cli_token.digest().into();
        Self {
            setup,
            store,
            mesh,
            memories,
            brain,
            running,
            url,
            copies: Copies::default(),
            cli_token,
        }
    }

    /// What Hexis serves to MCP clients.
    pub fn mcp_tools(&self) -> McpTools {
        McpTools(Arc::clone(&self.brain))
    }

    pub(crate) fn mind(&self) -> &Mind {
        &self.brain.services.mind
    }

    pub(crate) fn config(&self) -> Result<Config> {
        Ok(self.setup.files.load()?)
    }

    pub(crate) async fn note_revoked(&self) {
        hexis_backup::revoked::note(&self.store, &self.setup.instance).await;
    }
}

impl Setup {
    pub fn new(instance: Instance, settings: Option<Settings>) -> Self {
        let files = ConfigFiles::new(instance.folder());
        Self { files, instance, settings, running: None, editing: Mutex::default() }
    }

    pub(crate) fn mesh(&self) -> Option<&Mesh> {
        self.running.as_ref().map(|parts| &*parts.mesh)
    }

    pub(crate) fn brain(&self) -> Option<&Arc<Brain>> {
        self.running.as_ref().map(|parts| &parts.brain)
    }

    /// Exchanges changes with the other gateways of a cluster. After a failure, that is tried again soon.
    pub(crate) async fn share(&self) {
        if let Some(parts) = &self.running {
            let _ = parts.sharing.exchange().await;
            parts.brain.note_tools().await;
        }
    }

    pub(crate) fn settings(&self) -> Result<Settings> {
        Ok(self.settings.clone().map_or_else(|| self.instance.settings(), Ok)?)
    }

    pub(crate) fn database(&self) -> Result<Database> {
        Ok(self.instance.database(&self.settings()?)?)
    }

    pub(crate) async fn require_node(&self, name: &str) -> Result {
        Ok(inspect::find_node(&self.database()?, name).await.map(drop)?)
    }
}
