//! The results of background jobs, which a turn takes in before its message and between its steps.

use hexis_contract::Event;
use hexis_policy::flow::Marks;
use hexis_store::StoreError;
use jiff::Timestamp;

use super::{Surface, Turn};

/// Further ones wait for the next step, so that a small model's context has room.
const AT_ONCE: usize = 4;

impl Turn {
    pub(super) async fn hear_results(&mut self) -> Result<(), StoreError> {
        let store = self.brain.store();
        for result in store.hear_results(self.conversation, AT_ONCE, Timestamp::now()).await? {
            // A note from another conversation may have brought marks since this turn began.
            let marks = store.intake(self.conversation).await?.marks | Marks::FOREIGN;
            if self.context().may_show(marks) {
                self.context().mark(marks).await?;
                self.window.push(result.into(), None);
            }
        }
        Ok(())
    }

    /// Only in a chat that somebody watches. Otherwise they go to the inbox.
    pub(super) async fn show_results(&self) -> Result<(), StoreError> {
        let sink = &self.caller.events;
        if matches!(self.surface, Surface::Chat(_)) && sink.has_client() {
            for result in self.brain.store().claim_results(self.conversation).await? {
                sink.tell(Event::Background(result));
            }
        }
        Ok(())
    }
}
