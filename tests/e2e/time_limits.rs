//! A rule's time is its jobs' time, whoever asks.

use hexis_testkit::wait_until;
use hexis_testkit::world::{Api, Gateway, Node, mesh};
use serde_json::{Value, json};

use crate::agent::by_hand;
use crate::jobs::await_alias;

const TWO_HOURS: f64 = 7200.0;

fn latest_limit(gateway: &Gateway) -> Value {
    gateway.job(&gateway.latest_job())["timeout_seconds"].clone()
}

#[test]
fn a_caller_who_names_no_time_gets_the_rules() {
    let (gateway, node) = mesh();
    node.ok("node allow backup --timeout 2h -- true");
    node.ok("node allow plain -- true");
    for (line, limit) in [
        ("run desk backup", TWO_HOURS),
        ("run --all backup", TWO_HOURS),
        ("node invoke desk system.run --command backup --yes", TWO_HOURS),
        ("run --timeout 90 desk backup", 90.0),
        ("run desk plain", 60.0),
    ] {
        gateway.ok(line);
        assert_eq!(latest_limit(&gateway), limit, "{line}");
    }
    let asked = json!({"node": "desk", "capability": "system.run", "command": "backup"});
    assert_eq!(Api::of(&gateway).post("/jobs", &asked)["timeout_seconds"], TWO_HOURS);

    await_alias(&gateway, "backup");
    node.stop();
    gateway.await_online("desk", false);
    gateway.ok("run --queue --detach desk backup");
    assert_eq!(latest_limit(&gateway), TWO_HOURS);
}

#[test]
fn a_schedule_gets_the_rules_time() {
    let (gateway, node) = mesh();
    node.ok("node allow backup --timeout 2h -- true");
    gateway.ok(r#"schedule create it --kind interval --schedule '{"seconds": 1}'
        --action run_alias --payload '{"node": "desk", "alias": "backup"}'"#);
    assert_eq!(latest_limit(&gateway), TWO_HOURS);
}

#[test]
fn the_agent_sees_the_rules_time_and_its_job_outlasts_the_time_for_tools() {
    let (gateway, node) = mesh();
    node.ok("node allow backup --timeout 2h -- sleep 2");
    await_alias(&gateway, "backup");
    let listed = gateway.ok(&by_hand("node_list", json!({})));
    assert!(listed.contains(r#""timeout_seconds":7200"#), "{listed}");

    gateway.ok("config set tools.timeout_s 1");
    gateway.ok("approvals grant --node desk --alias backup --context chat");
    let call = json!({"node": "desk", "action": "system.run", "command": "backup"});
    gateway.ok(&format!("{} --context chat", by_hand("node_invoke", call)));
    assert_eq!(latest_limit(&gateway), TWO_HOURS);
}

/// The policy is a link to a file elsewhere, so the daemon is told of no change to it.
#[test]
fn a_grant_and_a_job_go_by_a_rule_that_the_node_has_not_announced_yet() {
    let (gateway, node) = mesh();
    node.shell(&format!("mv {0} policy && ln -s \"$PWD/policy\" {0}", Node::POLICY));
    for hours in 1..=3 {
        node.ok(&format!("node allow granted{hours} -- true"));
        gateway.ok(&format!("approvals grant --node desk --alias granted{hours}"));
        node.ok(&format!("node allow --replace backup --timeout {hours}h -- true"));
        gateway.ok("run desk backup");
        assert_eq!(latest_limit(&gateway), f64::from(hours * 3600));
    }
    wait_until("three grants", || {
        (gateway.json("approvals grants").as_array()?.len() == 3).then_some(())
    });
}
