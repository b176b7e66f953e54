//! The note of where the audit chain ends.

use std::collections::BTreeMap;
use std::convert::Infallible;
use std::path::PathBuf;
use std::time::Duration;

use hexis_audit::Head;
use hexis_files::{self as files, FileError};
use hexis_instance::{Database, Instance};
use hexis_store::Store;

const ANCHOR_EVERY: Duration = Duration::from_secs(1);

/// The audit chain's end, kept outside the database, so that deleting the last entries shows, and so
/// does losing the database or the key.
pub struct Anchor {
    path: PathBuf,
    /// For each database that this folder's gateway has used.
    heads: BTreeMap<String, Head>,
    database: String,
    store: Store,
}

impl Anchor {
    pub fn recall(
        instance: &Instance,
        database: &Database,
        store: &Store,
    ) -> Result<Self, FileError> {
        let (path, database) = (instance.anchor_path(), name(instance, database));
        let heads: BTreeMap<String, Head> = files::read_toml(&path)?.unwrap_or_default();
        store.expect_audit(heads.get(&database).cloned().unwrap_or_default());
        Ok(Self { path, heads, database, store: store.clone() })
    }

    /// Where the chain of `database` ended when it was last noted, if the instance has used it.
    pub fn noted(instance: &Instance, database: &Database) -> Result<Option<Head>, FileError> {
        let mut heads: BTreeMap<String, Head> =
            files::read_toml(&instance.anchor_path())?.unwrap_or_default();
        Ok(heads.remove(&name(instance, database)))
    }

    /// For a database whose contents were replaced. A damaged note is replaced too.
    pub fn renew(instance: &Instance, database: &Database) -> Result<(), FileError> {
        let path = instance.anchor_path();
        let mut heads: BTreeMap<String, Head> =
            files::read_toml(&path).ok().flatten().unwrap_or_default();
        heads.insert(name(instance, database), Head::default());
        files::write_toml(&path, &heads)
    }

    pub async fn keep(&mut self) -> Infallible {
        loop {
            tokio::time::sleep(ANCHOR_EVERY).await;
            let _ = self.store.follow_audit().await;
            self.save().await;
        }
    }

    /// A failure, as on a full disk, leaves the older end, and the next call tries again.
    pub async fn save(&mut self) {
        let head = self.store.known_audit_head();
        if self.heads.get(&self.database).is_none_or(|saved| head.seq > saved.seq) {
            let (path, mut heads) = (self.path.clone(), self.heads.clone());
            heads.insert(self.database.clone(), head);
            let write = move || files::write_toml(&path, &heads).map(|()| heads);
            if let Ok(Ok(saved)) = tokio::task::spawn_blocking(write).await {
                self.heads = saved;
            }
        }
    }
}

/// The embedded database is named without its path, since it moves with the folder.
fn name(instance: &Instance, database: &Database) -> String {
    if instance.is_embedded(database) { "sqlite".to_owned() } else { database.to_string() }
}
