//! Todoist's API v1. A test holds it to Todoist's own SDK.

use std::sync::{Arc, Mutex, MutexGuard};

use serde_json::{Value, json};

use super::{Answer, Internet, TOKEN};
use crate::chat::Request;

/// Fewer than are asked for, which the API is free to send.
const PAGE: usize = 2;
const TIME: &str = "2027-01-01T00:00:00.000000Z";

#[derive(Clone, Default)]
pub struct Todoist(Arc<Mutex<State>>);

#[derive(Default)]
pub struct State {
    pub tasks: Vec<Value>,
    pub requests: Vec<Request>,
    /// The next so many requests are turned away.
    pub limited: usize,
    /// The next write is done, and answered with this status.
    pub fails_with: Option<u16>,
}

impl Todoist {
    pub fn start(internet: &Internet) -> Self {
        let todoist = Self::default();
        let own = todoist.clone();
        internet.serve("api.todoist.com", move |request| own.state().answer(request));
        todoist
    }

    pub fn state(&self) -> MutexGuard<'_, State> {
        self.0.lock().unwrap()
    }
}

impl State {
    fn answer(&mut self, request: &Request) -> Answer {
        self.requests.push(request.clone());
        let refuse =
            |status, why: &str| Answer::json(status, json!({"error": why, "http_code": status}));
        if request.header("authorization") != format!("Bearer {TOKEN}") {
            return refuse(401, "Unauthorized");
        } else if self.limited > 0 {
            self.limited -= 1;
            return Answer::json(
                429,
                json!({"error": "Too many requests", "error_extra": {"retry_after": 1}}),
            );
        }
        let open = self.tasks.iter().filter(|it| it["completed_at"].is_null());
        let found = match (request.method.as_str(), &request.path()[..]) {
            ("GET", ["api", "v1", "projects"]) => {
                page(request, &[], ["Inbox", "Garden", "Work"].iter().map(project).collect())
            }
            ("GET", ["api", "v1", "tasks"]) => {
                let is_asked = |it: &&Value| {
                    request.query("project_id").is_none_or(|id| it["project_id"] == id)
                };
                page(request, &["project_id"], open.filter(is_asked).cloned().collect())
            }
            ("GET", ["api", "v1", "tasks", "filter"])
                if request.query("query").as_deref() == Some("no date") =>
            {
                page(request, &["query"], open.filter(|it| it["due"].is_null()).cloned().collect())
            }
            ("GET", ["api", "v1", "tasks", "filter"]) => None,
            ("POST", ["api", "v1", "tasks"]) => self.add(&request.body),
            (method, ["api", "v1", "tasks", id, rest @ ..]) => {
                match (self.tasks.iter_mut().find(|it| it["id"] == *id), method, rest) {
                    (Some(task), "GET", []) => Some(task.clone()),
                    (Some(task), "POST", ["close"]) => {
                        task["completed_at"] = json!(TIME);
                        return Answer::text(204, "");
                    }
                    _ => return refuse(404, "Task not found"),
                }
            }
            _ => return refuse(404, "Not found"),
        };
        match (found, self.fails_with.take_if(|_| request.method == "POST")) {
            (_, Some(status)) => Answer::text(status, "<html>Bad Gateway</html>"),
            (found, None) => found
                .map_or_else(|| refuse(400, "Invalid argument value"), |it| Answer::json(200, it)),
        }
    }

    fn add(&mut self, new: &Value) -> Option<Value> {
        let mut task = json!({
            "id": format!("6X{}", self.tasks.len()), "content": new["content"].as_str()?, "description": "",
            "project_id": "pInbox", "section_id": null, "parent_id": null, "labels": [], "priority": 1, "due": null,
            "deadline": null, "duration": null, "is_collapsed": false, "child_order": 1, "responsible_uid": null,
            "assigned_by_uid": null, "completed_at": null, "added_by_uid": "1", "added_at": TIME, "updated_at": TIME,
        });
        for (name, value) in new.as_object()? {
            match (name.as_str(), value) {
                ("content" | "description" | "project_id", Value::String(_))
                | ("labels", Value::Array(_)) => task[name] = value.clone(),
                ("priority", _) if (1..=4).contains(&value.as_u64()?) => task[name] = value.clone(),
                ("due_string", Value::String(_)) => {
                    task["due"] = json!({"date": value, "string": value})
                }
                _ => return None,
            }
        }
        self.tasks.push(task.clone());
        Some(task)
    }
}

fn project(name: &&str) -> Value {
    json!({
        "id": format!("p{name}"), "name": name, "description": "", "child_order": 0, "color": "grey", "is_collapsed": false,
        "is_shared": *name == "Work", "is_favorite": false, "is_archived": false, "can_assign_tasks": false, "view_style": "list",
        "created_at": TIME, "updated_at": TIME,
    })
}

fn page(request: &Request, own: &[&str], all: Vec<Value>) -> Option<Value> {
    let is_known = |name: &str| own.contains(&name) || ["limit", "cursor"].contains(&name);
    let limit: usize = request.query("limit").map_or(Some(50), |it| it.parse().ok())?;
    let from: usize =
        request.query("cursor").map_or(Some(0), |it| it.strip_prefix("c.")?.parse().ok())?;
    let next = (from + PAGE < all.len()).then(|| format!("c.{}", from + PAGE));
    let results = Vec::from_iter(all.into_iter().skip(from).take(PAGE));
    (request.url.query_pairs().all(|(name, _)| is_known(&name)) && (1..=200).contains(&limit))
        .then(|| json!({"results": results, "next_cursor": next}))
}
