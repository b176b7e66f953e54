//! A caller that gives up takes its job with it, and one that is only cut off misses nothing.

use hexis_testkit::wait_until;
use hexis_testkit::world::{Gateway, Machine, Node, Relay, mesh};
use rustix::process::Signal;

use crate::processes::is_alive;

#[test]
fn term_and_hup_cancel_as_ctrl_c_does() {
    let (gateway, node) = mesh();
    node.allow_work();
    for line in ["run desk work", "run --all work"] {
        for signal in [Signal::TERM, Signal::HUP] {
            let caller = gateway.spawn_script(&format!("exec env --default-signal hexis {line}"));
            caller.await_text("begun");
            caller.signal(signal);
            caller.end(signal).exited(125).saying("cancelled");
            assert_eq!(gateway.jobs()[0]["state"], "cancelled");
        }
    }
    assert!(!node.read("runs").lines().any(is_alive));
}

#[test]
fn under_nohup_a_hangup_cancels_nothing() {
    let (gateway, node) = mesh();
    node.allow_work();
    let caller = gateway.spawn_script("exec nohup hexis run desk work");
    caller.await_text("begun");
    caller.signal(Signal::HUP);
    gateway.ok("status");
    node.release();
    assert_eq!(caller.wait().exited(0).text(), "begun\ndone\n");
}

#[test]
fn a_closed_pipe_cancels_in_silence_whether_or_not_more_is_written() {
    let (gateway, node) = mesh();
    node.allow_work();
    node.ok("node allow flood -- yes");
    for words in ["desk flood", "desk work", "--all flood"] {
        let script = format!("hexis run --timeout 1h {words} | head -1");
        let ended = gateway.spawn_script(&script).wait().exited(0);
        assert_eq!((ended.text().lines().count(), ended.stderr.as_str()), (1, ""), "{words}");
        gateway.await_state(&gateway.latest_job(), "cancelled");
    }
}

#[test]
fn a_watcher_whose_pipe_closes_leaves_the_job_running() {
    let (gateway, node) = mesh();
    node.allow_script("tick", "while echo tick; do sleep 0.05; done");
    let id = gateway.ok("run --detach --timeout 1h desk tick");
    let ended = gateway.spawn_script(&format!("hexis node jobs wait {id} | head -1")).wait();
    assert_eq!((ended.text().as_str(), ended.stderr.as_str()), ("tick\n", ""));
    assert_eq!(gateway.job(&id)["state"], "running");
}

#[test]
fn revoking_a_node_keeps_what_its_job_had_sent() {
    let (gateway, node) = mesh();
    node.allow_work();
    let id = gateway.ok("run --detach desk work");
    wait_until("the first line", || (gateway.job(&id)["stdout"] == "begun\n").then_some(()));
    gateway.ok("node revoke --yes desk");
    assert_eq!(gateway.await_state(&id, "unknown")["stdout"], "begun\n");
}

/// The first job writes more than fits on the way to the laptop, and so must wait for it. The second
/// ends during the outage, with more than the record keeps.
#[test]
fn a_laptop_that_is_cut_off_until_its_link_dies_misses_no_output() {
    let (gateway, mut node, laptop) = (Gateway::start(), Node::init("desk"), Machine::fresh());
    node.join(&gateway);
    let relay = Relay::to(gateway.listen());
    let invite = gateway.ok("operator invite laptop");
    let invite = invite.replace(&gateway.listen().to_string(), &relay.address().to_string());
    laptop.ok(&format!("login '{invite}'"));
    let script = "echo begun; until [ -e go ]; do sleep 0.05; done; seq $0";
    node.ok(&format!("node allow --allow-args --timeout 1h count -- sh -c '{script}'"));
    let counts = [3_000_000, 250_000];
    let callers = counts.map(|count| laptop.spawn(&format!("run desk count {count}")));
    callers.iter().for_each(|caller| drop(caller.await_text("begun")));

    relay.cut();
    node.release();
    callers.iter().for_each(|caller| drop(caller.await_text("Lost the gateway")));
    // A login of its own gives up after some seconds, by which time the gateway has noticed too.
    laptop.run("status").exited(1);
    relay.mend();
    for (caller, count) in callers.iter().zip(counts) {
        assert!(caller.wait().exited(0).text() == node.shell(&format!("echo begun; seq {count}")));
    }
}
