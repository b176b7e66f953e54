//! Asana's API 1.0. A test holds it to Asana's own SDK.

use std::sync::{Arc, Mutex, MutexGuard};

use serde_json::{Value, json};

use super::{Answer, Internet, TOKEN};
use crate::chat::Request;

const PROJECTS: usize = 230;

#[derive(Clone, Default)]
pub struct Asana(Arc<Mutex<State>>);

#[derive(Default)]
pub struct State {
    pub requests: Vec<Request>,
    /// The next request is told to wait so many seconds.
    pub limited: Option<u32>,
}

impl Asana {
    /// The workspace `Home` has no projects, and `Firm` has many.
    pub fn start(internet: &Internet) -> Self {
        let asana = Self::default();
        let own = asana.clone();
        internet.serve("app.asana.com", move |request| {
            let mut state = own.state();
            state.requests.push(request.clone());
            match state.limited.take() {
                _ if request.header("authorization") != format!("Bearer {TOKEN}") => {
                    refuse(401, "Not Authorized")
                }
                Some(seconds) => {
                    refuse(429, "Too many requests").with("retry-after", &seconds.to_string())
                }
                None => answer(request).unwrap_or_else(|| refuse(400, "Invalid request")),
            }
        });
        asana
    }

    pub fn state(&self) -> MutexGuard<'_, State> {
        self.0.lock().unwrap()
    }
}

fn answer(request: &Request) -> Option<Answer> {
    let named = |gid: usize, name: String| json!({"gid": gid.to_string(), "name": name});
    let all: Vec<_> = match (request.method.as_str(), &request.path()[..]) {
        ("GET", ["api", "1.0", "workspaces"]) => {
            vec![named(1, "Home".into()), named(2, "Firm".into())]
        }
        ("GET", ["api", "1.0", "projects"]) => {
            let count = if request.query("workspace")? == "2" { PROJECTS } else { 0 };
            (0..count).map(|number| named(1000 + number, format!("Project {number}"))).collect()
        }
        ("POST", ["api", "1.0", "tasks"]) => {
            let task = request.body["data"].as_object()?;
            let is_sound = |(name, value): (&String, &Value)| match name.as_str() {
                "name" | "notes" | "assignee" | "workspace" => value.is_string(),
                "due_on" => value
                    .as_str()
                    .is_some_and(|it| it.len() == 10 && it.parse::<jiff::civil::Date>().is_ok()),
                "projects" => value.as_array().is_some_and(|all| all.iter().all(Value::is_string)),
                _ => false,
            };
            let made = json!({"data": {"gid": "77", "name": task.get("name"), "permalink_url": "https://app.asana.com/1/2/task/77"}});
            let has_place = task.contains_key("workspace") || task.contains_key("projects");
            return (has_place && task.iter().all(is_sound)).then(|| Answer::json(201, made));
        }
        _ => return Some(refuse(404, "No matching route for request")),
    };
    let limit: usize = request.query("limit")?.parse().ok().filter(|it| (1..=100).contains(it))?;
    let from: usize =
        request.query("offset").map_or(Some(0), |it| it.strip_prefix("eyJ")?.parse().ok())?;
    let next =
        (from + limit < all.len()).then(|| json!({"offset": format!("eyJ{}", from + limit)}));
    Some(Answer::json(
        200,
        json!({"data": Vec::from_iter(all.into_iter().skip(from).take(limit)), "next_page": next}),
    ))
}

fn refuse(status: u16, why: &str) -> Answer {
    Answer::json(status, json!({"errors": [{"message": why}]}))
}
