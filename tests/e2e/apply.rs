//! `node apply`.

use hexis_testkit::world::{Node, mesh};
use serde_json::json;

const FLEET: &str = r#"
# For every machine.
[aliases.note]
argv = ["cat", "~/notes/top", "{f}"]   # both
slots = ["f=path:~/notes"]

[aliases.home]
argv = ["~/bin/show"]
cwd = "~"
env = { PLACE = "~/notes", PLAIN = "~x" }
at_most = "9/hour"

[shares.notes]
folder = "~/notes"
"#;

fn prepare(node: &Node) {
    node.shell("mkdir -p notes bin; echo 1 > notes/top; echo 2 > notes/b; echo 'echo $PLACE $PLAIN' > bin/show; chmod +x bin/show");
    node.write("fleet.toml", FLEET);
}

#[test]
fn a_file_with_tildes_and_bare_names_becomes_the_policy_and_says_so_once() {
    let (gateway, node) = mesh();
    prepare(&node);
    node.ok("node allow old -- true");
    let before = node.read(Node::POLICY);
    let changes = "\n  add alias home\n  add alias note\n  remove alias old\n  add capability share.notes\n  add share notes";
    assert_eq!(node.ok("node apply fleet.toml --check"), format!("would change{changes}"));
    assert_eq!(node.read(Node::POLICY), before);
    assert_eq!(node.ok("node apply fleet.toml"), format!("changed{changes}"));
    assert_eq!(gateway.ok("run desk note b"), "1\n2");
    assert_eq!(gateway.ok("run desk home"), format!("{} ~x", node.path("notes").display()));
    gateway.run("run desk old").exited(125);
    assert!(node.read(Node::POLICY).contains("# both"));

    let (applied, windows) =
        (node.read(Node::POLICY), FLEET.replace('\n', "\r\n").replace("9/hour", "9/h"));
    node.write("fleet.toml", format!("\u{feff}{windows}"));
    assert_eq!(node.ok("node apply fleet.toml"), "unchanged");
    assert_eq!(
        node.json("node apply .hexis/node/policy.toml"),
        json!({"changed": false, "changes": []})
    );
    assert_eq!(node.read(Node::POLICY), applied);

    node.write("fleet.toml", FLEET.replace("~x", "other"));
    assert_eq!(
        node.json("node apply fleet.toml")["changes"],
        json!([{"action": "change", "what": "alias home"}])
    );
    node.write(Node::POLICY, "[broken");
    assert!(node.ok("node apply fleet.toml").starts_with("changed"));
}

#[test]
fn a_file_that_cannot_be_applied_names_its_fault_and_changes_nothing() {
    let node = Node::init("desk");
    prepare(&node);
    let before = node.read(Node::POLICY);
    for (from, to, why) in [
        ("\"cat\"", "\"no-such-program\"", "in note, cannot find an executable"),
        ("~/bin/show", "bin/show", "depends on where this is run"),
        ("folder = \"~/notes\"", "folder = \"~/none\"", "is not a folder"),
        ("folder = \"~/notes\"", "folder = \"~/bin\"\nwrite = true", "which home runs"),
        ("cwd", "cdw", "line 9"),
        ("9/hour", "often", "line 7: in home"),
        ("# For", "capabilities = ['screen.input']\n#", "only enabled for a time"),
        (FLEET, "", "it is empty"),
    ] {
        node.write("fleet.toml", FLEET.replace(from, to));
        node.run("node apply fleet.toml").exited(1).saying(why);
    }
    node.run("node apply none.toml").exited(1).saying("none.toml");
    assert_eq!(node.read(Node::POLICY), before);
}
