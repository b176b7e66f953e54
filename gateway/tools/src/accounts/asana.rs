//! The tools for Asana.

use hexis_accounts::asana::{Asana, NewTask};
use hexis_contract::{AccountKind, Binding};
use hexis_policy::flow::{Destination, Marks, Outward};
use hexis_policy::mail::MailAddress;
use hexis_text as text;
use schemars::JsonSchema;
use serde::Deserialize;

use super::{Accounts, Need, PRIVATE, TASKS, day, given, look_up};
use crate::tool::{Group, Tool};
use crate::words::{checked, glimpse, optional};
use crate::{GrantScope, Output, Setup, ToolContext, ToolError};

const NEED: Need = Need::Any(AccountKind::Asana);

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct ListAsanaProjects {
    /// Its name or its id. Every one if not given.
    workspace: Option<String>,
    /// A part of a project's name.
    query: Option<String>,
    account: Option<String>,
}

impl Tool for ListAsanaProjects {
    type Needs = Accounts;

    const NAME: &str = "asana_list_projects";
    const DESCRIPTION: &str = "List the user's projects in Asana.";
    const GROUP: &Group = &TASKS;
    const COST: u32 = 2;
    const READ_ONLY: bool = true;
    const RESULT: Marks = PRIVATE;

    fn obstacle(setup: &Setup) -> Option<String> {
        NEED.obstacle(setup)
    }

    async fn run(self, accounts: Accounts, context: &ToolContext<'_>) -> Result<Output, ToolError> {
        let (account, workspace) =
            (accounts.one(&context.setup, NEED, self.account.as_deref())?, given(self.workspace));
        let all = look_up(context, &account, async {
            Asana::of(&account)?.projects(workspace.as_deref()).await
        })
        .await?;
        let query = self.query.unwrap_or_default().trim().to_lowercase();
        let each = all
            .iter()
            .flat_map(|(workspace, projects)| projects.iter().map(move |it| (workspace, it)));
        let lines = each.filter(|(_, it)| it.name.to_lowercase().contains(&query)).map(
            |(workspace, it)| {
                format!(
                    "- {} (in {}, id {})",
                    glimpse(&it.name, 200),
                    glimpse(&workspace.name, 60),
                    text::escape(&it.id)
                )
            },
        );
        Ok(context.listing(lines).into())
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct CreateAsanaTask {
    name: String,
    notes: Option<String>,
    /// A day, such as 2027-01-31.
    due_on: Option<String>,
    /// Its name or its id. Without one, it goes to the user's own tasks.
    #[serde(alias = "project_gid")]
    project: Option<String>,
    /// Needed if there are several, and no project.
    workspace: Option<String>,
    /// me, or a mail address.
    assignee: Option<String>,
    account: Option<String>,
}

impl CreateAsanaTask {
    fn colleague(&self) -> Result<Option<String>, ToolError> {
        let other = given(self.assignee.clone()).filter(|it| it.trim() != "me");
        Ok(other.map(|it| it.parse::<MailAddress>()).transpose()?.map(|it| it.folded()))
    }

    fn task(&self, context: &ToolContext<'_>) -> Result<NewTask, ToolError> {
        let told = |words: &str| context.setup.secrets.redact(words).into_owned();
        Ok(NewTask {
            name: checked("a task", &told(&self.name), 500)?,
            notes: optional("a note", self.notes.as_deref().map(told))?,
            due: day(self.due_on.clone())?,
            assignee: self.colleague()?.or(given(self.assignee.clone()).map(|_| "me".to_owned())),
        })
    }
}

impl Tool for CreateAsanaTask {
    type Needs = Accounts;

    const NAME: &str = "asana_create_task";
    const DESCRIPTION: &str = "Add a task in Asana.";
    const GROUP: &Group = &TASKS;
    const COST: u32 = 2;
    const NEEDS_APPROVAL: bool = true;
    const GRANT: GrantScope = GrantScope::Guests;
    const RESULT: Marks = PRIVATE;

    fn obstacle(setup: &Setup) -> Option<String> {
        NEED.obstacle(setup)
    }

    async fn bind(
        &mut self,
        accounts: Accounts,
        context: &ToolContext<'_>,
    ) -> Result<Vec<Binding>, ToolError> {
        accounts.one(&context.setup, NEED, self.account.as_deref())?;
        self.task(context).map(|_| Vec::new())
    }

    fn is_seen_by_others(&self) -> bool {
        given(self.project.clone()).is_some()
    }

    /// Asana writes to whoever is given a task.
    fn outward(&self, _: &Setup) -> Option<Outward> {
        Some(Outward::Arguments(Destination::Addresses([self.colleague().ok()??].into())))
    }

    async fn run(self, accounts: Accounts, context: &ToolContext<'_>) -> Result<Output, ToolError> {
        let (account, task) =
            (accounts.one(&context.setup, NEED, self.account.as_deref())?, self.task(context)?);
        let (project, workspace) = (given(self.project), given(self.workspace));
        let create = async {
            let asana = Asana::of(&account)?;
            asana.create(&asana.place(project.as_deref(), workspace.as_deref()).await?, &task).await
        };
        let (id, link) = create.await.map_err(|why| account.blame(why))?;
        Ok(text::escape(&format!("It is in Asana, with the id {id}. {link}")).into())
    }
}
