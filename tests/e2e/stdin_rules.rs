//! A rule with `--stdin` gets its caller's input whole, or never sees an end.

use hexis_testkit::postgres::Postgres;
use hexis_testkit::wait_until;
use hexis_testkit::world::{Api, Gateway, Node, Process, mesh, relayed_mesh};
use rustix::process::Signal;
use serde_json::json;

/// Allows `take`, which notes an end of its input in the file `whole`. It shrugs TERM off, as a
/// program that cleans up may.
fn allow_take(node: &Node) {
    node.ok(
        "node allow take --stdin -- sh -c 'trap \"\" TERM; echo $$ > pid; cat > got; echo > whole'",
    );
}

fn begin(gateway: &Gateway, node: &Node) -> Process {
    let caller = gateway.spawn("run desk take");
    caller.type_keys("one\n");
    node.await_file("got");
    caller
}

fn await_gone(node: &Node) {
    let stat = format!("/proc/{}/stat", node.read("pid").trim());
    wait_until("the program to end", || {
        std::fs::read_to_string(&stat).ok().is_none_or(|stat| stat.contains(") Z ")).then_some(())
    });
}

#[test]
fn input_of_any_size_arrives_byte_for_byte_however_it_is_given() {
    let (gateway, node) = mesh();
    node.ok("node allow sum --stdin -- b3sum --no-names");
    node.ok("node allow echo --stdin -- cat");
    gateway.shell("head -c 40000000 /dev/urandom > big; printf 'a\\0b' > small; : > empty");
    for (script, file) in [
        ("hexis run desk sum < big", "big"),
        ("cat big | hexis run desk sum", "big"),
        ("hexis run desk echo < big | b3sum --no-names", "big"),
        ("(sleep 0.3; cat small) | hexis node invoke desk system.run --command sum --yes", "small"),
        ("hexis node jobs wait $(hexis run --detach desk sum < big)", "big"),
        ("hexis run desk sum < /dev/null", "empty"),
        ("hexis run -n desk sum < small", "empty"),
    ] {
        let ended = gateway.spawn_script(script).wait().exited(0);
        assert_eq!(ended.text(), gateway.shell(&format!("b3sum --no-names {file}")), "{script}");
    }
}

#[test]
fn a_program_answers_line_by_line_and_may_stop_reading() {
    let (gateway, node) = mesh();
    node.ok("node allow two --stdin -- sh -c 'read a; echo got $a; read b; echo got $b; exit 3'");
    let caller = gateway.spawn("run desk two");
    caller.type_keys("one\n");
    caller.await_text("got one");
    caller.type_keys("two\n");
    assert_eq!(caller.wait().exited(3).text(), "got one\ngot two\n");
    assert_eq!(
        gateway.spawn_script("yes | hexis run desk two").wait().exited(3).text(),
        "got y\ngot y\n"
    );
}

#[test]
fn a_program_that_does_not_read_holds_up_its_caller_and_nothing_else() {
    let (gateway, node) = mesh();
    node.ok("node allow deaf --stdin -- sh -c 'echo begun; exec sleep 600'");
    node.ok("node allow hello -- echo hello");
    let script = "(head -c 200000000 /dev/zero; echo > all-sent) | hexis run desk deaf";
    let callers = [(); 4].map(|()| gateway.spawn_script(script));
    callers.iter().for_each(|caller| drop(caller.await_text("begun")));
    (0..20).for_each(|_| assert_eq!(gateway.ok("run desk hello"), "hello"));
    assert!(!gateway.path("all-sent").exists());
    node.ok("node cancel --all");
    callers.iter().for_each(|caller| drop(caller.wait().exited(125).saying("owner cancelled")));
}

#[test]
fn input_goes_on_across_a_cut_link_and_a_killed_gateway() {
    let (mut gateway, node, relay) = relayed_mesh();
    allow_take(&node);
    gateway.shell("head -c 20000000 /dev/urandom > big");
    let gate = |name: &str| format!("until [ -e {name} ]; do sleep 0.05; done; cat big");
    let caller = gateway.spawn_script(&format!(
        "(echo; {}; {}) | hexis run desk take",
        gate("a"),
        gate("b")
    ));
    node.await_file("got");
    relay.cut();
    gateway.write("a", "");
    gateway.await_online("desk", false);
    relay.mend();
    wait_until("more input", || {
        (node.path("got").metadata().unwrap().len() > 5_000_000).then_some(())
    });
    gateway.kill();
    gateway.write("b", "");
    gateway.restart();
    caller.wait().exited(0);
    assert_eq!(node.shell("b3sum < got"), gateway.shell("(echo; cat big big) | b3sum"));
}

#[test]
fn a_caller_that_is_killed_or_interrupted_ends_the_job_and_not_its_input() {
    let (gateway, node) = mesh();
    allow_take(&node);
    for signal in [Signal::KILL, Signal::INT] {
        node.shell("rm -f got");
        begin(&gateway, &node).end(signal);
        gateway.await_state(&gateway.latest_job(), "cancelled");
        await_gone(&node);
        assert!(!node.path("whole").exists());
    }
}

#[test]
fn ctrl_c_on_a_pipeline_does_not_pass_for_the_end_of_its_input() {
    let (gateway, node) = mesh();
    allow_take(&node);
    let script = "set -m; (echo one; exec sleep 600) | hexis run desk take & \
                  until [ -e go ]; do sleep 0.02; done; kill -INT %1; wait";
    let pipeline = gateway.spawn_script(script);
    node.await_file("got");
    gateway.write("go", "");
    pipeline.wait();
    gateway.await_state(&gateway.latest_job(), "cancelled");
    assert!(!node.path("whole").exists());
}

#[test]
fn a_daemon_that_is_killed_leaves_the_input_without_an_end() {
    let (gateway, mut node) = mesh();
    allow_take(&node);
    let caller = begin(&gateway, &node);
    node.kill();
    node.start();
    caller.wait().exited(125).saying("unknown");
    await_gone(&node);
    assert!(!node.path("whole").exists());
}

#[test]
fn a_rule_whose_input_never_comes_never_starts() {
    let (gateway, node) = mesh();
    allow_take(&node);
    let job = Api::of(&gateway)
        .post("/jobs", &json!({"node": "desk", "capability": "system.run", "command": "take"}));
    let refused = gateway.await_state(job["id"].as_str().unwrap(), "refused");
    assert!(refused["reason"].as_str().unwrap().contains("none came"), "{refused}");
    assert!(!node.path("pid").exists());
}

#[test]
fn the_api_takes_input_in_parts_and_refuses_one_that_leaves_a_gap() {
    let (gateway, node) = mesh();
    allow_take(&node);
    let api = Api::of(&gateway);
    let job =
        api.post("/jobs", &json!({"node": "desk", "capability": "system.run", "command": "take"}));
    let id = job["id"].as_str().unwrap();
    let put =
        |query: &str, body: &str| api.put(&format!("/jobs/{id}/stdin?{query}"), body.as_bytes());
    assert_eq!(put("more=true", "abc").unwrap(), json!({"wants_more": true}));
    assert!(put("offset=4", "e").is_err() && put("offset=0", "ab").is_err());
    assert_eq!(put("offset=1", "bcd").unwrap(), json!({"wants_more": false}));
    gateway.await_state(id, "succeeded");
    assert_eq!(node.read("got"), "abcd");
}

#[test]
fn each_of_a_list_of_nodes_gets_the_whole_input_also_through_another_gateway() {
    let postgres = Postgres::start();
    let url = postgres.url();
    let first = Gateway::on_database(&url);
    let second = first.twin(&url);
    let nodes = [("desk", &first), ("nas", &second), ("idle", &first)].map(|(name, gateway)| {
        let mut node = Node::init(name);
        allow_take(&node);
        node.join(gateway);
        node
    });
    first.await_online("nas", true);
    first.shell("head -c 3000000 /dev/urandom > big");
    first.spawn_script("cat big | hexis run desk,nas take").wait().exited(0).saying("2 of 2");
    let sums = nodes.each_ref().map(|node| node.shell("cat got 2> /dev/null | b3sum"));
    assert_eq!(sums, ["b3sum < big", "b3sum < big", "b3sum < /dev/null"].map(|it| first.shell(it)));
    first.run("run desk,nsa take").exited(125).saying("nsa");
}

#[test]
fn input_that_is_not_sent_is_named() {
    let (gateway, node) = hexis_testkit::world::mesh();
    node.ok("node allow put --stdin -- tee got");
    let put = |text: &str| {
        gateway
            .spawn_script(&format!("echo {text} | hexis run --idempotency-key k desk put"))
            .wait()
    };
    put("one").exited(0);
    put("two").exited(0).saying("this input is not sent");
    assert_eq!(node.read("got"), "one\n");
    gateway.spawn_script("hexis run desk put < .").wait().exited(125).saying("Is a directory");
}
