//! `manage_goals`.

use hexis_contract::{Goal, GoalSource, GoalUpdate, NewGoal, Priority};
use hexis_policy::flow::Marks;
use hexis_policy::gate::Context;
use hexis_policy::links;
use hexis_store::Intake;
use hexis_text as text;
use schemars::JsonSchema;
use serde::Deserialize;

use super::Goals;
use crate::tool::{Group, Tool};
use crate::{Output, ToolContext, ToolError};

/// With this many open, the model creates no more.
const MAX_OPEN: u32 = 100;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct ManageGoals {
    action: Action,
    /// For update and complete.
    #[serde(alias = "goal_id")]
    id: Option<String>,
    /// For create.
    title: Option<String>,
    description: Option<String>,
    /// active, queued, backburner, completed or abandoned.
    #[schemars(with = "Option<String>")]
    priority: Option<Priority>,
    /// user_request, curiosity, identity, derived or external.
    #[schemars(with = "Option<String>")]
    source: Option<GoalSource>,
    /// Why. It is kept with the change.
    reason: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Action {
    List,
    Create,
    Update,
    Complete,
}

impl Tool for ManageGoals {
    type Needs = Goals;

    const NAME: &str = "manage_goals";
    const DESCRIPTION: &str = "List, create, update or complete the goals that you pursue in heartbeats, while the user is away.";
    const GROUP: &Group = &super::GROUP;
    const COST: u32 = 1;
    const RESULT: Marks = Marks::NONE;

    async fn run(self, goals: Self::Needs, context: &ToolContext<'_>) -> Result<Output, ToolError> {
        let Self { action, id, title, description, priority, source, reason } = self;
        let (store, caller) = (&goals.store, context.caller);
        let conceal = |goal: &mut Goal| {
            if !context.may_show(Marks::PRIVATE) {
                goal.hide_private_reasons();
            }
        };
        let mut goal = match action {
            Action::List => {
                let wanted = priority.map_or(Priority::OPEN.to_vec(), |only| vec![only]);
                let mut goals = store.goals(&wanted, 0, MAX_OPEN).await?;
                goals.iter_mut().for_each(conceal);
                goals.retain(|goal| context.may_show(goal.marks()));
                context.take_in(intake(&goals)).await?;
                let lines: Vec<_> = goals.iter().map(describe).collect();
                return Ok(if lines.is_empty() {
                    "There are none.".to_owned()
                } else {
                    lines.join("\n")
                }
                .into());
            }
            Action::Create => {
                if !store.goals(&Priority::OPEN, MAX_OPEN - 1, 1).await?.is_empty() {
                    return Err(format!(
                        "{MAX_OPEN} goals are open. Complete or abandon some first."
                    )
                    .into());
                }
                // Nobody is there to request anything of a beat.
                let source = match source.unwrap_or_default() {
                    GoalSource::UserRequest if caller.context == Context::Heartbeat => {
                        GoalSource::Derived
                    }
                    source => source,
                };
                let (title, priority) =
                    (title.ok_or("create needs a title")?, priority.unwrap_or_default());
                goals
                    .create(
                        NewGoal { title, description, priority, source, reason },
                        &caller.name,
                        caller.marks,
                    )
                    .await?
            }
            Action::Update | Action::Complete => {
                let priority = if matches!(action, Action::Complete) {
                    Some(Priority::Completed)
                } else {
                    priority
                };
                let (id, priority) = (
                    id.ok_or("it needs the goal's id")?,
                    priority.ok_or("update needs a priority")?,
                );
                let mut goal = store.find_goal(&id).await?;
                conceal(&mut goal);
                if !context.may_show(goal.marks()) {
                    return Err(ToolError::Forbidden("that goal is private".into()));
                }
                let update =
                    GoalUpdate { priority: Some(priority), reason, ..GoalUpdate::default() };
                goals.change(&id, update, &caller.name, caller.marks).await?
            }
        };
        conceal(&mut goal);
        context.take_in(intake(std::slice::from_ref(&goal))).await?;
        let mut text = describe(&goal);
        if caller.beat.is_none() && !context.setup.is_heartbeat_on {
            text +=
                "\nHeartbeats are off, so nothing pursues goals until the user runs: hexis start";
        }
        Ok(text.into())
    }
}

/// What reading these brings. A goal that was made with no mark is as good as an operator's message.
pub fn intake(goals: &[Goal]) -> Intake {
    let is_unmarked = |goal: &&Goal| goal.history.first().is_some_and(|it| it.marks == Marks::NONE);
    let words =
        goals.iter().filter(is_unmarked).flat_map(|it| it.description.iter().chain([&it.title]));
    Intake {
        marks: goals.iter().map(Goal::marks).collect(),
        links: words.flat_map(|text| links::typed_in(text)).collect(),
    }
}

pub fn describe(Goal { id, title, description, priority, source, history, .. }: &Goal) -> String {
    let mut line =
        format!("- {} ({priority}, {source}, id {:.8})", text::quote(title), id.to_string());
    line.extend(description.iter().map(|more| format!(": {}", text::quote(more))));
    let reason = history.last().and_then(|change| change.reason.as_ref());
    line.extend(reason.map(|reason| format!(" Last noted: {}", text::quote(reason))));
    line
}
