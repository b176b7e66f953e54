//! Tags, runs on many nodes, and pruning.

use hexis_testkit::wait_until;
use hexis_testkit::world::{Gateway, Node, mesh};
use rustix::process::Signal;
use serde_json::{Value, json};

fn fleet<const N: usize>(names: [&str; N]) -> (Gateway, [Node; N]) {
    let gateway = Gateway::start();
    let nodes = names.map(|name| {
        let mut node = Node::init(name);
        node.allow_work();
        node.join(&gateway);
        node
    });
    (gateway, nodes)
}

fn sorted(text: &str) -> Vec<&str> {
    let mut lines: Vec<_> = text.lines().collect();
    lines.sort();
    lines
}

#[test]
fn tags_pick_the_nodes_and_each_line_says_whose_it_is() {
    let (gateway, nodes) = fleet(["a", "bee", "c"]);
    for node in &nodes {
        node.ok("node allow --allow-args say -- printf '%s\\n'");
    }
    gateway.ok("node tag a Web prod");
    gateway.ok("node tag bee web");
    assert_eq!(gateway.nodes()[0]["tags"], json!(["prod", "web"]));
    let ended = gateway.run("run --tag web say -l --all").exited(0).saying("on 2 of 2 nodes");
    assert_eq!(sorted(&ended.text()), ["a   | --all", "a   | -l", "bee | --all", "bee | -l"]);
    assert_eq!(gateway.ok("run --tag web --tag prod say x"), "a | x");
    gateway.ok("node untag a prod");
    gateway.run("run --tag prod say x").exited(125).saying("The tags in use: web");
    gateway.run("run a --all say").exited(125).saying("not both");
    assert_eq!(gateway.ok("run a --timeout 5 say --timeout"), "--timeout");
}

#[test]
fn any_failure_fails_the_run_and_is_named() {
    let (gateway, [good, bad, away, _bare]) = fleet(["good", "bad", "away", "bare"]);
    good.allow_script("it", "echo fine");
    bad.allow_script("it", "echo oops >&2; exit 7");
    away.stop();
    gateway.await_online("away", false);
    let ended =
        gateway.run("run --all it").exited(1).saying("bad  | oops").saying("bad  ! exited with 7");
    assert_eq!(ended.saying("on 1 of 4").saying("not taken: away, bare").text(), "good | fine\n");

    let shown: Vec<Value> =
        serde_json::from_slice(&gateway.run("run --all --json it").exited(1).stdout).unwrap();
    let brief = |it: &Value| json!([it["node"], it["ok"], it["exit_code"], it["stdout"]]);
    assert_eq!(
        json!(shown.iter().map(brief).collect::<Vec<_>>()),
        json!([
            ["away", false, null, ""],
            ["bad", false, 7, ""],
            ["bare", false, null, ""],
            ["good", true, 0, "fine\n"]
        ])
    );
    assert_eq!((&shown[0]["state"], &shown[2]["state"]), (&Value::Null, &json!("refused")));

    let one: Value =
        serde_json::from_slice(&gateway.run("run --json bad it").exited(7).stdout).unwrap();
    assert_eq!((&one["node"], &one["stderr"]), (&json!("bad"), &json!("oops\n")));
}

#[test]
fn no_more_run_at_once_than_asked_and_ctrl_c_ends_those_and_starts_none() {
    let (gateway, nodes) = fleet(["a", "b", "c"]);
    let caller = gateway.spawn("run --all --parallel 2 work");
    caller.await_times("begun", 2);
    caller.end(Signal::INT).exited(125).saying("cancelled: a, b").saying("not started: c");
    assert_eq!(nodes.each_ref().map(Node::runs), [1, 1, 0]);
}

#[test]
fn a_repeated_key_runs_nothing_new_on_any_node() {
    let (gateway, nodes) = fleet(["a", "b"]);
    nodes.iter().for_each(Node::release);
    assert_eq!(gateway.ok("run --all --detach --idempotency-key k work").lines().count(), 2);
    assert_eq!(gateway.ok("run --all --idempotency-key k work").lines().count(), 4);
    assert_eq!(nodes.each_ref().map(Node::runs), [1, 1]);
}

#[test]
fn each_side_prunes_by_its_setting_and_the_chain_stays_whole() {
    let (mut gateway, mut node) = mesh();
    node.ok("node allow hello -- echo hello");
    gateway.ok("run desk hello");
    let capture = format!(".cache/hexis/captures/{}.png", gateway.latest_job());
    gateway.write(&capture, "old");
    gateway.write(".cache/hexis/captures/mine.png", "kept");
    node.stop();

    gateway.kill();
    gateway.let_days_pass(Gateway::FOLDER, 10);
    gateway.restart();
    wait_until("the capture to go", || gateway.read(&capture).is_empty().then_some(()));
    assert_eq!(
        (gateway.jobs().len(), gateway.read(".cache/hexis/captures/mine.png")),
        (1, "kept".into())
    );
    gateway.ok("config set jobs.keep_days 9");
    gateway.restart();
    gateway.process.await_text("Pruned 1 jobs");
    assert!(gateway.jobs().is_empty());
    assert_eq!(gateway.json("audit verify")["chain"]["receipts"], 1);

    node.let_days_pass(".hexis/node", 10);
    node.start().await_text("Online");
    assert_eq!(node.json("node history").as_array().unwrap().len(), 1);
    node.stop();
    node.shell("echo 'history_days = 8' >> .hexis/node/node.toml");
    node.start().await_text("Online");
    assert_eq!(node.json("node history"), json!([]));
}

#[test]
fn a_name_leads_to_its_new_holder_from_the_very_next_job() {
    let (gateway, desk) = hexis_testkit::world::mesh();
    let mut nas = Node::init("nas");
    nas.join(&gateway);
    desk.ok("node allow who -- echo first");
    nas.ok("node allow who -- echo second");
    assert_eq!(gateway.ok("run desk who"), "first");
    gateway.ok("node rename desk old");
    gateway.run("run desk who").exited(125);
    gateway.ok("node rename nas desk");
    assert_eq!(gateway.ok("run desk who"), "second");
}
