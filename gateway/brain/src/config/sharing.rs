//! Keeps the settings, the secrets and the MCP servers alike on gateways that share a database.
//!
//! Each gateway still reads and edits its own files, by hand too and while it is stopped. It notes
//! what it last agreed on with the database, and so can tell whose side has changed.

use std::collections::BTreeMap;
use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use hexis_files::{self as files, FileError};
use hexis_secrets::{Seal, Secrets};
use hexis_store::Store;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use tokio::sync::Mutex;

use super::merge::merge;
use super::{ConfigError, ConfigFiles};

/// Keys first, so that no setting arrives before the key that it needs.
const SHARED: [&str; 3] = [Secrets::FILE, "mcp.toml", "config.toml"];
pub(super) const AGREED: &str = "shared.toml";
const EVERY: Duration = Duration::from_secs(1);

pub struct Sharing {
    files: ConfigFiles,
    pub(super) store: Store,
    seal: Seal,
    busy: Mutex<()>,
}

/// A file as it was at one time. Versions are times, so that they rise across a restore too.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
struct Version {
    version: i64,
    text: String,
}

#[derive(Debug, thiserror::Error)]
pub enum SharingError {
    #[error(transparent)]
    File(#[from] FileError),
    #[error(transparent)]
    Store(#[from] hexis_store::StoreError),
    #[error("this gateway's are not passed on while {0}")]
    Broken(ConfigError),
}

impl Sharing {
    /// From now on, `files` renews a login only in turn with the other gateways.
    pub fn new(files: ConfigFiles, store: Store, seal: Seal) -> Arc<Self> {
        let sharing = Arc::new(Self { files, store, seal, busy: Mutex::new(()) });
        let _ = sharing.files.sharing.set(Arc::downgrade(&sharing));
        sharing
    }

    /// A failure that lasts is logged once.
    pub async fn keep(&self) -> Infallible {
        let mut known = None;
        while self.store.is_shared() {
            tokio::time::sleep(EVERY).await;
            let failure =
                self.exchange().await.err().map(|why| hexis_text::escape(&why.to_string()));
            if let Some(new) = failure.as_ref().filter(|_| failure != known) {
                tracing::warn!("Cannot share the settings with other gateways: {new}");
            }
            known = failure;
        }
        std::future::pending().await
    }

    /// Takes what the others have changed, and gives them what has changed here.
    pub async fn exchange(&self) -> Result<(), SharingError> {
        let _alone = self.busy.lock().await;
        while self.store.is_shared() && !self.try_to_exchange().await? {}
        Ok(())
    }

    /// `false` if another gateway came first.
    async fn try_to_exchange(&self) -> Result<bool, SharingError> {
        let stored = self.store.shared_files().await?;
        let mut outgoing = Vec::new();
        for name in SHARED {
            let row = stored.iter().find(|(found, ..)| found == name);
            let theirs = row.and_then(|(_, version, sealed)| {
                Some(Version {
                    version: *version,
                    text: String::from_utf8(self.seal.open(name, sealed)?).ok()?,
                })
            });
            let earlier = row.map_or(0, |(_, version, _)| *version);
            outgoing.extend(self.take(name, theirs)?.map(|ours| (name, earlier, ours)));
        }
        if !outgoing.is_empty() {
            self.files.load().map_err(SharingError::Broken)?;
        }
        for (name, earlier, ours) in outgoing {
            let version = Timestamp::now().as_millisecond().max(earlier.max(ours.version) + 1);
            let sealed = self.seal.close(name, ours.text.as_bytes()).unwrap_or_default();
            if !self.store.share_file(name, earlier, version, sealed).await? {
                return Ok(false);
            }
            self.agree(name, Version { version, ..ours })?;
        }
        Ok(true)
    }

    /// Brings `theirs` into the file. Returns the file, with the version last agreed on, if the
    /// database lacks some of it.
    fn take(&self, name: &str, theirs: Option<Version>) -> Result<Option<Version>, FileError> {
        let (_editing, path) = (self.files.lock()?, self.files.folder.join(name));
        let (ours, agreed) = (files::read(&path)?.unwrap_or_default(), self.agreed()?.remove(name));
        let last = agreed.as_ref().map_or(0, |agreed| agreed.version);
        // An older version is that of a database that has gone back in time.
        let Some(theirs) = theirs.filter(|theirs| theirs.version >= last) else {
            return Ok(
                (!ours.is_empty() || last > 0).then_some(Version { version: last, text: ours })
            );
        };
        let text = match &agreed {
            _ if ours == theirs.text => Some(ours.clone()),
            Some(agreed) if agreed.text == ours => Some(theirs.text.clone()),
            Some(agreed) if agreed.text == theirs.text => Some(ours.clone()),
            Some(agreed) => merge(&agreed.text, &ours, &theirs.text),
            None => {
                if !ours.is_empty() {
                    let aside = path.with_extension("toml.before-sharing");
                    files::replace(&aside, ours.as_bytes())?;
                    tracing::warn!(
                        "{name} is now that of the other gateways. This one's own is in {}",
                        aside.display()
                    );
                }
                Some(theirs.text.clone())
            }
        };
        // Ours is broken, which is reported when it is to be passed on.
        let Some(text) = text else { return Ok(Some(Version { version: last, text: ours })) };
        if text != ours {
            files::replace(&path, text.as_bytes())?;
        }
        let to_give = (text != theirs.text).then_some(Version { version: theirs.version, text });
        if agreed.as_ref() != Some(&theirs) {
            self.agree(name, theirs)?;
        }
        Ok(to_give)
    }

    fn agreed(&self) -> Result<BTreeMap<String, Version>, FileError> {
        Ok(files::read_toml(&self.files.folder.join(AGREED))?.unwrap_or_default())
    }

    fn agree(&self, name: &str, version: Version) -> Result<(), FileError> {
        let mut agreed = self.agreed()?;
        agreed.insert(name.to_owned(), version);
        files::write_toml(&self.files.folder.join(AGREED), &agreed)
    }
}
