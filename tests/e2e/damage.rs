//! Damaged files and full disks: one clear message, and nothing lost or run.

use hexis_testkit::world::{Gateway, Machine, Node, mesh};
use rustix::process::Signal;

#[test]
fn a_broken_policy_runs_nothing_and_names_the_line() {
    let (gateway, mut node) = mesh();
    node.allow_work();
    node.release();
    let sound = node.read(Node::POLICY);
    let broken = format!("{sound}env = {{ TOKEN = s3cret }}\n");
    node.write(Node::POLICY, &broken);
    let line = format!("line {}", sound.lines().count() + 1);

    let refused = gateway.run("run desk work").exited(125).saying(&line);
    assert!(!refused.stderr.contains("s3cret"));
    node.daemon().await_text(&line);
    for command in ["node check work", "node allow a -- true", "node enable screen.capture"] {
        node.run(command).exited(1).saying(&line).saying("policy.toml");
    }
    assert!(node.ok("node status").contains(&line));
    assert_eq!((node.read(Node::POLICY), node.runs()), (broken.clone(), 0));

    node.write(Node::POLICY, sound);
    gateway.ok("run desk work");
    node.stop();
    node.write(Node::POLICY, broken);
    node.start().wait().exited(1).saying(&line);
}

#[test]
fn a_damaged_or_exposed_key_is_refused_and_kept() {
    let (gateway, node) = mesh();
    node.stop();
    gateway.process.end(Signal::TERM);
    let serve =
        format!("gateway run --listen {0}:0 --api {0}:0", hexis_testkit::world::own_address());
    for (machine, file, line) in [
        (&*node, ".hexis/node/node.key", "node run"),
        (&*gateway, ".hexis/instances/default/gateway.key", serve.as_str()),
    ] {
        let cut = machine.read(file)[..60].to_owned();
        machine.write(file, &cut);
        machine.run(line).exited(1).saying(file).saying("is damaged").saying("backup");
        assert_eq!(machine.read(file), cut);
        machine.shell(&format!("chmod 644 {file}"));
        machine.run(line).exited(1).saying("chmod 600");
    }
}

#[test]
fn a_node_with_a_full_disk_runs_nothing_and_keeps_its_policy() {
    let gateway = Gateway::start();
    let mut node = Node::init_on(Machine::with_small_disk(), "desk");
    node.allow_work();
    node.release();
    node.join(&gateway);
    node.fill_disk(true);
    gateway.run("run desk work").exited(125).saying("disk is full");
    node.run("node allow other -- true").exited(1).saying("disk is full");
    assert_eq!(node.runs(), 0);

    node.fill_disk(false);
    gateway.ok("run desk work");
}

#[test]
fn a_gateway_with_a_full_disk_takes_no_job_and_loses_no_result() {
    let gateway = Gateway::start_on(Machine::with_small_disk(), "");
    let mut node = Node::init("desk");
    node.allow_work();
    node.join(&gateway);
    let caller = gateway.spawn("run desk work");
    caller.await_text("begun");
    gateway.fill_disk(true);
    gateway.run("run desk work").exited(125).saying("disk is full");
    node.release();
    caller.await_text("The result waits to be stored");

    gateway.fill_disk(false);
    assert_eq!(caller.wait().exited(0).text(), "begun\ndone\n");
    assert_eq!((gateway.jobs().len(), node.runs()), (1, 1));
}
