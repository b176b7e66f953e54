//! The agent: its settings, its models and its tools.

use std::net::TcpStream;
use std::time::Duration;

use hexis_contract::api::{
    ListGrants, ListPlugins, ListProblems, ListSchedules, ListServerTools, ListServers, ListTools,
    ProbeModel,
};
use hexis_contract::{Action, BaseUrl, Grant, Paging, Plugin, Server, ToolInfo, UpcomingSchedule};
use hexis_instance::task::{ModelState, Task};
use serde_json::Value;

use super::findings::{Findings, Verdict, edit};
use crate::client::Client;
use crate::commands::config;
use crate::home::Home;
use crate::login::Login;
use crate::{Result, gateway_program};

const CONNECT_PATIENCE: Duration = Duration::from_secs(5);

/// Tools are tried through the gateway, whose environment is the one that counts.
pub fn check(found: &mut Findings, home: &Home, client: Option<&Client>) -> Option<()> {
    let is_here = matches!(Login::of(&home.instance), Ok(None));
    let setup = match client {
        Some(client) => client.patient(),
        None => is_here.then(|| home.setup_from_here())?.ok()?,
    };
    if is_here {
        embeddings(found, home);
    }
    let problems =
        found.pass("agent.settings", setup.all(ListProblems::default()), "hexis logs gateway")?;
    for problem in &problems {
        let named = ["secrets.toml", "mcp.toml"].map(|name| home.instance.folder().join(name));
        let skills = std::fs::read_dir(home.instance.folder().join("skills"));
        let skills = skills.into_iter().flatten().flatten().map(|it| it.path().join("SKILL.md"));
        let file = (named.into_iter().chain(skills))
            .find(|file| problem.contains(&*file.to_string_lossy()))
            .unwrap_or(home.instance.config_path());
        found.fail("agent.settings", problem, &edit(&file));
    }
    let settings = setup.settings(false).ok()?;
    match (settings["llm"]["provider"].as_str(), settings["llm"]["model"].as_str()) {
        _ if !problems.is_empty() => {}
        (Some(provider), Some(model)) => found.ok("agent.settings", format!("{provider}, {model}")),
        _ => found.warn("agent.settings", "the agent has no model yet", &home.command("init")),
    }
    match settings["agent"]["timezone"].as_str() {
        Some(zone) => found.ok("agent.timezone", zone),
        None if settings["llm"]["provider"].is_null() => {}
        None => found.warn(
            "agent.timezone",
            "it is not set, so reminders and quiet hours go by the gateway's clock",
            &home.command("config set agent.timezone TZ"),
        ),
    }
    let transcription = &settings["transcription"];
    if let Some(host) = transcription["disclose_to"].as_str()
        && transcription["provider"] == "cloud"
        && problems.is_empty()
    {
        found.ok("agent.transcription", format!("recordings go to {host}"));
    }
    super::channels::check(found, home, &setup);
    super::accounts::check(found, home, &setup);
    super::execution::check(found, home, &setup);
    tools(found, home, client?, &settings);
    extensions(found, home, client?);
    // Each of these would wait in turn for a database that is away.
    if !found.all.iter().any(|it| it.name == "gateway.database" && it.status == Verdict::Failed) {
        if problems.is_empty() {
            super::reachability::check(found, home, client?);
        }
        documents(found, home, client?);
        super::mind::check(found, home, client?, &settings);
        unattended(found, home, client?, &settings);
    }
    if let Ok(Some(why)) = config::idle_entries(home) {
        found.fail("agent.settings", why, &edit(&home.instance.config_path()));
    }
    let searxng: Option<BaseUrl> =
        serde_json::from_value(settings["web"]["searxng_url"].clone()).ok()?;
    if let Some(url) = searxng.filter(|_| is_here) {
        let sockets = url.0.socket_addrs(|| None).unwrap_or_default();
        let answers = sockets
            .iter()
            .any(|socket| TcpStream::connect_timeout(socket, CONNECT_PATIENCE).is_ok());
        let host = url.0.host_str().unwrap_or_default();
        let result = if answers {
            Ok(format!("{host} answers"))
        } else {
            Err(format!("{host} does not answer"))
        };
        found.judge("tool.web_search", result, &home.command("config set web.searxng_url URL"));
    }
    Some(())
}

pub fn ask_model(found: &mut Findings, home: &Home) {
    let ask = || -> Result { Ok(home.setup()?.call(ProbeModel())?) };
    found.judge(
        "agent.llm",
        ask().map(|()| "the model answers, and calls tools"),
        &home.command("init"),
    );
}

fn embeddings(found: &mut Findings, home: &Home) {
    let (name, pull) = ("agent.embeddings", "hexis memory pull");
    let Some(model) =
        found.pass(name, gateway_program::ask::<ModelState>(&home.instance, &Task::Model), pull)
    else {
        return;
    };
    if model.is_intact {
        found.ok(name, model.name);
    } else if model.is_present {
        found.fail(name, format!("the model in {} is damaged", model.folder), pull);
    } else {
        found.warn(name, "without the model, recall finds only the very words", pull);
    }
}

/// Says nothing while the cabinet is empty.
fn documents(found: &mut Findings, home: &Home, client: &Client) {
    let name = "agent.documents";
    let cabinet = found.pass(
        name,
        client.patient().call(hexis_contract::api::ShowCabinet()),
        "hexis logs gateway",
    );
    let Some(cabinet) = cabinet.filter(|cabinet| cabinet.originals > 0) else { return };
    let scans = if cabinet.has_tesseract { "" } else { ". Scans need Tesseract" };
    match cabinet.pending + cabinet.failed {
        0 => found.ok(
            name,
            format!(
                "{} can be searched{scans}",
                hexis_text::counted(cabinet.documents, "document")
            ),
        ),
        unread => {
            let why =
                format!("{} could not be read{scans}", hexis_text::counted(unread, "stored file"));
            found.warn(name, why, &home.command("ingest status --pending"));
        }
    }
}

/// A tool that is on only by default, and was never set up, is no failure.
fn tools(found: &mut Findings, home: &Home, client: &Client, settings: &Value) {
    let all: Vec<ToolInfo> = found
        .pass("agent.tools", client.all(ListTools::default()), "hexis logs gateway")
        .unwrap_or_default();
    let (ready, unready): (Vec<_>, Vec<_>) =
        all.iter().filter(|tool| tool.terms.enabled).partition(|tool| tool.unavailable.is_none());
    found.ok("agent.tools", format!("{} are ready", ready.len()));
    for tool in unready {
        let (name, why) =
            (format!("tool.{}", tool.name), tool.unavailable.as_deref().unwrap_or_default());
        let disable = home.command(&format!("tools disable {}", tool.name));
        if settings["tools"]["enabled"][tool.key()] == true {
            found.fail(&name, why, &disable);
        } else if tool.is_core() && !tool.name.contains("skill") && !tool.name.ends_with("_send") {
            // Nobody is expected to have every kind of account, so a group's tools may be idle.
            found.warn(&name, why, &disable);
        }
    }
}

/// What would make work fail or wait while nobody is there.
fn unattended(found: &mut Findings, home: &Home, client: &Client, settings: &Value) {
    for Grant { id, covers, outdated, .. } in client.all(ListGrants::default()).unwrap_or_default()
    {
        let (id, changed) = (id.to_string(), covers.iter().filter(|rule| rule.outdated).count());
        let why = match (outdated, changed) {
            (true, _) => "covers nothing any more".to_owned(),
            (false, 0) => continue,
            (false, _) => format!("no longer covers {changed} of its {} rules", covers.len()),
        };
        let why = format!("the grant {id:.8} {why}, so those calls wait for approval");
        found.warn("agent.grants", why, &home.command("approvals grants"));
    }
    for UpcomingSchedule { task, .. } in client.all(ListSchedules::default()).unwrap_or_default() {
        let asks = matches!(task.action, Action::RunPrompt { .. }) && task.next_at.is_some();
        if asks && settings["llm"]["provider"].is_null() {
            let why = format!("the schedule {} needs a model", hexis_text::quote(&task.name));
            found.fail("agent.schedules", why, &home.command("init"));
        }
    }
}

fn extensions(found: &mut Findings, home: &Home, client: &Client) {
    for Server { name, .. } in client.all(ListServers::default()).unwrap_or_default() {
        let tools = client.patient().all(ListServerTools(name.to_string(), Paging::default()));
        for tool in tools.iter().flatten().filter(|tool| tool.terms.enabled) {
            if let Some(why) = &tool.unfit {
                let disable = home.command(&format!("tools disable {}", tool.name));
                found.warn(
                    &format!("tool.{}", tool.name),
                    format!("no model gets it: {why}"),
                    &disable,
                );
            }
        }
        let fix = home.command(&format!("tools add-mcp --replace {name} COMMAND"));
        found.judge(
            &format!("mcp.{name}"),
            tools.map(|tools| format!("its tools: {}", tools.len())),
            &fix,
        );
    }
    for Plugin { name, error, fix, .. } in
        client.patient().all(ListPlugins::default()).unwrap_or_default()
    {
        let file = home.instance.folder().join("plugins").join(&name).join(format!("{name}.py"));
        let fix =
            fix.unwrap_or_else(|| format!("{}; {}", edit(&file), home.command("plugins reload")));
        found.judge(&format!("plugin.{name}"), error.map_or(Ok("loaded"), Err), &fix);
    }
}
