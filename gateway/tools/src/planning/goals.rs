//! Making and changing goals.

use hexis_contract::{Goal, GoalChange, NewGoal, Priority};
use hexis_policy::flow::Marks;
use hexis_store::Store;

use crate::words::{MAX_TITLE, checked, optional};
use crate::{Clock, ToolError};

#[derive(Clone)]
pub struct Goals {
    pub(super) store: Store,
    clock: Clock,
}

impl Goals {
    pub(crate) fn new(store: Store, clock: Clock) -> Self {
        Self { store, clock }
    }

    pub async fn create(&self, new: NewGoal, by: &str, marks: Marks) -> Result<Goal, ToolError> {
        let (title, description) = (
            checked("a title", &new.title, MAX_TITLE)?,
            optional("a description", new.description)?,
        );
        let goal = Goal::new(
            title,
            description,
            new.source,
            self.entry(new.priority, new.reason, by, marks)?,
        );
        self.store.add_goal(&goal).await?;
        Ok(self.store.find_goal(&goal.id.to_string()).await?)
    }

    pub async fn change(
        &self,
        asked: &str,
        priority: Priority,
        reason: Option<String>,
        by: &str,
        marks: Marks,
    ) -> Result<Goal, ToolError> {
        Ok(self.store.change_goal(asked, self.entry(priority, reason, by, marks)?).await?)
    }

    fn entry(
        &self,
        priority: Priority,
        reason: Option<String>,
        by: &str,
        marks: Marks,
    ) -> Result<GoalChange, ToolError> {
        Ok(GoalChange {
            priority,
            reason: optional("a reason", reason)?,
            by: by.to_owned(),
            marks,
            at: (self.clock)(),
        })
    }
}
