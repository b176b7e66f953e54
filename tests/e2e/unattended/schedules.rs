//! Schedules.

use hexis_testkit::postgres::Postgres;
use hexis_testkit::wait_until;
use hexis_testkit::world::{Gateway, Machine, Node, quote};
use serde_json::{Value, json};

use super::{await_inbox, id, list};
use crate::agent::{CHAT, agent, by_hand};
use crate::api::{bearer, call};
use crate::jobs::await_alias;

fn create(kind: &str, schedule: Value, action: &str, payload: Value) -> String {
    let [schedule, payload] = [schedule, payload].map(|json| quote(&json.to_string()));
    format!(
        "schedule create task --kind {kind} --schedule {schedule} --action {action} --payload {payload}"
    )
}

fn remind(kind: &str, schedule: Value) -> String {
    create(kind, schedule, "queue_user_message", json!({"message": "Stretch"}))
}

#[test]
fn after_downtime_each_missed_task_fires_once_with_no_model() {
    let mut machine = Machine::fresh();
    machine.set_env([("TZ", "Asia/Tokyo")]);
    let mut gateway = Gateway::start_on(machine, "");
    let shown = gateway.ok(&remind("daily", json!({"time": "08:00"})));
    assert_eq!(shown.matches("08:00:00 JST").count(), 3, "{shown}");
    gateway.ok(&create(
        "once",
        json!({"at": "08:00"}),
        "create_goal",
        json!({"title": "Plan", "priority": "active"}),
    ));
    for flag in ["", "--force"] {
        gateway.ok(&format!(
            "schedule delete {} {flag}",
            id(&gateway.json(&remind("interval", json!({"every_hours": 1}))))
        ));
    }
    gateway.set_clock("+5d");
    gateway.restart();
    await_inbox(&gateway, 1);
    let states: Vec<_> = list(&gateway, "schedule list")
        .iter()
        .map(|it| json!([it["status"], it["runs"]]))
        .collect();
    assert_eq!(json!(states), json!([["active", 1], ["completed", 1]]));
    assert_eq!(list(&gateway, "goals list --priority active")[0]["title"], "Plan");
    assert_eq!(
        (list(&gateway, "inbox").len(), list(&gateway, "schedule list --status disabled").len()),
        (1, 1)
    );
}

#[test]
fn a_wrong_schedule_stores_nothing() {
    let (gateway, daily) = (Gateway::start(), json!({"time": "08:00"}));
    for (line, why) in [
        (remind("daily", daily.clone()) + " --timezone Mars/Olympus", "Europe/Berlin"),
        (remind("once", json!({"run_at": "2020-01-01T08:00"})), "in the past"),
        (remind("daily", json!({"hour": 8})), r#"{"time": "08:00"}"#),
        (remind("interval", json!({"seconds": 0})), r#"{"every_minutes": 30}"#),
        (
            create("daily", daily.clone(), "queue_user_message", json!({"text": "x"})),
            r#"{"message": "#,
        ),
        (create("daily", daily.clone(), "reboot", json!({})), "create_goal"),
        (create("daily", daily, "run_alias", json!({"node": "nas", "alias": "x"})), "no node"),
    ] {
        gateway.run(&line).exited(1).saying(why);
    }
    assert_eq!(gateway.json("schedule list"), json!([]));
}

#[test]
fn the_model_sets_a_reminder_and_touches_no_operators_schedule() {
    let (gateway, model) = agent();
    let own = gateway.json(&remind("daily", json!({"time": "08:00"})));
    model.call(
        "manage_schedule",
        json!({"action": "create", "message": "Call home", "run_at": "20:00"}),
    );
    model.call("manage_schedule", json!({"action": "delete", "id": id(&own)})).say("At eight.");
    gateway.ok(CHAT);
    let results = model.results();
    assert!(results[0].contains("20:00") && results[1].contains("only an operator"), "{results:?}");
    let often = json!({"action": "create", "message": "x", "every_minutes": 1});
    gateway
        .run(&format!("{} --context voice", by_hand("manage_schedule", often)))
        .exited(1)
        .saying("at least 5");
    assert_eq!(
        call(
            &gateway,
            "POST /schedules",
            &[("Authorization", &bearer(&gateway, "run"))],
            &json!({})
        )
        .0,
        403
    );
    assert_eq!(list(&gateway, "schedule list --status active").len(), 2);
}

#[test]
fn a_scheduled_alias_runs_once_each_time_among_two_gateways_and_reports_each_outage_once() {
    let postgres = Postgres::start();
    let (gateway, mut node) = (Gateway::on_database(&postgres.url()), Node::init("nas"));
    let _twin = gateway.twin(&postgres.url());
    node.allow_script("check", "echo >> runs; test -e fine || { echo no space >&2; exit 3; }");
    node.join(&gateway);
    await_alias(&gateway, "check");
    gateway.ok(&create(
        "interval",
        json!({"seconds": 1}),
        "run_alias",
        json!({"node": "nas", "alias": "check"}),
    ));
    let first = wait_until("two failures", || {
        await_inbox(&gateway, 1).pop().filter(|it| it["times"].as_u64() > Some(1))
    });
    assert!(
        first["text"]
            .as_str()
            .unwrap()
            .starts_with("check on nas: failed, with exit code 3\nno space")
    );
    node.write("fine", "");
    wait_until("a success", || gateway.jobs().into_iter().find(|job| job["state"] == "succeeded"));
    node.shell("rm fine");
    assert_eq!(await_inbox(&gateway, 2).len(), 2);
    wait_until("as many runs as firings", || {
        (list(&gateway, "schedule list")[0]["runs"] == node.runs()).then_some(())
    });
}
