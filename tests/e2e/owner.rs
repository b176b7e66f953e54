//! What a node's owner decides, and sees.

use hexis_testkit::wait_until;
use hexis_testkit::world::{Gateway, Machine, Node, Relay, mesh, relayed_mesh};
use rustix::process::Signal;
use serde_json::json;

fn decide(node: &Node, verdict: &str) -> serde_json::Value {
    let waiting = node.await_confirmation();
    node.ok(&format!("node confirm {verdict} {}", &waiting["id"].as_str().unwrap()[..8]));
    waiting
}

#[test]
fn a_rule_with_confirm_runs_only_once_its_owner_has_approved_that_argv() {
    let (gateway, node) = mesh();
    node.ok("node allow mark --confirm --slot f=choice:a,b -- /usr/bin/touch {f}");
    let caller = gateway.spawn("run desk mark a");
    caller.await_text("waits for the owner of desk");
    assert!(!node.path("a").exists());
    let waiting = decide(&node, "approve");
    assert_eq!(
        (&waiting["argv"], &waiting["asked_by"]),
        (&json!(["/usr/bin/touch", "a"]), &json!("cli"))
    );
    caller.wait().exited(0);
    assert!(node.path("a").exists());
    node.run(&format!("node confirm approve {}", waiting["id"].as_str().unwrap()))
        .exited(1)
        .saying("no job");

    let caller = gateway.spawn("run desk mark b");
    decide(&node, "deny");
    caller.wait().exited(125).saying("its owner denied it");

    let caller = gateway.spawn("run desk mark b");
    node.await_confirmation();
    node.ok("node allow mark --replace --confirm --slot f=choice:a,b -- /usr/bin/touch -a {f}");
    decide(&node, "approve");
    caller.wait().exited(125).saying("the rule changed");

    for signal in [Signal::INT, Signal::KILL] {
        let caller = gateway.spawn("run desk mark b");
        node.await_confirmation();
        caller.end(signal);
        wait_until("the question to go", || {
            (node.json("node confirm list") == json!([])).then_some(())
        });
    }
    assert!(!node.path("b").exists());
}

#[test]
fn a_job_that_waits_for_its_owner_holds_no_time_and_is_asked_again_after_a_restart() {
    let (gateway, mut node) = mesh();
    node.ok("node allow it --confirm --timeout 1 --stdin -- cat");
    let caller = gateway.spawn_script("echo typed | hexis run desk it");
    node.await_confirmation();
    node.kill();
    node.start();
    decide(&node, "approve");
    assert_eq!(caller.wait().exited(0).text(), "typed\n");
}

#[test]
fn a_rate_holds_across_restarts_and_for_jobs_that_come_at_once() {
    let gateway = Gateway::start();
    let mut node = Node::init_on(Machine::with_movable_clock(), "desk");
    node.ok("node allow it --at-most 3/hour -- sh -c 'echo >> runs'");
    node.join(&gateway);
    gateway.ok("run desk it");
    node.kill();
    node.start().await_text("Online");
    gateway.await_online("desk", true);
    let callers = [(); 8].map(|()| gateway.spawn("run desk it"));
    assert_eq!(callers.iter().filter(|caller| caller.wait().status.success()).count(), 2);
    gateway.run("run desk it").exited(125).saying("at most 3/hour. Try again in");
    assert_eq!(node.runs(), 3);

    node.move_clock("+61m");
    wait_until("the hour to pass", || gateway.run("run desk it").status.success().then_some(()));
    node.write(".hexis/node/runs.toml", "what?");
    gateway.run("run desk it").exited(125).saying("cannot tell how often");
    node.run("node allow bad --at-most 2/week -- true").exited(2).saying("such as 2/hour");
}

#[test]
fn one_copy_is_one_confirmation_and_one_use_of_a_share() {
    let (gateway, node) = mesh();
    node.share(&gateway, "inbox", "--write --confirm --at-most 1/day");
    ["tree/a", "tree/deep/b"].into_iter().for_each(|file| gateway.write(file, file));
    let caller = gateway.spawn("cp -r tree desk:inbox/");
    assert_eq!(decide(&node, "approve")["argv"], json!(["share.inbox", "write", "", "tree"]));
    caller.wait().exited(0);
    assert_eq!(node.read("inbox/tree/deep/b"), "tree/deep/b");
    gateway.run("ls desk:inbox").exited(1).saying("at most 1/day");
}

#[test]
fn the_owner_sees_what_runs_who_asked_and_what_was_refused_and_can_cancel_it() {
    let (gateway, node) = mesh();
    node.allow_work();
    let follower = node.spawn("node activity -f");
    let caller = gateway.spawn("run desk work");
    node.await_work();
    follower.await_text("running");
    gateway.run("run desk wipe 'a\u{1b}[2J'").exited(125);
    let shown = follower.await_text("there is no alias");
    assert!(shown.contains(r#"wipe ["a\u{1b}[2J"]"#) && shown.contains("asked by cli"), "{shown}");

    let running = node.json("node activity")["running"][0].clone();
    assert_eq!((&running["asked_by"], &running["command"]), (&json!("cli"), &json!("work")));
    node.ok(&format!("node cancel {}", running["id"].as_str().unwrap()));
    caller.wait().exited(125).saying("the node's owner cancelled it");
    follower.await_text("cancelled");

    node.ok("node stop");
    node.daemon().wait().exited(0);
    gateway.await_online("desk", false);
    let history = node.json("node history");
    let kept =
        [0, 1].map(|index| [&history[index]["statement"]["state"], &history[index]["asked_by"]]);
    assert_eq!(json!(kept), json!([["cancelled", "cli"], ["refused", "cli"]]));
    assert!(node.ok("node activity").starts_with("Nothing runs now."));
}

#[test]
fn a_pause_and_a_capability_end_by_themselves_when_their_time_is_over() {
    let gateway = Gateway::start();
    let mut node = Node::init_on(Machine::with_movable_clock(), "desk");
    node.ok("node allow it -- true");
    node.ok("node enable system.notify --for 30m");
    node.join(&gateway);
    node.ok("node pause --for 1h");
    gateway.run("run desk it").exited(125).saying("paused it for another");
    node.move_clock("+2h");
    gateway.await_node("desk", "offered", json!(["system.run"]));
    gateway.await_node("desk", "paused", false);
    gateway.ok("run desk it");
    wait_until("the policy to say so", || {
        (!node.read(Node::POLICY).contains("until")).then_some(())
    });
}

#[test]
fn a_running_node_moves_to_another_address_with_its_jobs_but_not_to_another_key() {
    let (gateway, node, old) = relayed_mesh();
    node.allow_work();
    let caller = gateway.spawn("run desk work");
    node.await_work();
    let new = Relay::to(gateway.listen());
    node.ok(&format!("node set-gateway {}", new.address()));
    node.daemon().await_times("Online", 2);
    old.cut();
    node.release();
    assert_eq!(caller.wait().exited(0).text(), "begun\ndone\n");
    let addresses =
        || node.json("node status --local-only")["local"]["gateway"]["addresses"].clone();
    assert_eq!(addresses(), json!([new.address()]));

    let other = Gateway::start();
    node.run(&format!("node set-gateway {}", other.url())).exited(1).saying("hexis node leave");
    node.run(&format!("node set-gateway {}", other.listen())).exited(1).saying("wrong fingerprint");
    node.run(&format!("node set-gateway {}", old.address())).exited(0).saying("no gateway answers");
    assert_eq!(addresses(), json!([old.address(), new.address()]));
    assert!(gateway.ok("node list").contains("online"));
}
