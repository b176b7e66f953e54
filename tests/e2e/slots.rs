//! What takes a node's slots, and what waits for them.

use std::io::Read;
use std::process::Stdio;

use hexis_testkit::wait_until;
use hexis_testkit::world::{Gateway, Node, mesh};
use rustix::process::Signal;

const SLOTS: usize = 16;

fn fill_slots(gateway: &Gateway, node: &Node) {
    node.allow_work();
    (0..SLOTS).for_each(|_| drop(gateway.ok("run --detach --timeout 1h desk work")));
    wait_until("every slot to be taken", || (node.runs() == SLOTS).then_some(()));
}

#[test]
fn callers_that_stop_reading_hold_no_slot_past_their_programs_and_miss_nothing() {
    let (gateway, node) = mesh();
    node.ok("node allow flood --timeout 5 -- yes");
    node.ok("node allow hello -- echo hello");
    let stall = |_| {
        let mut caller = gateway.command("run desk flood");
        caller.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap()
    };
    let callers: Vec<_> = (0..SLOTS).map(stall).collect();
    let timed_out = wait_until("the jobs to time out", || {
        let jobs = gateway.json("node jobs list --state timed_out").as_array()?.clone();
        (jobs.len() == SLOTS).then_some(jobs)
    });
    assert_eq!(gateway.ok("run desk hello"), "hello");

    let mut received = 0;
    for mut caller in callers {
        received += caller.stdout.take().unwrap().read_to_end(&mut Vec::new()).unwrap() as u64;
        assert_eq!(caller.wait().unwrap().code(), Some(124));
    }
    let written = timed_out.iter().map(|job| gateway.job(job["id"].as_str().unwrap()));
    assert_eq!(received, written.map(|job| job["stdout_bytes"].as_u64().unwrap()).sum::<u64>());
}

#[test]
fn a_caller_is_told_that_it_waits_and_its_job_goes_with_it_however_it_ends() {
    let (gateway, node) = mesh();
    fill_slots(&gateway, &node);
    for signal in [Signal::INT, Signal::TERM, Signal::KILL] {
        let caller = gateway.spawn("run desk work");
        caller.await_text("waits for a free slot on desk");
        caller.end(signal);
        gateway.await_state(&gateway.latest_job(), "cancelled");
    }
    let patient = gateway.spawn("run desk work");
    patient.await_text("waits for a free slot on desk");
    node.release();
    patient.wait().exited(0);
    assert_eq!(node.runs(), SLOTS + 1);
}

#[test]
fn a_caller_is_told_when_the_slots_are_taken_through_another_gateway() {
    let postgres = hexis_testkit::postgres::Postgres::start();
    let (gateway, mut node) = (Gateway::on_database(&postgres.url()), Node::init("desk"));
    node.join(&gateway);
    let twin = gateway.twin(&postgres.url());
    twin.await_online("desk", true);
    fill_slots(&gateway, &node);
    let caller = twin.spawn("run desk work");
    caller.await_text("waits for a free slot on desk");
    node.release();
    caller.wait().exited(0);
}

/// With no desktop here each fails, which only a helper that was started can.
#[test]
fn captures_and_notifications_do_not_queue_behind_commands() {
    let (gateway, mut node) = (Gateway::start(), Node::init("desk"));
    node.write("bin/hexis-screen", "#!/bin/sh\necho no desktop >&2; exit 1\n");
    node.shell("chmod +x bin/hexis-screen");
    let path = format!("{}:{}", node.path("bin").display(), std::env::var("PATH").unwrap());
    node.set_env([("PATH", path.as_str())]);
    node.ok("node enable screen.capture");
    node.ok("node enable system.notify");
    node.dial(&gateway.ok("node invite --capability system.run screen.capture system.notify"));
    gateway.await_online("desk", true);
    fill_slots(&gateway, &node);
    gateway.run("run --detach desk work").exited(0).saying("is queued");
    for call in ["screen.capture", "system.notify --text Hello"] {
        gateway.run(&format!("node invoke desk {call} --yes")).exited(125).saying("failed");
    }
    assert_eq!(node.runs(), SLOTS);
}
