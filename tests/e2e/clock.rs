//! A clock that is far ahead for a while, and then right again.

use hexis_testkit::wait_until;
use hexis_testkit::world::{Gateway, Machine, Node, mesh};
use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};

fn warning(machine: &Machine, name: &str) -> Option<String> {
    let report: Value = serde_json::from_slice(&machine.run("doctor --json").stdout).unwrap();
    let found = report["checks"].as_array().unwrap().iter().find(|check| check["name"] == name);
    found.map(|check| check["detail"].to_string())
}

#[test]
fn a_jump_prunes_nothing_and_the_doctor_names_it() {
    let (mut gateway, mut node) = mesh();
    node.ok("node allow hello -- echo hello");
    gateway.ok("run desk hello");
    assert_eq!((warning(&gateway, "gateway.clock"), warning(&node, "node.clock")), (None, None));

    for (runs, offset, way) in [(2, "+1y", "forward"), (3, "+0", "back")] {
        node.stop();
        gateway.set_clock(offset);
        node.set_clock(offset);
        gateway.restart();
        gateway.process.await_text(&format!("clock jumped {way}"));
        node.start().await_text(&format!("clock jumped {way}"));
        gateway.await_online("desk", true);
        gateway.ok("run desk hello");
        assert!(warning(&gateway, "gateway.clock").unwrap().contains(way));
        assert!(warning(&node, "node.clock").unwrap().contains(way));
        let history = node.json("node history");
        assert_eq!((gateway.jobs().len(), history.as_array().unwrap().len()), (runs, runs));
    }
}

#[test]
fn a_first_start_after_an_upgrade_prunes_nothing_by_a_wrong_clock() {
    let (mut gateway, mut node) = mesh();
    node.ok("node allow hello -- echo hello");
    gateway.ok("run desk hello");
    node.stop();
    gateway.kill();
    gateway.shell(&format!("rm {}/clock.toml", Gateway::FOLDER));
    node.shell("rm .hexis/node/clock.toml");
    gateway.set_clock("+1y");
    node.set_clock("+1y");
    gateway.restart();
    node.start();
    gateway.await_online("desk", true);
    assert_eq!((gateway.jobs().len(), node.json("node history").as_array().unwrap().len()), (1, 1));
}

#[test]
fn schedules_follow_the_clock_back_and_what_is_to_happen_once_keeps_its_time() {
    let gateway = Gateway::start_on(Machine::with_movable_clock(), "");
    let mut node = Node::init("desk");
    node.ok("node allow hello -- echo hello");
    node.join(&gateway);
    let hours_on = |hours| Timestamp::now() + SignedDuration::from_hours(hours);
    let run = r#"run_alias --payload '{"node": "desk", "alias": "hello"}'"#;
    for (kind, when, action) in [
        ("interval", json!({"seconds": 1}), run),
        ("daily", json!({"time": hours_on(12).strftime("%R").to_string()}), "queue_user_message"),
        ("once", json!({"run_at": hours_on(7 * 24)}), run),
        ("once", json!({"run_at": hours_on(360 * 24)}), "queue_user_message"),
    ] {
        let timing = format!("--kind {kind} --schedule '{when}' --timezone UTC");
        gateway.ok(&format!("schedule create it {timing} --action {action}"));
    }
    let all = || gateway.json("schedule list").as_array().unwrap().clone();
    let planned =
        |all: &[Value]| all[1..].iter().map(|it| it["next_at"].clone()).collect::<Vec<_>>();
    let before = planned(&all());

    gateway.move_clock("+1y");
    wait_until("the reminders", || {
        Some(()).filter(|()| all()[1]["runs"] == 1 && all()[3]["runs"] == 1)
    });
    gateway.move_clock("+0");
    wait_until("the old times", || (planned(&all()) == before).then_some(()));
    let jobs = || node.json("node history --limit 1000").as_array().unwrap().len();
    let ran = jobs();
    wait_until("further runs", || (jobs() > ran + 1).then_some(()));
    assert_eq!(all()[2]["runs"], 0);
}
