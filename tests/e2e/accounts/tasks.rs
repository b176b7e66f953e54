//! Todoist, Asana and the to-do list.

use std::collections::{BTreeMap, BTreeSet};

use hexis_testkit::accounts::{Asana, Internet, TOKEN, Todoist};
use hexis_testkit::chat::Request;
use hexis_testkit::packages::pip;
use hexis_testkit::world::Gateway;
use serde_json::json;

use super::{World, call, has, id_in, lacks, mail, model, refusal};
use crate::agent::{CHAT, await_approval, by_hand};

fn with_both() -> (Gateway, Todoist, Asana, Internet) {
    let internet = Internet::start();
    let (gateway, todoist, asana) = (
        Gateway::start_on(internet.machine(), ""),
        Todoist::start(&internet),
        Asana::start(&internet),
    );
    for kind in ["todoist", "asana"] {
        gateway
            .run(&format!("accounts add {kind} --token wrong-token"))
            .exited(1)
            .saying("did not take the token");
        gateway.ok(&format!("accounts add {kind} --token {TOKEN}"));
    }
    (gateway, todoist, asana, internet)
}

#[test]
fn hexis_sends_what_each_services_own_sdk_sends() {
    let (gateway, todoist, asana, _internet) = with_both();
    let sent = || {
        todoist.state().tasks.clear();
        let all = [
            std::mem::take(&mut todoist.state().requests),
            std::mem::take(&mut asana.state().requests),
        ]
        .concat();
        let shape = |it: &Request| {
            let query: BTreeMap<_, _> = it.url.query_pairs().collect();
            let mut body = it.body.clone();
            body.sort_all_objects();
            format!("{} {} {query:?} {body}", it.method, it.url.path())
        };
        all.iter().map(shape).collect::<BTreeSet<_>>()
    };
    sent();
    gateway.write("sdks.py", include_str!("sdks.py"));
    let python = pip(&["todoist-api-python==4.0.1", "asana==5.5.1"]).join("bin/python");
    gateway.shell(&format!("{} sdks.py {TOKEN}", python.display()));
    let by_sdks = sent();

    let new = json!({"content": "Mow", "project": "garden", "due": "2027-05-01", "priority": 1, "labels": ["out"]});
    let id = id_in(&call(&gateway, "todoist_create_task", new));
    has(
        &call(&gateway, "todoist_list_tasks", json!({"project": "Garden"})),
        &["\"Mow\" (due 2027-05-01, priority 1, in \"Garden\""],
    );
    assert_eq!(
        call(&gateway, "todoist_list_tasks", json!({"filter": "no date"})),
        "There are none."
    );
    has(&call(&gateway, "todoist_complete_task", json!({"id": id})), &["\"Mow\" is done"]);
    let new = json!({"name": "Plan", "due_on": "2027-05-01", "project": "Project 229", "workspace": "firm"});
    has(&call(&gateway, "asana_create_task", new), &["with the id 77"]);
    assert_eq!(sent(), by_sdks);
}

#[test]
fn every_page_is_read_a_limit_is_waited_for_and_a_lost_answer_makes_no_second_task() {
    let (gateway, todoist, asana, _internet) = with_both();
    todoist.state().limited = 2;
    (1..=5).for_each(|number| {
        drop(call(&gateway, "todoist_create_task", json!({"content": format!("Task {number}")})))
    });
    assert_eq!(call(&gateway, "todoist_list_tasks", json!({})).lines().count(), 5);
    todoist.state().fails_with = Some(502);
    has(
        &refusal(&gateway, "todoist_create_task", json!({"content": "Once"})),
        &["It may have been done"],
    );
    assert_eq!(todoist.state().tasks.len(), 6);
    has(
        &refusal(&gateway, "todoist_complete_task", json!({"id": "../projects"})),
        &["only letters and digits"],
    );
    has(
        &refusal(&gateway, "todoist_list_tasks", json!({"filter": "((("})),
        &["400", "Invalid argument value"],
    );

    asana.state().limited = Some(1);
    has(
        &call(&gateway, "asana_list_projects", json!({"query": "229"})),
        &["\"Project 229\" (in \"Firm\", id 1229)"],
    );
    asana.state().limited = Some(900);
    has(&refusal(&gateway, "asana_list_projects", json!({})), &["Try again in 900 s"]);
    has(
        &refusal(&gateway, "asana_create_task", json!({"name": "Plan"})),
        &["name one workspace", "\"Home\""],
    );
    call(&gateway, "asana_create_task", json!({"name": "Plan", "workspace": "Home"}));
    assert_eq!(
        asana.state().requests.last().unwrap().body,
        json!({"data": {"name": "Plan", "assignee": "me", "workspace": "1"}})
    );
}

#[test]
fn the_user_and_the_agent_share_one_to_do_list_and_a_beat_sees_the_agents_items() {
    let gateway = Gateway::start();
    let (model, manage) =
        (model(&gateway), |arguments| call(&gateway, "manage_backlog", arguments));
    let own =
        gateway.json("backlog add 'Buy stamps' --tag errand")["id"].as_str().unwrap().to_owned();
    let plan = id_in(&manage(
        json!({"action": "create", "title": "Plan the trip", "owner": "agent", "priority": "urgent"}),
    ));
    let step = id_in(&manage(json!({"action": "create", "title": "Find a train", "parent": plan})));
    manage(json!({"action": "set_checkpoint", "id": plan, "checkpoint": "Dates are fixed"}));
    has(&manage(json!({"action": "get", "id": plan})), &["Dates are fixed", "Find a train"]);
    has(
        &refusal(
            &gateway,
            "manage_backlog",
            json!({"action": "update", "id": plan, "parent": step}),
        ),
        &["a step of itself"],
    );
    assert_eq!(manage(json!({"action": "list", "tags": ["errand"]})).lines().count(), 1);
    assert_eq!(gateway.json("backlog list")[0]["title"], "Plan the trip");

    model.say("Later.");
    gateway.ok("heartbeat now");
    has(&model.last().to_string(), &["Plan the trip", "Dates are fixed"]);
    lacks(&model.last().to_string(), &["Buy stamps"]);

    gateway.ok(&format!("todo done {own}"));
    manage(json!({"action": "delete", "id": plan}));
    let open = gateway.json("backlog list");
    assert_eq!(
        json!([open[0]["title"], open[0]["parent"], open[1]]),
        json!(["Find a train", null, null])
    );
    has(&manage(json!({"action": "list", "status": "done"})), &["Buy stamps"]);
}

#[test]
fn an_item_that_was_written_after_reading_mail_is_private_and_foreign() {
    let world = World::new();
    let (gateway, model) = (&world.gateway, model(&world.gateway));
    world.dovecot.receive("INBOX", mail("jo@far.test", "Your diagnosis", "Hi"));
    model
        .call("email_list", json!({}))
        .call("manage_backlog", json!({"action": "create", "title": "Answer about the diagnosis"}));
    model.say("Noted.");
    gateway.ok(CHAT);
    let item = gateway.json("backlog list")[0].clone();
    assert_eq!(json!([item["foreign"], item["private"]]), json!([true, true]));
    assert_eq!(
        gateway.ok(&(by_hand("manage_backlog", json!({"action": "list"})) + " --context voice")),
        "There are none."
    );
}

#[test]
fn after_foreign_text_no_grant_covers_a_task_that_others_read() {
    let (gateway, todoist, _, _internet) = with_both();
    let model = model(&gateway);
    gateway.ok("approvals grant todoist_create_task");
    let task = |project: &str| json!({"content": "What was read", "project": project});
    model.call("todoist_list_tasks", json!({})).call("todoist_create_task", task("Garden"));
    model.call("todoist_create_task", task("Work")).say("Done.");
    let chat = gateway.spawn(CHAT);
    gateway.ok(&format!("approvals deny {}", await_approval(&gateway)));
    chat.wait().exited(0);
    assert_eq!(
        Vec::from_iter(todoist.state().tasks.iter().map(|it| it["project_id"].clone())),
        ["pGarden"]
    );
}
