//! A beat's calls to nodes.

use hexis_testkit::provider::Provider;
use hexis_testkit::wait_until;
use hexis_testkit::world::Gateway;

use super::{BEAT, agenda, id, list};
use crate::agent::tags::{lab, lab_node, on_lab};
use crate::agent::{agent, agent_with_node, await_approval, run};

/// Has a beat ask for an alias, and returns the approval that it leaves.
fn leave(gateway: &Gateway, model: &Provider, alias: &str) -> String {
    model.call("node_invoke", run(alias, &[]));
    assert_eq!(gateway.json(BEAT)["ending"], "waiting");
    await_approval(gateway)
}

/// The first agenda that has an outcome.
fn await_report(gateway: &Gateway, model: &Provider) -> String {
    wait_until("a report", || {
        Some(agenda(gateway, model)).filter(|it| it.contains("Your call node_invoke"))
    })
}

#[test]
fn only_a_grant_for_the_heartbeat_lets_a_beat_run_an_alias() {
    let (gateway, model, node) = agent_with_node();
    gateway.ok("approvals grant --node desk --alias note --context chat,voice");
    let calls = [("node_invoke", run("note", &[])), ("node_invoke", run("work", &[]))];
    model.stream(model.wire.reply("", &calls));
    assert_eq!(gateway.json(BEAT)["spent"], 3);
    let approval = leave(&gateway, &model, "note");
    assert_eq!((list(&gateway, "inbox").len(), model.requests().len()), (1, 2));
    assert!(gateway.ok("inbox").contains("expires in 24 h"));
    gateway.ok(&format!("approvals deny {approval} --note 'not now'"));
    assert!(await_report(&gateway, &model).contains("denied by cli: not now"));

    gateway.ok("approvals grant --node desk --alias note --context heartbeat");
    model.call("node_invoke", run("note", &["granted"])).say("Done.");
    gateway.ok(BEAT);
    assert_eq!(node.read("notes"), "granted\n");
}

#[test]
fn an_approval_outlasts_crashes_runs_once_and_reaches_one_beat() {
    let (mut gateway, model, node) = agent_with_node();
    let approval = leave(&gateway, &model, "work");
    gateway.kill();
    gateway.restart();
    let job = gateway.json(&format!("approvals approve {approval}"))["job"].clone();
    node.await_work();
    gateway.kill();
    gateway.restart();
    node.release();
    let report = await_report(&gateway, &model);
    assert!(report.contains("was approved") && report.contains("state: succeeded"), "{report}");
    assert!(!agenda(&gateway, &model).contains("Your call node_invoke"));
    assert_eq!((node.runs(), id(&gateway.jobs()[0])), (1, job.as_str().unwrap()));
    gateway.ok("audit verify");
}

#[test]
fn an_approval_runs_nothing_once_the_rule_has_changed_or_a_day_is_over() {
    let (mut gateway, model, node) = agent_with_node();
    let approval = leave(&gateway, &model, "note");
    node.allow_script("note", "echo changed > notes");
    gateway.ok(&format!("approvals approve {approval}"));
    assert!(await_report(&gateway, &model).contains("has changed since"));

    let approval = leave(&gateway, &model, "note");
    gateway.set_clock("+25h");
    gateway.restart();
    gateway.run(&format!("approvals approve {approval}")).exited(1).saying("expired");
    assert!(await_report(&gateway, &model).contains("expired with no decision"));
    assert_eq!(node.read("notes"), "");
}

fn leave_for_lab(gateway: &Gateway, model: &Provider, alias: &str) -> String {
    model.call("node_invoke", on_lab(alias));
    let beat = gateway.json(BEAT);
    assert_eq!((&beat["ending"], &beat["spent"]), (&"waiting".into(), &3.into()));
    await_approval(gateway)
}

#[test]
fn an_approval_of_a_tag_runs_once_on_each_node_of_then_through_a_crash() {
    let (mut gateway, model) = agent();
    let nodes = lab(&gateway);
    let approval = leave_for_lab(&gateway, &model, "work");
    let late = lab_node(&gateway, "late");
    gateway.ok("node untag nas lab");
    let approved = gateway.json(&format!("approvals approve {approval}"));
    nodes.iter().for_each(|node| drop(node.await_work()));
    gateway.kill();
    gateway.restart();
    nodes.iter().for_each(|node| node.release());
    let report = await_report(&gateway, &model);
    assert!(report.contains("attic, desk, nas: succeeded"), "{report}");
    assert_eq!((nodes.each_ref().map(|node| node.runs()), late.runs()), ([1; 3], 0));
    for job in approved["jobs"].as_array().unwrap() {
        assert_eq!(gateway.job(job["job"].as_str().unwrap())["node"], job["node"]);
    }
}

#[test]
fn one_changed_rule_stops_all_of_an_approved_call_and_an_offline_node_does_not() {
    let (gateway, model) = agent();
    let [attic, desk, nas] = lab(&gateway);
    for change in ["node allow --replace disk -- true", "node disallow disk"] {
        let approval = leave_for_lab(&gateway, &model, "disk");
        nas.ok(change);
        gateway.ok(&format!("approvals approve {approval}"));
        assert!(await_report(&gateway, &model).contains("on nas has changed since"));
    }
    assert_eq!(gateway.jobs().len(), 0);

    nas.ok("node disallow load");
    let approval = leave_for_lab(&gateway, &model, "load");
    nas.allow_script("load", "echo late > checks");
    attic.stop();
    gateway.ok(&format!("approvals approve {approval}"));
    assert_eq!(desk.await_file("checks"), "load of desk\n");
    let report = await_report(&gateway, &model);
    assert!(report.contains("attic: not run, it is offline"), "{report}");
    assert!(
        report.contains("nas: not run, it refused") && nas.read("checks").is_empty(),
        "{report}"
    );
}
