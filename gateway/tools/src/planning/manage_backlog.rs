//! `manage_backlog`.

use hexis_contract::{Todo, TodoEdit, TodoOwner, TodoPriority, TodoStatus};
use hexis_policy::flow::Marks;
use hexis_store::Record;
use hexis_text as text;
use schemars::JsonSchema;
use serde::Deserialize;

use super::Backlog;
use crate::tool::{Group, Tool};
use crate::words::{MAX_TEXT, glimpse};
use crate::{Output, ToolContext, ToolError};

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct ManageBacklog {
    action: Action,
    /// For all but create and list.
    #[serde(alias = "item_id")]
    id: Option<String>,
    title: Option<String>,
    description: Option<String>,
    /// list shows the open ones unless this is given.
    status: Option<TodoStatus>,
    priority: Option<TodoPriority>,
    /// Heartbeats work on those of the agent, and on shared ones. The default is user.
    owner: Option<TodoOwner>,
    /// The id of the item that it is a step of.
    #[serde(alias = "parent_id")]
    parent: Option<String>,
    tags: Option<Vec<String>>,
    /// How far you have come, for when you go on.
    checkpoint: Option<String>,
}

#[derive(Deserialize, JsonSchema, PartialEq)]
#[serde(rename_all = "snake_case")]
enum Action {
    Create,
    Update,
    Delete,
    List,
    Get,
    SetStatus,
    SetCheckpoint,
}

impl Tool for ManageBacklog {
    type Needs = Backlog;

    const NAME: &str = "manage_backlog";
    const DESCRIPTION: &str =
        "Keep the to-do list that you share with the user: add, list and finish items.";
    const GROUP: &Group = &crate::accounts::TASKS;
    const COST: u32 = 1;
    const RESULT: Marks = Marks::NONE;

    async fn run(self, backlog: Backlog, context: &ToolContext<'_>) -> Result<Output, ToolError> {
        let Self {
            action,
            id,
            title,
            description,
            status,
            priority,
            owner,
            parent,
            tags,
            checkpoint,
        } = self;
        let mut all = backlog.items().await?;
        all.retain(|item| context.may_show(item.marks));
        let id = match action {
            Action::List => {
                all.retain(|it| {
                    status.map_or(it.status.is_open(), |status| status == it.status)
                        && priority.is_none_or(|priority| priority == it.priority)
                        && owner.is_none_or(|owner| owner == it.owner)
                        && tags.iter().flatten().all(|tag| it.tags.contains(tag))
                });
                context.mark(all.iter().map(|it| it.marks).collect()).await?;
                return Ok(context.listing(all.iter().map(describe)).into());
            }
            Action::Create => None,
            _ => Some(all[Todo::find(&all, &id.ok_or("it needs the item's id")?)?].id),
        };
        match (&action, id) {
            (Action::SetStatus, _) if status.is_none() => return Err("it needs a status".into()),
            (Action::SetCheckpoint, _) if checkpoint.is_none() => {
                return Err("it needs a checkpoint".into());
            }
            (Action::Delete, Some(id)) => {
                backlog.delete(&id.to_string()).await?;
                return Ok("It is deleted.".to_owned().into());
            }
            (Action::Get, _) => {
                all.retain(|it| Some(it.id) == id || it.parent == id);
                all.sort_by_key(|it| Some(it.id) != id);
                context.mark(all.iter().map(|it| it.marks).collect()).await?;
                let lines = all.iter().map(|it| {
                    if Some(it.id) == id { spell_out(it, 4 * MAX_TEXT) } else { describe(it) }
                });
                return Ok(context.listing(lines).into());
            }
            _ => {}
        }
        let edit =
            TodoEdit { title, description, status, priority, owner, parent, tags, checkpoint };
        let item =
            backlog.put(id.map(|id| id.to_string()).as_deref(), edit, context.caller.marks).await?;
        context.mark(item.marks).await?;
        Ok(describe(&item).into())
    }
}

pub fn describe(item: &Todo) -> String {
    spell_out(item, 200)
}

fn spell_out(item: &Todo, most: usize) -> String {
    let Todo { id, title, status, priority, owner, .. } = item;
    let mut line = format!(
        "- {} ({status}, {priority}, {owner}, id {:.8}",
        text::quote(title),
        id.to_string()
    );
    line.extend(item.parent.map(|parent| format!(", a step of {:.8}", parent.to_string())));
    line.extend(item.tags.iter().map(|tag| format!(", tag {}", text::quote(tag))));
    line += ")";
    line.extend(item.description.iter().map(|it| format!(": {}", glimpse(it, most))));
    line.extend(item.checkpoint.iter().map(|it| format!(" Checkpoint: {}", glimpse(it, most))));
    line
}
