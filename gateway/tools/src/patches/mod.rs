//! Self-patching. The agent proposes a change to a plugin or a skill, and only an operator makes it.

mod files;
mod tools;

use std::sync::Arc;

use hexis_contract::{ExtensionKind, Patch};
use hexis_plugins::Plugins;
use hexis_store::{Record, Store, StoredPatch};
use sha2::{Digest, Sha256};

use self::files::Extension;
pub(crate) use self::tools::{ProposePatch, ReadExtension};
use crate::user::Inbox;
use crate::{Clock, Setup, ToolError};

#[derive(Clone)]
pub struct Patches {
    store: Store,
    plugins: Arc<Plugins>,
    inbox: Inbox,
    clock: Clock,
    /// Held from the look at a file until its plugin has loaded.
    changing: Arc<tokio::sync::Mutex<()>>,
}

impl Patches {
    pub(crate) fn new(store: Store, plugins: Arc<Plugins>, clock: Clock) -> Self {
        let inbox = Inbox::new(store.clone(), Arc::clone(&clock));
        Self { store, plugins, inbox, clock, changing: Arc::default() }
    }

    /// The latest first.
    pub async fn all(&self) -> Result<Vec<Patch>, ToolError> {
        Ok(self
            .store
            .records::<StoredPatch>()
            .await?
            .into_iter()
            .rev()
            .map(|it| it.shown)
            .collect())
    }

    pub async fn find(&self, asked: &str) -> Result<StoredPatch, ToolError> {
        let mut all = self.store.records().await?;
        Ok(all.swap_remove(StoredPatch::find(&all, asked)?))
    }

    pub async fn delete(&self, asked: &str) -> Result<(), ToolError> {
        let remove = |all: &mut Vec<StoredPatch>| Ok(all.remove(StoredPatch::find(all, asked)?));
        self.store.edit_records(remove).await.map(drop)
    }

    /// Applies a patch, or reverts it.
    pub async fn set_applied(
        &self,
        asked: &str,
        applied: bool,
        setup: &Setup<'_>,
    ) -> Result<Patch, ToolError> {
        let _alone = self.changing.lock().await;
        let StoredPatch { shown, before, after } = self.find(asked).await?;
        let (from, to) = if applied { (before, after) } else { (after, before) };
        if shown.applied == applied {
            return Err(format!(
                "that patch is {}",
                if applied { "applied already" } else { "not applied" }
            )
            .into());
        }
        let extension = Extension::find(shown.kind, &shown.name, &self.plugins, setup)?;
        let (file, now) = extension.read(Some(&shown.path))?;
        // After a crash, it may have been written and not noted.
        if now != from && now != to {
            return Err(
                format!("{} has changed meanwhile, so it was left as it is", shown.file()).into()
            );
        }
        extension.write(file, &to)?;
        if let Some(why) = self.load(&shown).await.filter(|_| applied) {
            extension.write(file, &from)?;
            self.load(&shown).await;
            return Err(format!(
                "with the patch, the plugin does not load, so it was changed back: {why}"
            )
            .into());
        }
        let digest = Sha256::digest(&to).iter().map(|byte| format!("{byte:02x}")).collect();
        let decision = if applied { "applied" } else { "reverted" };
        self.store.log_patch(&shown, decision, digest, (self.clock)()).await?;
        let note = |all: &mut Vec<StoredPatch>| {
            all.iter_mut()
                .filter(|it| it.id() == shown.id)
                .for_each(|it| it.shown.applied = applied);
            Ok::<_, ToolError>(())
        };
        self.store.edit_records(note).await?;
        Ok(Patch { applied, ..shown })
    }

    /// Why the patch's plugin does not load, if it does not.
    async fn load(&self, patch: &Patch) -> Option<String> {
        if patch.kind == ExtensionKind::Skill {
            return None;
        }
        self.plugins.reload().await.reports.iter().find(|it| it.name == patch.name)?.error.clone()
    }
}
