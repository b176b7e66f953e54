//! A node's key, and the gateway's key that it pins.

use hexis_testkit::world::{Gateway, Machine, Node, Relay, mesh};

#[test]
fn init_never_replaces_a_key() {
    let node = Node::init("desk");
    let key = node.read(".hexis/node/node.key");
    node.run("node init --name other").exited(1).saying("hexis node reset");
    assert_eq!(node.read(".hexis/node/node.key"), key);
    assert!(!node.ok("node status --json").contains(key.lines().nth(1).unwrap()));
}

#[test]
fn no_other_user_can_read_any_state() {
    let (gateway, node) = mesh();
    node.ok("node allow hello -- echo hello");
    gateway.ok("run desk hello");
    for machine in [&*gateway, &*node] {
        assert_eq!(machine.shell("find .hexis -perm /077"), "");
    }
}

#[test]
fn commands_on_a_machine_that_is_no_node_say_how_to_begin() {
    let machine = Machine::fresh();
    for line in ["node run", "node allow a -- true", "node check a", "node pause", "node leave"] {
        machine.run(line).exited(1).saying("hexis node init");
    }
    Node::init("desk").run("node run").exited(1).saying("hexis gateway url");
}

#[test]
fn a_wrong_fingerprint_is_refused_before_the_invite_is_sent() {
    let (gateway, mut node) = (Gateway::start(), Node::init("desk"));
    let invite = gateway.ok("node invite");
    let fingerprint = gateway.json("status")["fingerprint"].as_str().unwrap().to_owned();
    let refused = node.dial(&invite.replace(&fingerprint, &"0".repeat(64))).wait();
    refused.exited(1).saying("wrong fingerprint").saying(&fingerprint);
    assert!(gateway.requests().is_empty() && gateway.nodes().is_empty());

    node.dial(&format!("  {invite}\n"));
    gateway.await_online("desk", true);
}

#[test]
fn a_bare_address_needs_a_person_to_confirm_the_fingerprint() {
    let (gateway, mut node) = (Gateway::start(), Node::init("desk"));
    let address = gateway.listen();
    node.dial(&address.to_string()).wait().exited(1).saying("no terminal");

    let declined = node.spawn_on_terminal(&format!("node run --gateway {address}"));
    declined.await_text("[y/N]");
    declined.type_keys("\n");
    declined.wait().exited(1);
    assert!(gateway.requests().is_empty());

    let daemon = node.spawn_on_terminal(&format!("node run --gateway http://{address}"));
    let shown = daemon.await_text("[y/N]");
    assert!(shown.contains(gateway.json("status")["fingerprint"].as_str().unwrap()));
    daemon.type_keys("y\n");
    daemon.await_text(&gateway.await_code(1));
    daemon.type_keys("\x03");
    daemon.wait().exited(0);
}

#[test]
fn a_changed_gateway_key_is_refused_until_the_node_leaves() {
    let (mut gateway, mut node) = mesh();
    gateway.kill();
    gateway.shell(&format!("cd {}; rm gateway.key audit-head.toml", Gateway::FOLDER));
    gateway.restart();
    gateway.process.await_text("hexis node leave");
    node.daemon().await_text("has changed");
    node.stop();

    node.start().wait().exited(1).saying("has changed").saying("hexis node leave");
    node.dial(&gateway.url()).wait().exited(1).saying("hexis node leave");
    node.ok("node leave");
    node.start().wait().exited(1).saying("no gateway");
    node.dial(&gateway.url());
    gateway.await_online("desk", true);
}

#[test]
fn a_node_remembers_each_address_of_its_gateway() {
    let (gateway, mut node) = mesh();
    let relay = Relay::to(gateway.listen());
    relay.cut();
    node.dial(&gateway.invite_at(relay.address())).await_text("Online as desk");
    let addresses = &node.json("node status")["local"]["gateway"]["addresses"];
    assert_eq!(*addresses, serde_json::json!([relay.address(), gateway.listen()]));
}

#[test]
fn a_second_daemon_says_who_runs() {
    let (_gateway, node) = mesh();
    node.run("node run").exited(1).saying(&format!("pid {}", node.daemon().pid()));
}

#[test]
fn pausing_ends_jobs_and_refuses_new_ones_until_resumed() {
    let (gateway, mut node) = mesh();
    node.allow_work();
    let running = gateway.spawn("run desk work");
    node.await_work();
    node.ok("node pause");
    running.wait().exited(125).saying("paused");

    node.stop();
    node.start();
    gateway.await_online("desk", true);
    gateway.run("run desk work").exited(125).saying("hexis node resume");
    let queued = gateway.ok("run --detach --queue desk work");
    assert_eq!((gateway.job(&queued)["state"].as_str(), node.runs()), (Some("queued"), 1));

    node.release();
    node.ok("node resume");
    gateway.await_state(&queued, "succeeded");
}
