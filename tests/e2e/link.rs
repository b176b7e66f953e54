//! The network fails, and the node comes back by itself.

use hexis_testkit::world::{
    Gateway, Machine, Node, Relay, Weather, mesh, own_address, relayed_mesh,
};

use crate::crashes::{assert_ran_once, ended_unheard, lost_on_the_way};

#[test]
fn a_job_that_the_network_swallowed_runs_once_it_is_back() {
    let (gateway, node, relay) = relayed_mesh();
    let id = lost_on_the_way(&gateway, &node, &relay);
    gateway.await_online("desk", false);
    assert_eq!(gateway.job(&id)["state"], "running");
    relay.mend();
    assert_ran_once(&gateway, &node, &id);
}

#[test]
fn a_caller_sits_out_a_dead_link_and_misses_nothing() {
    let (gateway, node, relay) = relayed_mesh();
    node.allow_work();
    let caller = gateway.spawn("run --timeout 10m desk work");
    caller.await_text("begun");
    relay.cut();
    caller.await_text("desk is offline");
    gateway.await_online("desk", false);
    gateway.run("run desk work").exited(125).saying("nothing was run");

    relay.mend();
    gateway.await_online("desk", true);
    node.release();
    assert_eq!(caller.wait().exited(0).text(), "begun\ndone\n");
    assert_eq!(node.runs(), 1);
}

#[test]
fn a_node_that_stays_away_leaves_unknown_until_its_result_comes() {
    let (gateway, node, relay) = relayed_mesh();
    let id = ended_unheard(&gateway, &node, &relay, "--timeout 15");
    gateway.await_state(&id, "unknown");
    relay.mend();
    assert_ran_once(&gateway, &node, &id);
}

#[test]
fn nothing_was_run_is_true_of_a_link_that_died_unnoticed() {
    let (gateway, node, relay) = relayed_mesh();
    node.allow_work();
    relay.cut();
    gateway.run("run desk work").exited(125).saying("nothing was run");
    relay.mend();
    gateway.await_online("desk", true);
    node.ok("node allow hello -- echo hello");
    gateway.ok("run desk hello");
    assert_eq!(node.runs(), 0);
}

#[test]
fn a_cancel_waits_for_the_node_to_return() {
    let (mut gateway, node, relay) = relayed_mesh();
    node.allow_work();
    let id = gateway.ok("run --detach desk work");
    let pid = node.await_work();
    relay.cut();
    gateway.restart();
    assert!(gateway.ok(&format!("node jobs cancel {id}")).contains("once desk answers"));
    assert_eq!(gateway.job(&id)["state"], "running");
    relay.mend();
    gateway.await_state(&id, "cancelled");
    assert!(!crate::processes::is_alive(&pid));
}

#[test]
fn a_new_source_address_in_mid_output_loses_nothing() {
    let (gateway, node, relay) = relayed_mesh();
    node.allow_script(
        "count",
        "seq 500000; until [ -e go ]; do sleep 0.05; done; seq 500001 1000000",
    );
    let caller = gateway.spawn("run desk count");
    caller.await_text("\n1000\n");
    relay.change_source();
    caller.await_text("\n500000\n");
    relay.change_source();
    node.release();
    assert!(caller.wait().exited(0).text() == node.shell("seq 1000000"));
}

#[test]
fn output_resumes_where_a_killed_gateway_left_it() {
    let (mut gateway, node) = mesh();
    node.allow_script("count", "seq 1000000; until [ -e go ]; do sleep 0.05; done; echo end");
    let caller = gateway.spawn("run desk count");
    caller.await_text("\n1000\n");
    gateway.kill();
    gateway.restart();
    node.release();
    assert!(caller.wait().exited(0).text() == node.shell("seq 1000000; echo end"));
}

#[test]
fn the_old_connection_never_evicts_the_new_one() {
    let (gateway, mut node) = mesh();
    node.ok("node allow hello -- echo hello");
    for _ in 0..5 {
        // The gateway still holds the killed daemon's connection when its successor arrives.
        node.kill();
        node.start().await_text("Online as desk");
        gateway.await_online("desk", true);
        assert_eq!(gateway.ok("run desk hello"), "hello");
        assert!(!node.daemon().said().contains("Offline"));
    }
}

#[test]
fn the_gateways_name_is_resolved_anew_and_every_address_is_tried() {
    let mut gateway = Gateway::start();
    let first = Relay::to(gateway.listen());
    let second = Relay::at((own_address(), first.address().port()).into(), gateway.listen());
    let machine = Machine::with_mounts(
        "echo 'hosts: files' > nsswitch.conf && mount --bind nsswitch.conf /etc/nsswitch.conf && \
         touch hosts && mount --bind hosts /etc/hosts",
    );
    let mut node = Node::init_on(machine, "desk");
    node.set_env([("RESOLV_MULTI", "on")]);
    node.dial(&gateway.invite_at(format!("gateway.test:{}", first.address().port())))
        .await_text("the name does not resolve");

    let entry = |relay: &Relay| format!("{} gateway.test\n", relay.address().ip());
    node.write("hosts", entry(&first));
    gateway.await_online("desk", true);

    node.write("hosts", entry(&first) + &entry(&second));
    first.cut();
    gateway.restart();
    gateway.await_online("desk", true);
}

#[test]
fn blocked_udp_is_named_and_the_node_keeps_trying() {
    let (gateway, mut node) = (Gateway::start(), Node::init("desk"));
    let relay = Relay::to(gateway.listen());
    relay.cut();
    let said = node.dial(&gateway.invite_at(relay.address())).await_text("firewall blocks UDP");
    assert!(said.contains(&format!("cannot reach the gateway at {}", relay.address())));
    relay.mend();
    gateway.await_online("desk", true);
}

#[test]
fn once_ends_with_the_first_link() {
    let (mut gateway, node) = (Gateway::start(), Node::init("desk"));
    let daemon = node.spawn(&format!("node run --once --gateway '{}'", gateway.ok("node invite")));
    gateway.await_online("desk", true);
    gateway.restart();
    daemon.wait().exited(0);
}

#[test]
fn a_flood_comes_whole_over_a_path_of_small_packets_that_loses_some() {
    let (gateway, mut node) = (Gateway::start(), Node::init("desk"));
    let relay = Relay::to(gateway.listen());
    relay.set_weather(Weather { largest: Some(1472), loss: 0.001, ..Weather::default() }, 1);
    node.allow_script("flood", "head -c 20M /dev/urandom | tee sent");
    node.dial(&gateway.invite_at(relay.address()));
    gateway.await_online("desk", true);
    assert!(
        gateway.run("run desk flood").exited(0).stdout == std::fs::read(node.path("sent")).unwrap()
    );
}
