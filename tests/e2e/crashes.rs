//! At most once, and never a lost result: `kill -9` of each side before, during and after a job.

use hexis_testkit::postgres::Postgres;
use hexis_testkit::world::{Direction, Gateway, Machine, Node, Relay, mesh, relayed_mesh};
use rustix::process::Signal;

/// A job that the gateway has committed as sent, and that the network swallowed.
pub fn lost_on_the_way(gateway: &Gateway, node: &Node, relay: &Relay) -> String {
    node.allow_work();
    node.release();
    node.ok("node pause");
    gateway.await_node("desk", "paused", true);
    let id = gateway.ok("run --detach --queue desk work");
    relay.cut_only(Direction::ToNode);
    node.ok("node resume");
    gateway.await_state(&id, "running");
    relay.cut();
    assert_eq!(node.runs(), 0);
    id
}

/// A job that has ended, with its result in the journal, and that the gateway has as running.
pub fn ended_unheard(gateway: &Gateway, node: &Node, relay: &Relay, flags: &str) -> String {
    node.allow_work();
    let id = gateway.ok(&format!("run --detach {flags} desk work"));
    node.await_work();
    relay.cut();
    node.release();
    hexis_testkit::wait_until("the result to be journalled", || {
        let page = std::fs::read(node.path(&format!(".hexis/node/journal/{id}"))).unwrap();
        String::from_utf8_lossy(&page).contains("succeeded").then_some(())
    });
    assert_eq!(gateway.job(&id)["state"], "running");
    id
}

pub fn assert_ran_once(gateway: &Gateway, node: &Node, id: &str) {
    assert_eq!(gateway.await_state(id, "succeeded")["stdout"], "begun\ndone\n");
    node.await_empty_journal();
    assert_eq!(node.runs(), 1);
}

#[test]
fn the_gateway_is_killed_before_the_job_arrives() {
    let (mut gateway, node, relay) = relayed_mesh();
    let id = lost_on_the_way(&gateway, &node, &relay);
    gateway.kill();
    relay.mend();
    gateway.restart();
    assert_ran_once(&gateway, &node, &id);
}

#[test]
fn the_gateway_is_killed_during_the_job_on_either_database() {
    let postgres = Postgres::start();
    for database in ["sqlite".to_owned(), postgres.url()] {
        let mut gateway = Gateway::start_on(Machine::fresh(), &format!("--database {database}"));
        let mut node = Node::init("desk");
        node.allow_work();
        node.join(&gateway);
        let caller = gateway.spawn("run desk work");
        caller.await_text("begun");
        gateway.kill();
        gateway.restart();
        node.release();
        assert_eq!(caller.wait().exited(0).text(), "begun\ndone\n");
        assert_ran_once(&gateway, &node, &gateway.latest_job());
    }
}

#[test]
fn the_gateway_is_killed_after_the_job_and_again_after_its_result() {
    let (mut gateway, node, relay) = relayed_mesh();
    let id = ended_unheard(&gateway, &node, &relay, "");
    relay.cut();
    for _ in 0..2 {
        gateway.kill();
        relay.mend();
        gateway.restart();
        assert_ran_once(&gateway, &node, &id);
    }
}

#[test]
fn the_node_is_killed_before_the_job_arrives() {
    let (gateway, mut node, relay) = relayed_mesh();
    let id = lost_on_the_way(&gateway, &node, &relay);
    node.kill();
    relay.mend();
    node.start();
    assert_ran_once(&gateway, &node, &id);
}

#[test]
fn the_node_is_killed_during_the_job() {
    let (gateway, mut node) = mesh();
    node.allow_work();
    let id = gateway.ok("run --detach desk work");
    node.await_work();
    node.kill();
    node.start();
    assert!(gateway.await_state(&id, "unknown")["exit_code"].is_null());
    node.await_empty_journal();
    gateway.run(&format!("node jobs wait {id}")).exited(125).saying("not run again");
    assert_eq!(node.runs(), 1);
}

#[test]
fn both_are_killed_after_the_job() {
    let (mut gateway, mut node, relay) = relayed_mesh();
    let id = ended_unheard(&gateway, &node, &relay, "");
    node.kill();
    gateway.kill();
    relay.mend();
    node.start();
    gateway.restart();
    assert_ran_once(&gateway, &node, &id);
}

#[test]
fn a_node_that_lost_its_journal_is_not_asked_to_run_again() {
    let (gateway, mut node, relay) = relayed_mesh();
    let id = ended_unheard(&gateway, &node, &relay, "");
    node.kill();
    node.shell("rm -r .hexis/node/journal");
    relay.mend();
    node.start();
    let reason = gateway.await_state(&id, "unknown")["reason"].to_string();
    assert!(reason.contains("lost its journal"), "{reason}");
    assert_eq!(node.runs(), 1);
}

#[test]
fn a_job_outlives_its_caller() {
    let (gateway, node) = mesh();
    node.allow_work();
    let caller = gateway.spawn("run desk work");
    node.await_work();
    caller.end(Signal::KILL);
    node.release();
    assert_ran_once(&gateway, &node, &gateway.latest_job());
}
