//! `manage_schedule`. It reaches only the schedules that the agent made, and runs no alias.

use hexis_contract::{NewSchedule, Schedule};
use hexis_policy::flow::Marks;
use hexis_policy::timing::Kind;
use hexis_text as text;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::Schedules;
use crate::tool::{Group, Tool};
use crate::{Output, ToolContext, ToolError};

const MAX_ACTIVE: usize = 100;
const LEAST_MINUTES: f64 = 5.0;
const NAME_CHARACTERS: usize = 40;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct ManageSchedule {
    action: Action,
    /// For delete.
    id: Option<String>,
    /// What the user is told each time.
    message: Option<String>,
    /// In place of a message: the title of a goal that you get each time.
    goal: Option<String>,
    /// Once: a local time such as 2030-01-31T08:00, or 08:00 for the next such time.
    run_at: Option<String>,
    every_minutes: Option<f64>,
    /// Every day, or with a weekday every week: a time such as 08:00.
    time: Option<String>,
    /// One, or several like mon-fri.
    weekday: Option<String>,
    /// An IANA name, only if the user names a place.
    timezone: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Action {
    List,
    Create,
    Delete,
}

impl Tool for ManageSchedule {
    type Needs = Schedules;

    const NAME: &str = "manage_schedule";
    const DESCRIPTION: &str = "Create, list or delete reminders. To create one, give one of run_at, every_minutes and time.";
    const GROUP: &Group = &super::GROUP;
    const COST: u32 = 1;
    const RESULT: Marks = Marks::NONE;

    async fn run(
        self,
        schedules: Self::Needs,
        context: &ToolContext<'_>,
    ) -> Result<Output, ToolError> {
        let store = &schedules.store;
        let mut own = store.agents_schedules().await?;
        let said = match self.action {
            Action::List => {
                own.retain(|schedule| context.may_show(schedule.marks));
                context.mark(own.iter().map(|schedule| schedule.marks).collect()).await?;
                match own.is_empty() {
                    true => "You have made none.".to_owned(),
                    false => own.iter().map(describe).collect::<Vec<_>>().join("\n"),
                }
            }
            Action::Create if own.len() >= MAX_ACTIVE => {
                return Err(format!("you have {MAX_ACTIVE} already. Delete some first.").into());
            }
            Action::Create => describe(
                &schedules
                    .create(self.into_new()?, None, context.caller.marks, context.setup.zone())
                    .await?,
            ),
            Action::Delete => {
                let schedule = store.find_schedule(&self.id.ok_or("delete needs an id")?).await?;
                if schedule.operator.is_some() {
                    return Err(ToolError::Forbidden(
                        "an operator made that one, and only an operator can delete it".into(),
                    ));
                }
                store.end_schedule(schedule.id, false).await?;
                "Deleted.".to_owned()
            }
        };
        Ok(said.into())
    }
}

impl ManageSchedule {
    fn into_new(self) -> Result<NewSchedule, ToolError> {
        let given = |text: Option<String>| text.filter(|text| !text.is_empty());
        let every = self.every_minutes.filter(|minutes| *minutes != 0.0);
        let (kind, schedule) =
            match (given(self.run_at), every, given(self.time), given(self.weekday)) {
                (Some(at), None, None, None) => (Kind::Once, json!({"run_at": at})),
                (None, Some(LEAST_MINUTES..), None, None) => {
                    (Kind::Interval, json!({"every_minutes": every}))
                }
                (None, Some(_), None, None) => {
                    return Err(format!("every_minutes is at least {LEAST_MINUTES}").into());
                }
                (None, None, Some(time), None) => (Kind::Daily, json!({"time": time})),
                (None, None, Some(time), Some(day)) => {
                    (Kind::Days, json!({"days": day, "time": time}))
                }
                _ => {
                    return Err(
                        "give one of run_at, every_minutes and time. A weekday goes with a time."
                            .into(),
                    );
                }
            };
        let (action, field, said) = match (given(self.message), given(self.goal)) {
            (Some(message), None) => ("queue_user_message", "message", message),
            (None, Some(title)) => ("create_goal", "title", title),
            _ => return Err("give either a message or a goal".into()),
        };
        let name = said.trim().chars().take(NAME_CHARACTERS).collect();
        let payload = Value::from_iter([(field, said)]);
        Ok(NewSchedule {
            name,
            kind,
            schedule,
            action: action.to_owned(),
            payload,
            timezone: given(self.timezone),
        })
    }
}

fn describe(schedule: &Schedule) -> String {
    let local = |time: jiff::Timestamp| {
        time.to_zoned_datetime(schedule.zone()).strftime("%A %F %R %Z").to_string()
    };
    let (name, next) =
        (text::quote(&schedule.name), text::join(schedule.times().take(3).map(local)));
    format!("- {name} (id {:.8}), {}. Next: {next}", schedule.id.to_string(), schedule.timing)
}
