//! What tools work through. Each tool names the few that it needs, and gets no others.

use std::path::PathBuf;
use std::sync::Arc;

use hexis_documents::Documents;
use hexis_memory::{LanguageModel, Memories};
use hexis_mesh::Mesh;
use hexis_mind::Mind;
use hexis_plugins::Plugins;
use jiff::Timestamp;

use crate::accounts::{Accounts, Contacts};
use crate::agents::{Conversations, Council};
use crate::browser::Tabs;
use crate::execution::Runner;
use crate::extensions::Extensions;
use crate::files::Workspaces;
use crate::making::PaidJobs;
use crate::messages::Outbox;
use crate::nodes::Nodes;
use crate::patches::Patches;
use crate::planning::{Backlog, Goals, Schedules};
use crate::tool::Service;
use crate::user::{Inbox, Questions};
use crate::vault::Keyring;

/// Tells the time by which beats, schedules, approvals and grants fall due.
pub type Clock = Arc<dyn Fn() -> Timestamp + Send + Sync>;

macro_rules! services {
    ($($visibility:vis $field:ident: $service:ty,)+) => {
        pub struct Services {
            $($visibility $field: $service,)+
        }

        $(impl Service for $service {
            fn pick(services: &Services) -> Self {
                services.$field.clone()
            }
        })+
    };
}

services! {
    pub nodes: Nodes,
    pub memories: Arc<Memories>,
    pub documents: Arc<Documents>,
    pub mind: Arc<Mind>,
    pub goals: Goals,
    pub backlog: Backlog,
    pub accounts: Accounts,
    pub contacts: Contacts,
    pub schedules: Schedules,
    pub inbox: Inbox,
    pub questions: Questions,
    pub extensions: Extensions,
    pub patches: Patches,
    conversations: Conversations,
    council: Council,
    paid_jobs: PaidJobs,
    workspaces: Workspaces,
    runner: Runner,
    tabs: Tabs,
    outbox: Outbox,
    keyring: Arc<dyn Keyring>,
    clock: Clock,
}

impl Services {
    /// Ends the programs that tools keep between calls, and deletes their folders.
    pub fn close(&self) {
        self.tabs.close();
        self.runner.close();
    }

    /// `hidden` is Hexis's own state, which no tool may reach.
    pub fn new(
        mesh: &Arc<Mesh>,
        memories: Arc<Memories>,
        model: Arc<dyn LanguageModel>,
        plugins: Arc<Plugins>,
        keyring: Arc<dyn Keyring>,
        hidden: Vec<PathBuf>,
        clock: &Clock,
    ) -> Self {
        let store = mesh.store();
        let accounts = Accounts::new(keyring.clone(), store.clone());
        let workspaces = Workspaces::new(hidden);
        Self {
            patches: Patches::new(store.clone(), Arc::clone(&plugins), Arc::clone(clock)),
            conversations: Conversations(store.clone()),
            council: Council { store: store.clone(), model: Arc::clone(&model) },
            paid_jobs: PaidJobs {
                store: store.clone(),
                workspaces: workspaces.clone(),
                clock: Arc::clone(clock),
            },
            runner: Runner::new(workspaces.clone()),
            contacts: Contacts::new(accounts.clone()),
            backlog: Backlog::new(store.clone(), Arc::clone(clock)),
            accounts,
            keyring,
            nodes: Nodes::new(Arc::clone(mesh)),
            documents: Arc::new(Documents::new(store.clone(), Arc::clone(&memories), model)),
            memories,
            mind: Arc::new(Mind::new(store.clone())),
            clock: Arc::clone(clock),
            goals: Goals::new(store.clone(), Arc::clone(clock)),
            schedules: Schedules::new(Arc::clone(mesh), Arc::clone(clock)),
            inbox: Inbox::new(store.clone(), Arc::clone(clock)),
            questions: Questions::default(),
            extensions: Extensions::new(plugins),
            workspaces,
            tabs: Tabs::default(),
            outbox: Outbox(store.clone()),
        }
    }
}
