//! What waits for the user.

use hexis_contract::InboxItem;
use hexis_store::{NewItem, Store};
use sha2::{Digest, Sha256};

use crate::words::{MAX_TEXT, checked};
use crate::{Clock, ToolError};

/// The sender of the model's own items.
pub(crate) const AGENT: &str = "the agent";

#[derive(Clone)]
pub struct Inbox {
    store: Store,
    clock: Clock,
}

impl Inbox {
    pub(crate) fn new(store: Store, clock: Clock) -> Self {
        Self { store, clock }
    }

    /// Answers an item or, with no answer, dismisses it. That starts no work.
    pub async fn close(&self, asked: &str, answer: Option<&str>) -> Result<InboxItem, ToolError> {
        let answer = answer.map(|answer| checked("an answer", answer, MAX_TEXT)).transpose()?;
        let id = self.store.find_item(asked).await?.id;
        Ok(self.store.close_item(id, answer.as_deref(), (self.clock)()).await?)
    }

    /// While an item with the same `occasion` and text is open, this only counts that up.
    pub(crate) async fn file(&self, occasion: &str, item: NewItem) -> Result<InboxItem, ToolError> {
        let topic = format!("{occasion} {:02x?}", &Sha256::digest(&item.text)[..16]);
        Ok(self.store.file_item(&item.about(topic), (self.clock)()).await?)
    }

    pub(super) fn today(&self) -> String {
        (self.clock)().strftime("%F").to_string()
    }
}
