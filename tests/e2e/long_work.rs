//! Rules that follow, launch, have defaults or give an image.

use hexis_testkit::wait_until;
use hexis_testkit::world::{Node, mesh};
use rustix::process::Signal;

fn lives(node: &Node) -> bool {
    let stat = std::fs::read_to_string(format!("/proc/{}/stat", node.await_file("pid").trim()));
    stat.is_ok_and(|stat| !stat.contains(") Z "))
}

#[test]
fn a_log_is_followed_for_as_long_as_its_caller_stays() {
    let (mut gateway, node) = mesh();
    node.write("log", "first\n");
    node.ok("node allow log --follow -- sh -c 'echo $$ > pid; exec tail -f log'");
    gateway.run("run --detach desk log").exited(125).saying("as long as its caller stays");
    let caller = gateway.spawn("run desk log");
    caller.await_text("first");
    let id = gateway.latest_job();
    assert_eq!(gateway.job(&id)["timeout_seconds"], 86400.0);
    gateway.restart();
    node.shell("echo second >> log");
    caller.await_text("second");

    caller.end(Signal::KILL);
    assert_eq!(gateway.await_state(&id, "cancelled")["reason"], "its caller left");
    assert!(!lives(&node));
    gateway.run("run --timeout 0.2 desk log").exited(124);
}

#[test]
fn a_launched_program_outlives_its_job_a_pause_and_the_daemon() {
    let (gateway, mut node) = mesh();
    let browser = "echo $$ > pid; while [ ! -e go ]; do echo noise; sleep 0.05; done; echo > ended";
    node.ok(&format!("node allow open --launch -- sh -c '{browser}'"));
    assert_eq!(gateway.run("run desk open").exited(0).stderr, "");
    node.ok("node pause");
    node.stop();
    node.start().await_text("Online");
    assert!(lives(&node));
    node.release();
    node.await_file("ended");

    node.ok("node resume");
    node.ok("node allow broken --launch -- sh -c 'echo no display >&2; exit 4'");
    wait_until("the node to serve", || {
        (gateway.run("run desk broken").status.code() == Some(4)).then_some(())
    });
    gateway.run("run desk broken").exited(4).saying("no display");
    node.run("node allow both --launch --stdin -- cat").exited(1).saying("both launch and stdin");
}

#[test]
fn slots_that_have_defaults_may_be_left_out() {
    let (gateway, node) = mesh();
    let slots = "--slot a=choice:x,y --slot n=int:1..9 --slot u=choice:kb,mb";
    node.ok(&format!(
        "node allow it {slots} --default n=5 --default u=kb -- echo {{a}} {{n}} {{u}}"
    ));
    assert_eq!(
        ["x", "y 7", "x 7 mb"].map(|args| gateway.ok(&format!("run desk it {args}"))),
        ["x 5 kb", "y 7 kb", "x 7 mb"]
    );
    gateway.run("run desk it").exited(125).saying("1 to 3 arguments");
    assert!(gateway.ok("node status").contains("[n=int:1..9, or else 5]"));
    for (default, why) in
        [("u=gb", "takes one of"), ("n=5", "u follows it"), ("z=1", "no such slot")]
    {
        node.run(&format!("node allow bad {slots} --default {default} -- echo {{a}} {{n}} {{u}}"))
            .exited(1)
            .saying(why);
    }
}

#[test]
fn a_rules_image_is_kept_whole_and_must_be_one() {
    let (gateway, node) = mesh();
    node.shell("(printf '\\377\\330\\377'; head -c 3000000 /dev/urandom) > still.jpg");
    node.ok("node allow still --image jpeg -- cat still.jpg");
    node.ok("node allow wrong --image png -- cat still.jpg");
    let still = std::fs::read(node.path("still.jpg")).unwrap();
    assert!(gateway.run("run desk still").exited(0).stdout == still);
    assert_eq!(gateway.jobs()[0]["returns"], "image/jpeg");
    gateway.ok("node invoke desk system.run --command still --output saved.jpg --yes");
    assert!(std::fs::read(gateway.path("saved.jpg")).unwrap() == still);
    gateway.spawn_on_terminal("run desk still").await_text(".jpg");
    gateway.run("run desk wrong").exited(125).saying("other than a PNG");
    gateway.ok("audit verify");
}

#[test]
fn a_followed_log_ends_with_its_rule_and_another_job_goes_on() {
    let (gateway, node) = hexis_testkit::world::mesh();
    node.allow_work();
    node.write("log", "a line\n");
    node.ok("node allow log --follow -- tail -f log");
    let (log, work) = (gateway.spawn("run desk log"), gateway.spawn("run desk work"));
    log.await_text("a line");
    node.await_work();
    node.ok("node disallow work");
    node.ok("node disallow log");
    log.wait().exited(125).saying("no longer permits it");
    node.release();
    work.wait().exited(0);
}
