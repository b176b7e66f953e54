//! Making schedules, for operators and the model alike.

use hexis_contract::{Action, NewSchedule, Schedule, ScheduleStatus, Zone};
use hexis_policy::flow::Marks;
use hexis_policy::timing::Timing;
use hexis_protocol::JobId;
use hexis_text as text;
use serde_json::{Value, json};
use uuid::Uuid;

use super::{MAX_TEXT, MAX_TITLE, checked, optional, runs};
use crate::{Brain, BrainError};

const PAYLOADS: [(&str, &str); 3] = [
    ("queue_user_message", r#"{"message": "Water the plants"}"#),
    ("create_goal", r#"{"title": "Review the week", "priority": "active"}"#),
    ("run_alias", r#"{"node": "nas", "alias": "backup", "args": [], "timeout_seconds": 3600}"#),
];

impl Brain {
    /// `operator` is `None` for the agent.
    pub async fn create_schedule(
        &self,
        new: NewSchedule,
        operator: Option<&str>,
        marks: Marks,
    ) -> Result<Schedule, BrainError> {
        let (name, now) = (checked("a name", &new.name, MAX_TITLE)?, self.now());
        let zone = match new.timezone {
            None => self.files.load()?.settings.zone(),
            Some(name) => Zone::try_from(name).map_err(BrainError::Invalid)?.0,
        };
        let timing =
            Timing::parse(new.kind, &new.schedule, &zone, now).map_err(BrainError::Invalid)?;
        let action = self.vet(action(&new.action, new.payload, &name)?, operator).await?;
        let schedule = Schedule {
            id: Uuid::new_v4(),
            name,
            next_at: timing.next(now, &zone, now),
            timing,
            action,
            timezone: zone.iana_name().map(str::to_owned),
            status: ScheduleStatus::Active,
            operator: operator.map(str::to_owned),
            marks,
            runs: 0,
            job: None,
            created_at: now,
            last_at: None,
        };
        self.store().add_schedule(&schedule).await?;
        Ok(schedule)
    }

    async fn vet(&self, mut action: Action, operator: Option<&str>) -> Result<Action, BrainError> {
        let order = runs::order(JobId::random(), &action);
        match (&mut action, order.filter(|_| operator.is_some())) {
            (Action::QueueUserMessage { message }, _) => {
                *message = checked("a message", message, MAX_TEXT)?
            }
            (Action::CreateGoal { title, description, .. }, _) => {
                *title = checked("a title", title, MAX_TITLE)?;
                *description = optional("a description", description.take())?;
            }
            // By its id, so that a node which takes over the name gets no job.
            (Action::RunAlias { node, .. }, Some(order)) => {
                *node = self.mesh.preview(&order).await?.node.id.to_string()
            }
            (Action::RunAlias { .. }, None) => {
                return Err(BrainError::Invalid(
                    "only an operator can schedule an alias".to_owned(),
                ));
            }
        }
        Ok(action)
    }
}

fn action(action: &str, payload: Value, name: &str) -> Result<Action, BrainError> {
    let Some((_, example)) = PAYLOADS.iter().find(|(known, _)| *known == action) else {
        let known = text::join(PAYLOADS.map(|(name, _)| name));
        return Err(BrainError::Invalid(format!(
            "there is no action {}. There are: {known}.",
            text::quote(action)
        )));
    };
    let payload = match (payload, action) {
        (Value::Null, "queue_user_message") => json!({"message": name}),
        (Value::Null, "create_goal") => json!({"title": name}),
        (Value::Null, _) => json!({}),
        (given, _) => given,
    };
    serde_json::from_value(json!({"action": action, "payload": payload})).map_err(|why| {
        let why = text::escape(&why.to_string());
        BrainError::Invalid(format!(
            "that is no payload for {action}: {why}. Write it like this: {example}"
        ))
    })
}
