//! How a conversation takes on the marks of what it reads. They are stored before the text is.

use hexis_memory::{Kind, MemoryError, Recall};
use hexis_policy::flow::Marks;
use hexis_policy::gate::Context;
use hexis_store::{Intake, StoreError};

use crate::lock;
use crate::tool::Scene;

impl Scene<'_> {
    pub async fn take_in(&self, mut more: Intake) -> Result<(), StoreError> {
        let is_new = {
            let known = lock(&self.caller.intake);
            more.links.retain(|link| !known.links.contains(link));
            !more.links.is_empty() || known.marks | more.marks != known.marks
        };
        if let Some(conversation) = self.caller.conversation.filter(|_| is_new) {
            self.brain.store().take_in(conversation, &more).await?;
        }
        let mut known = lock(&self.caller.intake);
        known.marks |= more.marks;
        known.links.extend(more.links);
        Ok(())
    }

    pub async fn mark(&self, marks: Marks) -> Result<(), StoreError> {
        self.take_in(Intake { marks, ..Intake::default() }).await
    }

    /// Whether the caller may read text with these marks. A voice's replies are said in a room, and
    /// no gate stands between an MCP client and the web.
    pub fn may_show(&self, marks: Marks) -> bool {
        let is_private = |room| self.config.settings.voice.is_private(room);
        marks.may_show(match self.caller.context {
            Context::Chat | Context::Heartbeat => true,
            Context::Voice => self.caller.room.as_ref().is_some_and(is_private),
            Context::Mcp => false,
        })
    }

    /// The memories that the caller may read, and now counts as having read.
    pub async fn recall(
        &self,
        query: &str,
        kind: Option<Kind>,
        limit: usize,
    ) -> Result<Recall, MemoryError> {
        let mut recall = self.brain.memories.recall(query, kind, limit).await?;
        recall.found.retain(|found| self.may_show(found.memory.marks));
        self.mark(recall.found.iter().map(|found| found.memory.marks).collect()).await?;
        Ok(recall)
    }
}
