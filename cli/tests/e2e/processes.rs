//! However a job is ended, nothing of it is left.

use hexis_testkit::world::{Gateway, Node, Process, mesh};
use rustix::process::{Pid, Signal, kill_process};

/// A child that ignores TERM, a grandchild that does too, and one in a group of its own.
const STUBBORN: &str = "trap '' TERM; sleep 600 & a=$!; timeout 600 sleep 600 & \
                        echo $$ $a $! > pids; wait";

pub fn is_alive(pid: &str) -> bool {
    std::fs::read_to_string(format!("/proc/{pid}/stat")).is_ok_and(|stat| !stat.contains(") Z "))
}

fn start_stubborn(flags: &str) -> (Gateway, Node, Process) {
    let (gateway, node) = mesh();
    node.allow_script("stubborn", STUBBORN);
    let caller = gateway.spawn(&format!("run {flags} desk stubborn"));
    assert_eq!(survivors(&node), 3);
    (gateway, node, caller)
}

fn survivors(node: &Node) -> usize {
    node.await_file("pids").split_whitespace().filter(|pid| is_alive(pid)).count()
}

#[test]
fn a_timeout_ends_every_process() {
    let (gateway, node, caller) = start_stubborn("--timeout 5");
    caller.wait().exited(124).saying("timed out");
    assert_eq!((survivors(&node), &gateway.jobs()[0]["state"]), (0, &"timed_out".into()));
}

#[test]
fn ctrl_c_ends_every_process() {
    let (gateway, node, caller) = start_stubborn("");
    caller.end(Signal::INT).exited(125).saying("cancelled");
    gateway.await_state(&gateway.latest_job(), "cancelled");
    assert_eq!(survivors(&node), 0);
}

#[test]
fn a_cancel_from_elsewhere_ends_every_process() {
    let (gateway, node, caller) = start_stubborn("");
    gateway.ok(&format!("node jobs cancel {}", gateway.latest_job()));
    caller.wait().exited(125).saying("cancelled");
    assert_eq!(survivors(&node), 0);
}

#[test]
fn a_daemon_that_stops_ends_every_process() {
    let (_gateway, mut node, caller) = start_stubborn("");
    node.stop();
    assert_eq!(survivors(&node), 0);
    node.start();
    caller.wait().exited(125).saying("daemon was stopped");
}

#[test]
fn a_restarted_daemon_ends_what_its_predecessor_left() {
    let (_gateway, mut node, caller) = start_stubborn("");
    node.kill();
    assert_eq!(survivors(&node), 3);
    node.start();
    caller.wait().exited(125).saying("unknown");
    assert_eq!(survivors(&node), 0);
}

#[test]
fn the_call_returns_though_an_escaped_process_holds_the_pipe() {
    let (gateway, node) = mesh();
    for (rest, code) in [("true", 0), ("sleep 600", 124)] {
        node.allow_script("escape", &format!("setsid sleep 600 & echo $!; {rest}"));
        let pid = gateway.run("run --timeout 5 desk escape").exited(code).text();
        assert!(is_alive(pid.trim()));
        kill_process(Pid::from_raw(pid.trim().parse().unwrap()).unwrap(), Signal::KILL).unwrap();
    }
}
