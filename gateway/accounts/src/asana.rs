//! Asana's API 1.0.

use serde_json::{Value, json};

use crate::rest::{Project, Rest, field};
use crate::{Account, AccountError, Result};

pub(crate) const API: &str = "https://app.asana.com/api/1.0";
pub(crate) const ADVICE: &str = "Make a personal access token at https://app.asana.com/0/my-apps";
const MAX_PAGES: usize = 50;

pub struct Asana<'a>(Rest<'a>);

/// Where a task goes.
#[derive(Debug, Clone)]
pub enum Place {
    Project(Project),
    /// The user's own tasks in a workspace.
    Workspace(Project),
}

pub struct NewTask {
    pub name: String,
    pub notes: Option<String>,
    pub due: Option<jiff::civil::Date>,
    /// `me`, or a mail address.
    pub assignee: Option<String>,
}

pub(crate) async fn test(account: &Account) -> Result<String> {
    Ok(hexis_text::counted(Asana::of(account)?.workspaces().await?.len() as u64, "workspace"))
}

impl<'a> Asana<'a> {
    pub fn of(account: &'a Account) -> Result<Self> {
        Rest::new(account, API).map(Self)
    }

    /// Each workspace, or the one that is asked for, with its projects that are not archived.
    pub async fn projects(&self, workspace: Option<&str>) -> Result<Vec<(Project, Vec<Project>)>> {
        let mut workspaces = self.workspaces().await?;
        if let Some(asked) = workspace {
            workspaces = vec![Project::among("workspace", asked, workspaces)?];
        }
        let mut all = Vec::new();
        for workspace in workspaces {
            let projects = self
                .pages("projects", &[("workspace", &workspace.id), ("archived", "false")])
                .await?;
            all.push((workspace, projects));
        }
        Ok(all)
    }

    pub async fn place(&self, project: Option<&str>, workspace: Option<&str>) -> Result<Place> {
        if let Some(asked) = project {
            let all =
                self.projects(workspace).await?.into_iter().flat_map(|(_, projects)| projects);
            return Project::among("project", asked, all.collect()).map(Place::Project);
        }
        match (workspace, self.workspaces().await?) {
            (None, all) if all.len() == 1 => Ok(Place::Workspace(all[0].clone())),
            (asked, all) => {
                Project::among("workspace", asked.unwrap_or_default(), all).map(Place::Workspace)
            }
        }
    }

    /// Returns its id and its link.
    pub async fn create(&self, place: &Place, new: &NewTask) -> Result<(String, String)> {
        let mut task = json!({"name": new.name, "notes": new.notes, "due_on": new.due, "assignee": new.assignee});
        match place {
            Place::Project(project) => task["projects"] = json!([project.id]),
            Place::Workspace(workspace) => {
                task["workspace"] = json!(workspace.id);
                // With no project and no assignee, it would show nowhere.
                task["assignee"] = json!(new.assignee.as_deref().unwrap_or("me"));
            }
        }
        task.as_object_mut().into_iter().for_each(|all| all.retain(|_, it| !it.is_null()));
        let made = self.0.call("POST", &["tasks"], &[], Some(&json!({"data": task}))).await?;
        Ok((field(&made["data"], "gid"), field(&made["data"], "permalink_url")))
    }

    async fn workspaces(&self) -> Result<Vec<Project>> {
        self.pages("workspaces", &[]).await
    }

    async fn pages(&self, path: &str, query: &[(&str, &str)]) -> Result<Vec<Project>> {
        let (mut all, mut offset) = (Vec::new(), String::new());
        for _ in 0..MAX_PAGES {
            let mut query = [query, &[("limit", "100")]].concat();
            query.extend(Some(("offset", offset.as_str())).filter(|_| !offset.is_empty()));
            let page = self.0.get(&[path], &query).await?;
            let named = |it: &Value| Project {
                id: field(it, "gid"),
                name: field(it, "name"),
                is_shared: true,
            };
            all.extend(page["data"].as_array().into_iter().flatten().map(named));
            offset = field(&page["next_page"], "offset");
            if offset.is_empty() {
                return Ok(all);
            }
        }
        Err(AccountError::Failed(format!("there are more than {} {path}", MAX_PAGES * 100)))
    }
}
