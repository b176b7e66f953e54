//! However a job is ended, nothing of it is left.

use hexis_testkit::wait_until;
use hexis_testkit::world::{Gateway, Node, Process, mesh};
use rustix::process::Signal;

/// A child that ignores TERM, a grandchild that does too, one in a group of its own, one in a session
/// of its own, and an orphan in another session with an empty environment.
const STUBBORN: &str = "trap '' TERM; sleep 600 & a=$!; timeout 600 sleep 600 & b=$!; \
                        setsid sleep 600 & c=$!; \
                        d=$(env -i setsid sleep 600 > /dev/null & echo $!); \
                        echo $$ $a $b $c $d > pids; wait";

pub fn is_alive(pid: &str) -> bool {
    std::fs::read_to_string(format!("/proc/{pid}/stat")).is_ok_and(|stat| !stat.contains(") Z "))
}

fn start_stubborn(flags: &str) -> (Gateway, Node, Process) {
    let (gateway, node) = mesh();
    node.allow_script("stubborn", STUBBORN);
    let caller = gateway.spawn(&format!("run {flags} desk stubborn"));
    assert_eq!(survivors(&node), 5);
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
    assert_eq!(survivors(&node), 5);
    node.start();
    caller.wait().exited(125).saying("unknown");
    assert_eq!(survivors(&node), 0);
}

#[test]
fn a_pause_ends_every_process() {
    let (_gateway, node, caller) = start_stubborn("");
    node.ok("node pause");
    caller.wait().exited(125).saying("paused");
    assert_eq!(survivors(&node), 0);
}

#[test]
fn what_a_finished_job_left_goes_on_writing_through_a_pause_and_a_restart() {
    let (gateway, mut node) = mesh();
    let left = "while [ -e left ] && echo out && echo err >&2; do echo >> left; sleep 0.05; done";
    node.write("left", "");
    node.allow_script("leave", &format!("({left}) & echo $! > pid"));
    gateway.run("run desk leave").exited(0).saying("left a process running");

    node.ok("node pause");
    node.stop();
    node.start().await_text("Online");
    let lines = || node.read("left").len();
    let (before, pid) = (lines(), node.read("pid"));
    wait_until("further lines", || {
        assert!(is_alive(pid.trim()));
        (lines() > before + 2).then_some(())
    });
}

#[test]
fn a_program_starts_with_nothing_of_the_daemon_s_and_leaves_no_zombie() {
    let (gateway, node) = mesh();
    node.ok("node allow files -- ls /proc/self/fd");
    assert_eq!(gateway.ok("run desk files"), "0\n1\n2\n3");
    node.ok("node allow signals -- grep -E '^Sig(Blk|Ign)' /proc/self/status");
    let mask = |line: &str| u64::from_str_radix(&line[8..], 16).unwrap();
    let masks: Vec<_> = gateway.ok("run desk signals").lines().map(mask).collect();
    assert_eq!((masks[0], masks[1] & 1 << (Signal::PIPE.as_raw() - 1)), (0, 0));

    node.shell("mkdir place; echo 'echo $# in ${PWD##*/}' > plain; chmod +x plain");
    node.ok("node allow plain --allow-args --cwd place -- ./plain");
    assert_eq!(gateway.ok(&format!("run desk plain {}", "x ".repeat(256))), "256 in place");
    node.shell("rmdir place");
    gateway.run("run desk plain").exited(125).saying("cannot start").saying("No such file");

    node.ok("node allow slow -- sleep 600");
    gateway.run("run --timeout 0.1 desk slow").exited(124);
    let children = format!("pgrep -P {} || true", node.daemon().pid());
    wait_until("the daemon to have no child", || node.shell(&children).is_empty().then_some(()));
}
