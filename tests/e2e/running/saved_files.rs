//! Files and URLs as editors and clipboards really leave them.

use hexis_testkit::world::{Gateway, Machine, Node};

const CONFIG: &str = ".hexis/instances/default/config.toml";
const SKILL: &str = ".hexis/instances/default/skills/tea/SKILL.md";

fn reads_the_same(machine: &Machine, path: &str, clean: &str, line: &str) {
    machine.write(path, clean);
    let (expected, crlf) = (machine.ok(line), clean.replace('\n', "\r\n"));
    assert!(expected.replace(r"\n", "\n").contains("One\nTwo"), "{expected}");
    for saved in [
        &format!("\u{feff}{clean}"),
        &crlf,
        clean.trim_end(),
        &format!("\u{feff}{}", crlf.trim_end()),
    ] {
        machine.write(path, saved);
        assert_eq!(machine.ok(line), expected, "{saved:?}");
    }
}

#[test]
fn a_byte_order_mark_and_line_ends_change_nothing() {
    let (node, gateway) = (Node::init("desk"), Gateway::start());
    let policy = "capabilities = [\"system.run\"]\n[aliases.two]\nargv = [\"/bin/echo\", \"\"\"One\nTwo\"\"\"]\n";
    reads_the_same(&node, Node::POLICY, policy, "node status --json");
    node.ok("node allow three -- true");
    node.ok("node check two");
    reads_the_same(
        &gateway,
        CONFIG,
        "[agent]\ninstructions = \"\"\"One\nTwo\"\"\"\n",
        "config show --json",
    );
    gateway.ok("config set chat.max_steps 3");
    reads_the_same(
        &gateway,
        SKILL,
        "---\nname: tea\ndescription: Brews.\n---\nOne\nTwo\n",
        "skills info tea",
    );
}

#[test]
fn a_misspelt_key_is_named_with_the_right_one() {
    let node = Node::init("desk");
    for (path, text, line, right) in [
        (Node::POLICY, "[aliases.a]\nagrv = [\"/bin/true\"]", "node check a", "`argv`?"),
        (
            ".hexis/node/node.toml",
            "name = \"desk\"\nhistory_day = 3",
            "node status",
            "`history_days`?",
        ),
        (CONFIG, "[chat]\nmax_step = 3", "config show", "`max_steps`?"),
        (".hexis/instances/default/gateway.toml", "lisen = \"127.0.0.1:0\"", "up", "`listen`?"),
    ] {
        node.write(path, text);
        node.run(line).exited(1).saying(right);
    }
    let gateway = Gateway::start();
    gateway.run("config set chat.max_step 3").exited(1).saying("max_steps`?");
    gateway.write("tea/SKILL.md", "---\nname: tea\ndescripton: Brews.\n---\n");
    gateway.run("skills install tea").exited(1).saying("`description`?");
}

#[test]
fn a_pasted_join_url_works() {
    let (gateway, mut node) = (Gateway::start(), Node::init("desk"));
    node.dial(&format!("  {} \r\n", gateway.ok("node invite")));
    gateway.await_online("desk", true);
}
