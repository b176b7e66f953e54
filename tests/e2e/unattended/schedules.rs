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

#[test]
fn flags_take_the_place_of_json_as_people_type_them() {
    let gateway = Gateway::start();
    let made =
        |flags: &str| gateway.json(&format!("schedule create task --timezone Asia/Tokyo {flags}"));
    for (flags, kind, schedule) in [
        ("--at 7am --days Mon-Fri", "days", json!({"days": "mon-fri", "time": "07:00:00"})),
        ("--at 7:00 --days sat-mon", "days", json!({"days": "mon,sat,sun", "time": "07:00:00"})),
        ("--at 9:30pm --every weekend", "days", json!({"days": "sat,sun", "time": "21:30:00"})),
        ("--at 07:00 --days Wed", "weekly", json!({"weekday": "wednesday", "time": "07:00:00"})),
        ("--at noon --every day", "daily", json!({"time": "12:00:00"})),
        ("--every 90m", "interval", json!({"every_seconds": 5400})),
        ("--every hour", "interval", json!({"every_seconds": 3600})),
        ("--at '2099-01-31 9am'", "once", json!({"run_at": "2099-01-31T00:00:00Z"})),
        ("--cron '0 7 * * 1-5'", "cron", json!({"cron": "0 7 * * 1-5"})),
    ] {
        let task = made(flags);
        assert_eq!((&task["kind"], &task["schedule"]), (&json!(kind), &schedule), "{flags}");
        assert_eq!(task["payload"], json!({"message": "task"}));
    }
    assert_eq!(made("--at 7am")["next_times"].as_array().unwrap().len(), 1);
    let listed = gateway.ok("schedule list");
    assert!(listed.contains("mon-fri at 07:00") && listed.contains("cron 0 7 * * 1-5"), "{listed}");
}

#[test]
fn a_message_a_goal_and_an_alias_each_have_their_flags() {
    let (gateway, _model, node) = crate::agent::agent_with_node();
    gateway.ok("schedule create a --in 1s --message 'The tea is ready'");
    gateway.ok(r#"schedule create b --kind once --schedule '{"in_seconds": 1}' --goal Tidy"#);
    gateway
        .ok("schedule create c --in 1s --node desk --alias note --arg 'a b' --arg -c --timeout 2m");
    assert_eq!(await_inbox(&gateway, 1)[0]["text"], "The tea is ready");
    assert_eq!(node.await_file("notes"), "a b -c\n");
    assert_eq!(gateway.jobs()[0]["timeout_seconds"], 120.0);
    assert_eq!(list(&gateway, "goals list")[0]["title"], "Tidy");
}

#[test]
fn flags_that_conflict_or_say_too_little_store_nothing() {
    let gateway = Gateway::start();
    for (flags, code, why) in [
        ("--prompt x", 2, "--at <TIME>"),
        ("--in 5m --at 7am", 2, "cannot be used with"),
        ("--cron '0 7 * * *' --days mon", 2, "cannot be used with"),
        ("--at 7am --kind daily --schedule {}", 2, "cannot be used with"),
        ("--kind daily", 2, "--schedule"),
        ("--in 5m --prompt x --message y", 2, "cannot be used with"),
        ("--in 5m --prompt x --node desk", 2, "cannot be used with"),
        ("--in 5m --message x --payload {}", 2, "cannot be used with"),
        ("--in 5m --alias disk", 2, "--node"),
        ("--in soon", 2, "like 90s"),
        ("--at 7am --days mon-fry", 2, "like mon-fri"),
        ("--cron '0 7 31 feb *'", 2, "no month"),
        ("--days mon", 1, "--at 07:00"),
        ("--every 30m --days mon-fri", 1, "--cron"),
        ("--every 2h --at 7am", 1, "takes no --at"),
        ("--at '2099-01-31 9am' --days mon", 1, "with no date"),
        ("--at 25:00", 1, "schedule create --help"),
        ("--at '2020-01-31 9am'", 1, "in the past"),
        ("--in 5m --prompt ' '", 1, "a prompt takes some text"),
    ] {
        gateway.run(&format!("schedule create task {flags}")).exited(code).saying(why);
    }
    assert_eq!(gateway.json("schedule list"), json!([]));
}
