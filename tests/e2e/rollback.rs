//! A gateway whose disk is put back to an earlier state repeats no job, and says what happened.

use hexis_testkit::wait_until;
use hexis_testkit::world::{Gateway, Node, mesh};
use serde_json::json;

const NOTICE: &str = "gone back in time";

fn notices(gateway: &Gateway) -> usize {
    gateway.json("inbox").to_string().matches("as after a snapshot").count()
}

/// Lets the job end, and restarts the daemon, so that only the node's disk knows of it.
fn finish_and_restart(node: &mut Node) {
    node.release();
    node.await_file("ended");
    node.await_empty_journal();
    node.stop();
    node.start().await_text("Online");
}

#[test]
fn a_job_that_was_running_in_the_snapshot_is_not_run_again() {
    let (mut gateway, mut node) = mesh();
    node.allow_work();
    let id = gateway.ok("run --detach desk work");
    node.await_work();
    let invite = gateway.ok("node invite");
    gateway.snapshot();
    finish_and_restart(&mut node);

    // The second time, the node's checkpoint is from an epoch that the snapshot never saw.
    for runs in 1..=2 {
        gateway.roll_back();
        gateway.process.await_text(NOTICE);
        assert!(gateway.await_state(&id, "unknown")["reason"].to_string().contains(NOTICE));
        gateway.await_online("desk", true);
        assert_eq!((node.runs(), notices(&gateway)), (runs, 1));
        gateway.ok("run desk work");
        node.await_empty_journal();
    }
    Node::init("late").dial(&invite).wait().exited(1).saying("invite");
    assert_eq!(gateway.json("audit list --kind restoration").as_array().unwrap().len(), 1);
    gateway.ok("audit verify");
}

#[test]
fn the_node_refuses_the_id_also_when_nothing_tells_the_gateway() {
    // Without a ledger, as after an upgrade, the node makes one from its history.
    for lost in ["ledger/checkpoint", "ledger"] {
        let (mut gateway, mut node) = mesh();
        node.allow_work();
        node.ok("node pause");
        crate::jobs::await_alias(&gateway, "work");
        gateway.await_node("desk", "paused", true);
        let id = gateway.ok("run --detach --queue desk work");
        gateway.snapshot();
        node.ok("node resume");
        finish_and_restart(&mut node);
        node.stop();
        node.shell(&format!("rm -r .hexis/node/{lost}"));

        gateway.roll_back();
        node.start();
        let reason = gateway.await_state(&id, "unknown")["reason"].to_string();
        assert!(reason.contains("did not start it again"), "{reason}");
        assert_eq!(node.runs(), 1);
    }
}

#[test]
fn a_job_that_was_queued_in_the_snapshot_and_still_runs_is_taken_up() {
    let (mut gateway, node) = mesh();
    node.allow_work();
    crate::jobs::await_alias(&gateway, "work");
    node.ok("node pause");
    gateway.await_node("desk", "paused", true);
    let id = gateway.ok("run --detach --queue desk work");
    gateway.snapshot();
    node.ok("node resume");
    node.await_work();
    gateway.roll_back();
    wait_until("its output", || (gateway.job(&id)["stdout"] == "begun\n").then_some(()));
    node.release();
    crate::crashes::assert_ran_once(&gateway, &node, &id);
}

#[test]
fn a_once_schedule_that_was_still_to_come_in_the_snapshot_runs_once() {
    let (mut gateway, mut node) = mesh();
    node.allow_work();
    let at = json!({"run_at": jiff::Timestamp::now() + jiff::SignedDuration::from_mins(30)});
    let payload = json!({"node": "desk", "alias": "work"});
    gateway.ok(&format!(
        "schedule create it --kind once --schedule '{at}' --action run_alias --payload '{payload}'"
    ));
    gateway.snapshot();
    gateway.set_clock("+1h");
    gateway.restart();
    finish_and_restart(&mut node);
    node.stop();

    gateway.roll_back();
    let id = gateway.latest_job();
    node.start();
    gateway.await_state(&id, "unknown");
    assert_eq!((node.runs(), notices(&gateway)), (1, 1));
}

#[test]
fn the_gateway_learns_of_it_after_its_chain_has_grown_past_the_lost_entries() {
    let (mut gateway, mut node) = mesh();
    node.allow_work();
    gateway.snapshot();
    gateway.ok("run --detach desk work");
    finish_and_restart(&mut node);
    node.stop();
    gateway.roll_back();
    ["one", "two", "three"]
        .iter()
        .for_each(|tag| drop(gateway.ok(&format!("node tag desk {tag}"))));
    node.start();
    gateway.process.await_text(NOTICE);
}

#[test]
fn what_was_revoked_stays_so_when_only_the_database_goes_back() {
    let (mut gateway, mut node) = mesh();
    node.allow_work();
    gateway.ok("tokens create leaked --scope admin");
    gateway.snapshot();
    gateway.ok("tokens revoke leaked");
    gateway.ok("run --detach desk work");
    finish_and_restart(&mut node);
    gateway.shell(&format!("cp {}/revoked snapshot", Gateway::FOLDER));
    gateway.roll_back();
    gateway.process.await_text("Revoked the token leaked again");
    assert!(!gateway.ok("tokens list").contains("leaked"));
}

#[test]
fn a_restart_or_a_restore_is_not_taken_for_a_snapshot() {
    let (mut gateway, node) = mesh();
    node.ok("node allow hello -- echo hello");
    gateway.ok("backup saved");
    for restores in [false, true, true] {
        gateway.ok("run desk hello");
        node.await_empty_journal();
        gateway.kill();
        if restores {
            gateway.ok("restore --yes saved");
        }
        gateway.restart();
        wait_until("the node", || gateway.process.said().contains("is online").then_some(()));
        assert_eq!(notices(&gateway), 0);
    }
}
