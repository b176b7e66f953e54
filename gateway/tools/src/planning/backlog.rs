//! The to-do list.

use hexis_contract::{Todo, TodoEdit};
use hexis_policy::flow::Marks;
use hexis_store::{Record, Store};
use uuid::Uuid;

use crate::words::{MAX_TITLE, checked, optional, tags};
use crate::{Clock, ToolError};

const MAX_OPEN: usize = 1000;
/// Beyond these, the one that was closed longest ago goes.
const MAX_CLOSED: usize = 2000;

#[derive(Clone)]
pub struct Backlog {
    store: Store,
    clock: Clock,
}

impl Backlog {
    pub(crate) fn new(store: Store, clock: Clock) -> Self {
        Self { store, clock }
    }

    /// The open ones first, by priority and then by age.
    pub async fn items(&self) -> Result<Vec<Todo>, hexis_store::StoreError> {
        let mut all: Vec<Todo> = self.store.records().await?;
        all.sort_by_key(|it| (!it.status.is_open(), it.priority));
        Ok(all)
    }

    /// Makes an item, or changes the one with that `id`. `marks` are those of the edit's author.
    pub async fn put(
        &self,
        id: Option<&str>,
        edit: TodoEdit,
        marks: Marks,
    ) -> Result<Todo, ToolError> {
        let now = (self.clock)();
        let change = |all: &mut Vec<Todo>| {
            if id.is_none() {
                edit.title.as_ref().ok_or("a new item needs a title")?;
                all.push(Todo { id: Uuid::new_v4(), created_at: now, ..Todo::default() });
            }
            let place = id.map_or(Ok(all.len() - 1), |id| Todo::find(all, id))?;
            let item = Todo { updated_at: now, ..edited(all, place, edit, marks)? };
            all[place] = item.clone();
            let open = all.iter().filter(|it| it.status.is_open()).count();
            if open > MAX_OPEN {
                return Err(
                    format!("{MAX_OPEN} items are open. Finish or cancel some first.").into()
                );
            }
            let oldest =
                all.iter().filter(|it| !it.status.is_open()).min_by_key(|it| it.updated_at);
            if let Some(oldest) = oldest.map(|it| it.id).filter(|_| all.len() - open > MAX_CLOSED) {
                remove(all, oldest);
            }
            Ok(item)
        };
        self.store.edit_records(change).await
    }

    /// Its steps stay, as items of their own.
    pub async fn delete(&self, id: &str) -> Result<(), ToolError> {
        let delete = |all: &mut Vec<Todo>| {
            let id = all[Todo::find(all, id)?].id;
            remove(all, id);
            Ok(())
        };
        self.store.edit_records(delete).await
    }
}

fn edited(all: &[Todo], place: usize, edit: TodoEdit, marks: Marks) -> Result<Todo, ToolError> {
    let TodoEdit { title, description, status, priority, owner, parent, tags: labels, checkpoint } =
        edit;
    let old = all[place].clone();
    let parent = match parent.as_deref().map(str::trim) {
        None => old.parent,
        Some("") => None,
        Some(asked) => Some(all[Todo::find(all, asked)?].id),
    };
    let parent_of = |id: &Uuid| all.iter().find(|it| it.id == *id)?.parent;
    if std::iter::successors(parent, parent_of).take(all.len()).any(|id| id == old.id) {
        return Err("an item cannot be a step of itself".into());
    }
    let text =
        |what, new: Option<String>, old| if new.is_some() { optional(what, new) } else { Ok(old) };
    // To give an item to the agent is as much a choice as its words are.
    let is_authored =
        title.is_some() || description.is_some() || checkpoint.is_some() || labels.is_some();
    let foreign = Marks { private: false, ..marks };
    Ok(Todo {
        marks: old.marks
            | if is_authored {
                marks
            } else if owner.is_some() {
                foreign
            } else {
                Marks::NONE
            },
        title: title.map_or(Ok(old.title), |it| checked("a title", &it, MAX_TITLE))?,
        description: text("a description", description, old.description)?,
        checkpoint: text("a checkpoint", checkpoint, old.checkpoint)?,
        tags: labels.map_or(Ok(old.tags), |it| tags("a tag", it))?,
        status: status.unwrap_or(old.status),
        priority: priority.unwrap_or(old.priority),
        owner: owner.unwrap_or(old.owner),
        parent,
        ..old
    })
}

fn remove(all: &mut Vec<Todo>, id: Uuid) {
    all.retain(|it| it.id != id);
    all.iter_mut().filter(|it| it.parent == Some(id)).for_each(|step| step.parent = None);
}
