//! Standing grants.

use hexis_testkit::postgres::Postgres;
use hexis_testkit::wait_until;
use hexis_testkit::world::{Gateway, Machine, Node};
use serde_json::{Value, json};

use super::{agent_with_node, await_approval, by_hand, run};

fn runs_unasked(gateway: &Gateway, arguments: Value, flags: &str) -> bool {
    is_unasked(gateway, &format!("{} {flags}", by_hand("node_invoke", arguments)))
}

/// Whether a call runs with nobody asked. One that waits is denied.
pub fn is_unasked(gateway: &Gateway, line: &str) -> bool {
    let asker = gateway.spawn(line);
    wait_until("a call to end or to wait", || {
        (!asker.is_running() || asker.said().contains("To decide")).then_some(())
    });
    if !asker.is_running() {
        return asker.wait().exited(0).status.success();
    }
    gateway.ok(&format!("approvals deny {}", await_approval(gateway)));
    asker.wait().exited(1);
    false
}

#[test]
fn a_grant_covers_one_alias_on_one_node_in_its_contexts_until_it_is_revoked() {
    let (gateway, _model, node) = agent_with_node();
    let mut other = Node::init("other");
    other.write(Node::POLICY, node.read(Node::POLICY));
    other.join(&gateway);
    let grant = gateway
        .json("approvals grant node_invoke --node desk --alias note --context chat,heartbeat");
    let (note, mut elsewhere) = (run("note", &["x"]), run("note", &["x"]));
    elsewhere["node"] = json!("other");

    assert!(runs_unasked(&gateway, note.clone(), ""));
    assert!(runs_unasked(&gateway, run("note", &["y"]), "--context heartbeat"));
    assert!(!runs_unasked(&gateway, note.clone(), "--context voice"));
    assert!(!runs_unasked(&gateway, run("work", &[]), ""));
    assert!(!runs_unasked(&gateway, elsewhere, ""));

    assert_eq!(gateway.json("approvals grants")[0], grant);
    gateway.ok(&format!("approvals revoke {}", grant["id"]));
    assert!(!runs_unasked(&gateway, note, ""));
    assert_eq!((node.read("notes").as_str(), other.read("notes").as_str()), ("x\ny\n", ""));
}

#[test]
fn a_grant_ends_with_its_time_or_with_its_rule() {
    let (gateway, _model, node) = agent_with_node();
    gateway.ok("approvals grant --node desk --alias note --expires 0.001");
    assert!(!runs_unasked(&gateway, run("note", &[]), ""));
    assert_eq!(gateway.json("approvals grants"), json!([]));

    gateway.ok("approvals grant --node desk --alias note");
    node.allow_script("note", "echo changed");
    assert!(!runs_unasked(&gateway, run("note", &[]), ""));
    wait_until("the grant to show as outdated", || {
        gateway.ok("approvals grants").contains("has changed").then_some(())
    });
}

#[test]
fn a_grant_that_would_be_wider_or_useless_is_refused() {
    let (gateway, _model, _node) = agent_with_node();
    for (rest, why) in [
        ("", "one node and one alias"),
        ("--node desk", "one alias, or the action screen.capture"),
        ("--alias note", "needs a node. For the flags, see"),
        ("--node desk --alias missing", "offered no alias"),
        ("--node desk --alias note --expires 400d", "at most 366 days"),
        ("--node desk --alias note --context mcp", "does not run in the mcp context"),
        ("shell --node desk --alias note", "reaches no node"),
        ("recall", "needs no approval"),
    ] {
        gateway.run(&format!("approvals grant {rest}")).exited(1).saying(why);
    }
    assert_eq!(gateway.json("approvals grants"), json!([]));
}

/// That version's backup has a grant for `count` on `desk`, which lasts until the end of 2027.
#[test]
fn a_grant_that_an_earlier_version_stored_covers_its_rule_in_either_database() {
    let (stored, postgres) =
        (concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/0.1.0"), Postgres::start());
    for database in ["sqlite".to_owned(), postgres.url()] {
        let (machine, node) = (Machine::with_clock("@2027-01-01 12:00:00"), Machine::fresh());
        machine.ok(&format!("restore '{stored}/hexis.backup' --database {database}"));
        let gateway = Gateway::start_on(machine, "");
        node.shell(&format!("mkdir .hexis; cp -r '{stored}/node' .hexis; chmod -R go= .hexis"));
        let _daemon = node.spawn(&format!("node run --gateway {}", gateway.url()));
        gateway.await_online("desk", true);
        let grant = gateway.json("approvals grants")[0].take();
        assert_eq!(
            json!([grant["node"], grant["command"], grant["outdated"]]),
            json!(["desk", "count", false])
        );
        assert!(runs_unasked(&gateway, run("count", &["3"]), ""));
        gateway.ok(&format!("approvals revoke {}", grant["id"]));
        assert!(!runs_unasked(&gateway, run("count", &["3"]), ""));
    }
}
