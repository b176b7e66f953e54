//! Making and changing goals, for operators and the model alike.

use hexis_contract::{Goal, GoalChange, NewGoal, Priority};
use hexis_policy::flow::Marks;

use super::{MAX_TITLE, checked, optional};
use crate::{Brain, BrainError};

impl Brain {
    pub async fn create_goal(
        &self,
        new: NewGoal,
        by: &str,
        marks: Marks,
    ) -> Result<Goal, BrainError> {
        let (title, description) = (
            checked("a title", &new.title, MAX_TITLE)?,
            optional("a description", new.description)?,
        );
        let goal = Goal::new(
            title,
            description,
            new.source,
            self.change(new.priority, new.reason, by, marks)?,
        );
        self.store().add_goal(&goal).await?;
        Ok(self.store().find_goal(&goal.id.to_string()).await?)
    }

    pub async fn change_goal(
        &self,
        asked: &str,
        priority: Priority,
        reason: Option<String>,
        by: &str,
        marks: Marks,
    ) -> Result<Goal, BrainError> {
        Ok(self.store().change_goal(asked, self.change(priority, reason, by, marks)?).await?)
    }

    fn change(
        &self,
        priority: Priority,
        reason: Option<String>,
        by: &str,
        marks: Marks,
    ) -> Result<GoalChange, BrainError> {
        Ok(GoalChange {
            priority,
            reason: optional("a reason", reason)?,
            by: by.to_owned(),
            marks,
            at: self.now(),
        })
    }
}
