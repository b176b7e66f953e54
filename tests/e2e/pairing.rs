//! Who gets in, and for what.

use hexis_testkit::world::{Gateway, Machine, Node, mesh};
use serde_json::json;

#[test]
fn a_node_waits_with_a_code_and_approval_brings_it_online() {
    let (gateway, mut node) = (Gateway::start(), Node::init("desk"));
    node.ok("node allow hello -- echo hello");
    node.dial(&gateway.url());
    let code = gateway.await_code(1);
    node.daemon().await_text(&code);

    let node_id = node.json("node status")["local"]["node_id"].clone();
    let request = &gateway.requests()[0];
    assert_eq!((&request["node_id"], &request["name"]), (&node_id, &json!("desk")));
    assert_eq!(request["capabilities"], json!(["system.run"]));
    let shown = gateway.ok("node pairing list");
    for part in [&code, node_id.as_str().unwrap(), "desk", "127.0.0.1", "linux", "system.run"] {
        assert!(shown.contains(part), "{part} is not in {shown}");
    }
    gateway.run("run desk hello").exited(125).saying("there is no node");

    gateway.ok(&format!("node pairing approve {}", code.to_lowercase()));
    assert_eq!(gateway.ok("run desk hello"), "hello");
    assert_eq!(gateway.ok(&format!("run {} hello", &node_id.as_str().unwrap()[..8])), "hello");
    assert!(gateway.requests().is_empty());
}

#[test]
fn twenty_reconnects_and_a_gateway_restart_leave_one_request_with_one_code() {
    let (mut gateway, mut node) = (Gateway::start(), Node::init("desk"));
    node.dial(&gateway.url());
    let code = gateway.await_code(1);
    let request = gateway.requests()[0]["id"].clone();
    for round in 0..20 {
        if round % 2 == 0 {
            node.kill()
        } else {
            node.stop()
        }
        node.start().await_text(&code);
    }
    gateway.kill();
    gateway.restart();
    node.daemon().await_times(&format!("approve {code}"), 2);
    assert_eq!(gateway.requests().len(), 1);

    gateway.ok(&format!("node pairing approve {}", request.as_str().unwrap()));
    gateway.await_online("desk", true);
}

#[test]
fn a_code_grants_only_what_was_listed_under_it() {
    let (gateway, mut node) = (Gateway::start(), Node::init("desk"));
    node.ok("node allow hello -- echo hello");
    node.dial(&gateway.url());
    let first = gateway.await_code(1);
    node.stop();
    node.ok("node enable screen.capture");
    node.start().await_text(&first);

    gateway.ok(&format!("node pairing approve {first}"));
    let second = gateway.await_code(1);
    assert_ne!(first, second);
    assert_eq!(gateway.requests()[0]["capabilities"], json!(["screen.capture"]));
    assert_eq!(gateway.nodes()[0]["capabilities"], json!(["system.run"]));
    gateway.run("node invoke desk screen.capture --yes").exited(125).saying(&second);
    assert_eq!(gateway.ok("run desk hello"), "hello");

    gateway.ok(&format!("node pairing approve {second}"));
    assert_eq!(gateway.nodes()[0]["capabilities"], json!(["screen.capture", "system.run"]));
}

#[test]
fn a_request_is_decided_once_even_by_operators_who_race() {
    let (gateway, mut node) = (Gateway::start(), Node::init("desk"));
    node.dial(&gateway.url());
    let approve = format!("node pairing approve {}", gateway.await_code(1));
    let racing: Vec<_> = (0..4).map(|_| gateway.spawn(&approve)).collect();
    let lost: Vec<_> = racing.iter().map(|o| o.wait()).filter(|o| !o.status.success()).collect();
    assert_eq!(lost.len(), 3);
    for operator in lost {
        operator.saying("was already approved");
    }
    gateway.run(&approve.replace("approve", "deny")).exited(1).saying("was already approved");
    gateway.await_online("desk", true);
}

#[test]
fn a_denied_node_is_told_why_and_its_code_is_dead() {
    let (gateway, mut node) = (Gateway::start(), Node::init("desk"));
    node.dial(&gateway.url());
    let code = gateway.await_code(1);
    gateway.ok(&format!("node pairing deny {code} --note 'not ours'"));
    node.daemon().wait().exited(1).saying("denied it (not ours)");
    gateway.run(&format!("node pairing approve {code}")).exited(1).saying("was already denied");
    assert!(gateway.nodes().is_empty());
}

#[test]
fn a_request_expires_after_a_day() {
    let (gateway, mut node) = (Gateway::start(), Node::init("desk"));
    node.dial(&gateway.url());
    let code = gateway.await_code(1);
    node.stop();
    gateway.kill();

    let mut later = Machine::with_clock("+25h");
    later.set_env([("HEXIS_HOME", gateway.path(".hexis").to_str().unwrap())]);
    let later = Gateway::start_on(later, "");
    assert!(later.requests().is_empty());
    later.run(&format!("node pairing approve {code}")).exited(1).saying("has expired");
}

#[test]
fn a_node_whose_clock_is_a_day_off_works() {
    let gateway = Gateway::start();
    for (name, offset, sign) in [("ahead", "+1d", 1), ("behind", "-1d", -1)] {
        let mut node = Node::init_on(Machine::with_clock(offset), name);
        node.ok("node allow hello -- echo hello");
        node.ok("node allow nap -- sleep 600");
        node.join(&gateway);
        let started: jiff::Timestamp =
            node.json("ps")[0]["started_at"].as_str().unwrap().parse().unwrap();
        assert!(sign * started.duration_since(jiff::Timestamp::now()).as_hours() >= 23);

        assert_eq!(gateway.ok(&format!("run {name} hello")), "hello");
        gateway.run(&format!("run --timeout 0.2 {name} nap")).exited(124);
    }
}

#[test]
fn an_invite_pairs_one_node_for_the_capabilities_that_it_names() {
    let gateway = Gateway::start();
    let invite = gateway.ok("node invite");
    let mut first = Node::init("first");
    first.ok("node enable screen.capture");
    first.dial(&invite);
    assert_eq!(gateway.await_online("first", true)["capabilities"], json!(["system.run"]));
    gateway.await_code(1);

    Node::init("second").dial(&invite).wait().exited(1).saying("the invite was already used");
    let secret = invite.split_once('#').unwrap().1;
    assert!(!first.shell("cat .hexis/node/*.toml .hexis/node/node.log").contains(secret));
    assert!(!gateway.process.said().contains(secret));

    let expired = gateway.ok("node invite --expires 0.001");
    Node::init("third").dial(&expired).wait().exited(1).saying("the invite has expired");
    assert_eq!(gateway.nodes().len(), 1);
}

#[test]
fn no_invite_switches_a_capability_on() {
    let (gateway, _node) = mesh();
    assert_eq!(gateway.nodes()[0]["approved"], json!(["screen.capture", "system.run"]));
    let refused = gateway.run("node invoke desk screen.capture --yes").exited(125);
    refused.saying("hexis node enable screen.capture");
}

#[test]
fn a_name_is_unique_and_only_an_operator_changes_it() {
    let (gateway, mut node) = mesh();
    let mut rival = Node::init("Desk");
    rival.dial(&gateway.url());
    let approve = format!("node pairing approve {}", gateway.await_code(1));
    gateway.run(&approve).exited(1).saying("--name OTHER");
    gateway.ok(&format!("{approve} --name laptop"));
    gateway.run("node rename laptop desk").exited(1).saying("already called");

    node.stop();
    node.write(".hexis/node/node.toml", "name = 'gateway'\n");
    node.start().await_text("Online as desk");
    gateway.ok("node rename desk study");
    node.daemon().await_text("Online as study");
}

#[test]
fn a_revoked_key_is_cut_off_for_good_and_its_name_is_free() {
    let (gateway, mut node) = mesh();
    node.allow_work();
    let running = gateway.ok("run --detach desk work");
    let pid = node.await_work();
    gateway.run("node revoke desk").exited(1).saying("--yes");
    gateway.ok("node revoke desk --reason stolen --yes");
    node.daemon().wait().exited(1).saying("revoked this node's key for good (stolen)");
    assert!(!crate::processes::is_alive(&pid));
    assert_eq!(gateway.job(&running)["state"], "unknown");
    gateway.run("run desk work").exited(125).saying("was revoked");

    node.dial(&gateway.ok("node invite")).wait().exited(1).saying("revoked");
    node.ok("node reset --yes");
    node.join(&gateway);
    assert_eq!(node.runs(), 1);
}

#[test]
fn revoking_cancels_queued_work() {
    let (gateway, node) = mesh();
    node.allow_work();
    crate::jobs::await_alias(&gateway, "work");
    node.stop();
    let queued = gateway.ok("run --detach --queue desk work");
    gateway.ok("node revoke desk --yes");
    assert_eq!(gateway.job(&queued)["state"], "cancelled");
}
