//! The tools for Todoist.

use hexis_accounts::todoist::{NewTask, Project, Task, Todoist};
use hexis_contract::{AccountKind, Binding};
use hexis_policy::flow::Marks;
use hexis_text as text;
use schemars::JsonSchema;
use serde::Deserialize;

use super::{Accounts, Need, PRIVATE, TASKS, given, look_up, warnings};
use crate::tool::{Group, Pins, Tool};
use crate::words::{checked, glimpse, optional, tags};
use crate::{Output, Setup, ToolContext, ToolError};

const NEED: Need = Need::Any(AccountKind::Todoist);

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct ListTodoistTasks {
    /// In Todoist's own words, such as: today | overdue
    filter: Option<String>,
    /// Its name or its id.
    #[serde(alias = "project_id")]
    project: Option<String>,
    /// How many to pass over.
    offset: Option<usize>,
    account: Option<String>,
}

impl Tool for ListTodoistTasks {
    type Needs = Accounts;

    const NAME: &str = "todoist_list_tasks";
    const DESCRIPTION: &str = "List the user's open tasks in Todoist, the soonest due first.";
    const GROUP: &Group = &TASKS;
    const COST: u32 = 2;
    const READ_ONLY: bool = true;
    const RESULT: Marks = PRIVATE;

    fn obstacle(setup: &Setup) -> Option<String> {
        NEED.obstacle(setup)
    }

    async fn run(self, accounts: Accounts, context: &ToolContext<'_>) -> Result<Output, ToolError> {
        let account = accounts.one(&context.setup, NEED, self.account.as_deref())?;
        let (filter, project) = (
            given(self.filter).map(|it| checked("a filter", &it, 1024)).transpose()?,
            given(self.project),
        );
        let list = async {
            let todoist = Todoist::of(&account)?;
            let projects = todoist.projects().await?;
            let only = project
                .map(|asked| Project::among("project", &asked, projects.clone()))
                .transpose()?;
            Ok((todoist.tasks(filter.as_deref(), only.as_ref().map(|it| &*it.id)).await?, projects))
        };
        let ((mut tasks, is_whole), projects) = look_up(context, &account, list).await?;
        tasks.sort_by(|one, next| {
            (one.due.is_empty(), &one.due, one.priority).cmp(&(
                next.due.is_empty(),
                &next.due,
                next.priority,
            ))
        });
        let offset = self.offset.unwrap_or(0);
        let mut lines = context.fitting(tasks.iter().skip(offset).map(|it| line(it, &projects)));
        let next = offset.saturating_add(lines.len());
        lines.extend(
            (next < tasks.len())
                .then(|| format!("There are {}. For more, use offset {next}.", tasks.len())),
        );
        let problems = Vec::from_iter(
            (!is_whole).then(|| format!("only {} tasks were read. Use a filter", tasks.len())),
        );
        Ok((warnings(&problems)
            + &if lines.is_empty() { "There are none.".to_owned() } else { lines.join("\n") })
            .into())
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct CreateTodoistTask {
    content: String,
    description: Option<String>,
    /// In words, such as: tomorrow at 9, or every Monday
    #[serde(alias = "due_string")]
    due: Option<String>,
    /// From 1, the most urgent, to 4.
    priority: Option<u64>,
    /// Its name or its id. The Inbox if not given.
    #[serde(alias = "project_id")]
    project: Option<String>,
    #[serde(default)]
    labels: Vec<String>,
    account: Option<String>,
    #[serde(skip)]
    found: Option<Project>,
}

impl CreateTodoistTask {
    fn task(&self, context: &ToolContext<'_>) -> Result<NewTask, ToolError> {
        let told = |words: &str| context.setup.secrets.redact(words).into_owned();
        if self.priority.is_some_and(|it| !(1..=4).contains(&it)) {
            return Err("a priority is from 1 to 4".into());
        }
        Ok(NewTask {
            content: checked("a task", &told(&self.content), 500)?,
            description: optional("a description", self.description.as_deref().map(told))?,
            due: given(self.due.clone()).map(|it| checked("a due date", &it, 150)).transpose()?,
            labels: tags("a label", self.labels.clone())?,
            priority: self.priority,
            project_id: self.found.as_ref().map(|it| it.id.clone()),
        })
    }
}

impl Tool for CreateTodoistTask {
    type Needs = Accounts;

    const NAME: &str = "todoist_create_task";
    const DESCRIPTION: &str = "Add a task to the user's Todoist.";
    const GROUP: &Group = &TASKS;
    const COST: u32 = 2;
    const NEEDS_APPROVAL: bool = true;
    const RESULT: Marks = PRIVATE;

    fn obstacle(setup: &Setup) -> Option<String> {
        NEED.obstacle(setup)
    }

    async fn bind(
        &mut self,
        accounts: Accounts,
        context: &ToolContext<'_>,
    ) -> Result<Vec<Binding>, ToolError> {
        let account = accounts.one(&context.setup, NEED, self.account.as_deref())?;
        if let Some(asked) = given(self.project.clone()) {
            let find = async {
                Project::among("project", &asked, Todoist::of(&account)?.projects().await?)
            };
            self.found = Some(look_up(context, &account, find).await?);
        }
        self.task(context).map(|_| Vec::new())
    }

    fn is_seen_by_others(&self) -> bool {
        self.found.as_ref().is_some_and(|project| project.is_shared)
    }

    async fn run(self, accounts: Accounts, context: &ToolContext<'_>) -> Result<Output, ToolError> {
        let (account, task) =
            (accounts.one(&context.setup, NEED, self.account.as_deref())?, self.task(context)?);
        let made = Todoist::of(&account)?.create(&task).await.map_err(|why| account.blame(why))?;
        Ok(format!("It is in Todoist.\n{}", line(&made, self.found.as_slice())).into())
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct CompleteTodoistTask {
    #[serde(alias = "task_id")]
    id: String,
    account: Option<String>,
    /// For the approver.
    #[schemars(skip)]
    task: Option<String>,
}

impl Tool for CompleteTodoistTask {
    type Needs = Accounts;

    const NAME: &str = "todoist_complete_task";
    const DESCRIPTION: &str =
        "Mark a task in Todoist as done. One that repeats moves to its next date.";
    const GROUP: &Group = &TASKS;
    const COST: u32 = 2;
    const NEEDS_APPROVAL: bool = true;
    const RESULT: Marks = PRIVATE;

    fn obstacle(setup: &Setup) -> Option<String> {
        NEED.obstacle(setup)
    }

    async fn bind(
        &mut self,
        accounts: Accounts,
        context: &ToolContext<'_>,
    ) -> Result<Vec<Binding>, ToolError> {
        let account = accounts.one(&context.setup, NEED, self.account.as_deref())?;
        let task =
            look_up(context, &account, async { Todoist::of(&account)?.task(self.id.trim()).await })
                .await?;
        self.task = Some(task.content);
        Ok(Vec::new())
    }

    fn pins(&self) -> Pins {
        vec![("task", self.task.clone().into())]
    }

    async fn run(self, accounts: Accounts, context: &ToolContext<'_>) -> Result<Output, ToolError> {
        let account = accounts.one(&context.setup, NEED, self.account.as_deref())?;
        Todoist::of(&account)?.complete(self.id.trim()).await.map_err(|why| account.blame(why))?;
        Ok(format!("{} is done.", glimpse(&self.task.unwrap_or_default(), 200)).into())
    }
}

fn line(task: &Task, projects: &[Project]) -> String {
    let notes = [
        (!task.due.is_empty()).then(|| format!("due {}", text::escape(&task.due))),
        (task.priority < 4).then(|| format!("priority {}", task.priority)),
        projects
            .iter()
            .find(|it| it.id == task.project_id)
            .map(|it| format!("in {}", glimpse(&it.name, 60))),
        (!task.description.is_empty())
            .then(|| format!("notes {}", glimpse(&task.description, 120))),
    ];
    let labels = task.labels.iter().take(5).map(|it| format!("label {}", glimpse(it, 60)));
    let all =
        notes.into_iter().flatten().chain(labels).chain([format!("id {}", text::escape(&task.id))]);
    format!("- {} ({})", glimpse(&task.content, 300), text::join(all))
}
