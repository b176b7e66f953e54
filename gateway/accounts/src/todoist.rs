//! Todoist's API v1.

use serde_json::{Value, json};

pub use crate::rest::Project;
use crate::rest::{Rest, field};
use crate::{Account, Result};

pub(crate) const API: &str = "https://api.todoist.com/api/v1";
pub(crate) const ADVICE: &str =
    "Copy the API token from Todoist's settings, under Integrations, Developer";
const MAX_PAGES: usize = 25;

pub struct Todoist<'a>(Rest<'a>);

pub struct Task {
    pub id: String,
    pub content: String,
    pub description: String,
    pub project_id: String,
    pub due: String,
    /// As Todoist's apps show it: 1 is the most urgent. Its API counts the other way.
    pub priority: u64,
    pub labels: Vec<String>,
}

pub struct NewTask {
    pub content: String,
    pub description: Option<String>,
    pub project_id: Option<String>,
    pub due: Option<String>,
    pub priority: Option<u64>,
    pub labels: Vec<String>,
}

pub(crate) async fn test(account: &Account) -> Result<String> {
    Ok(hexis_text::counted(Todoist::of(account)?.projects().await?.len() as u64, "project"))
}

impl<'a> Todoist<'a> {
    pub fn of(account: &'a Account) -> Result<Self> {
        Rest::new(account, API).map(Self)
    }

    pub async fn projects(&self) -> Result<Vec<Project>> {
        let (all, _) = self.pages(&["projects"], &[]).await?;
        Ok(all
            .iter()
            .map(|it| Project {
                id: field(it, "id"),
                name: field(it, "name"),
                is_shared: it["is_shared"] != false,
            })
            .collect())
    }

    /// The open tasks, and whether those are all.
    pub async fn tasks(
        &self,
        filter: Option<&str>,
        project: Option<&str>,
    ) -> Result<(Vec<Task>, bool)> {
        let (all, is_whole) = match (filter, project) {
            (Some(filter), _) => self.pages(&["tasks", "filter"], &[("query", filter)]).await?,
            (None, Some(project)) => self.pages(&["tasks"], &[("project_id", project)]).await?,
            (None, None) => self.pages(&["tasks"], &[]).await?,
        };
        let all =
            all.iter().map(Task::of).filter(|it| project.is_none_or(|id| it.project_id == id));
        Ok((all.collect(), is_whole))
    }

    pub async fn task(&self, id: &str) -> Result<Task> {
        Ok(Task::of(&self.0.get(&["tasks", checked(id)?], &[]).await?))
    }

    pub async fn create(&self, new: &NewTask) -> Result<Task> {
        let mut body = json!({
            "content": new.content,
            "description": new.description,
            "project_id": new.project_id,
            "due_string": new.due,
            "priority": new.priority.map(|shown| 5 - shown),
            "labels": Some(&new.labels).filter(|it| !it.is_empty()),
        });
        body.as_object_mut().into_iter().for_each(|all| all.retain(|_, it| !it.is_null()));
        Ok(Task::of(&self.0.call("POST", &["tasks"], &[], Some(&body)).await?))
    }

    pub async fn complete(&self, id: &str) -> Result<()> {
        self.0.call("POST", &["tasks", checked(id)?, "close"], &[], None).await.map(drop)
    }

    async fn pages(&self, path: &[&str], query: &[(&str, &str)]) -> Result<(Vec<Value>, bool)> {
        let (mut all, mut cursor) = (Vec::new(), String::new());
        for _ in 0..MAX_PAGES {
            let mut query = [query, &[("limit", "200")]].concat();
            query.extend(Some(("cursor", cursor.as_str())).filter(|_| !cursor.is_empty()));
            let page = self.0.get(path, &query).await?;
            all.extend(page["results"].as_array().cloned().unwrap_or_default());
            cursor = field(&page, "next_cursor");
            if cursor.is_empty() {
                return Ok((all, true));
            }
        }
        Ok((all, false))
    }
}

impl Task {
    fn of(task: &Value) -> Self {
        let labels = task["labels"].as_array().into_iter().flatten().filter_map(Value::as_str);
        Self {
            id: field(task, "id"),
            content: field(task, "content"),
            description: field(task, "description"),
            project_id: field(task, "project_id"),
            due: field(&task["due"], "date"),
            priority: 5 - task["priority"].as_u64().unwrap_or(1).clamp(1, 4),
            labels: labels.map(str::to_owned).collect(),
        }
    }
}

/// An id such as `..` would name another endpoint.
fn checked(id: &str) -> Result<&str> {
    let is_sound = !id.is_empty() && id.bytes().all(|it| it.is_ascii_alphanumeric());
    is_sound.then_some(id).ok_or_else(|| "a task's id has only letters and digits".into())
}
