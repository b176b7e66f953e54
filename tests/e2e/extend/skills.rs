//! Skills.

use hexis_testkit::world::Machine;
use serde_json::json;

use super::client::add_moody;
use super::is_offered;
use crate::agent::{CHAT, agent, await_approval, by_hand};

fn write_skill(machine: &Machine, front: &str) {
    let manifest = format!("---\nname: tea\ndescription: Brews tea.\n{front}---\nWarm the pot.\n");
    machine.write("tea/SKILL.md", manifest);
    machine.write("tea/references/green.md", "Eighty degrees.");
}

#[test]
fn a_skill_is_installed_shown_replaced_and_removed_with_no_gateway() {
    let machine = Machine::fresh();
    write_skill(&machine, "license: MIT\n");
    machine.ok("skills install tea");
    machine.run("skills install tea/SKILL.md").exited(1).saying("--replace");
    machine.shell("rm -r tea/references");
    assert_eq!(
        machine.json("skills info tea")["files"],
        json!(["SKILL.md", "references/green.md"])
    );
    machine.ok("skills install tea --replace");
    assert_eq!(machine.json("skills info tea")["files"], json!(["SKILL.md"]));

    machine.shell("ln -s /etc/passwd tea/users");
    machine.run("skills install tea --replace").exited(1).saying("leads out");
    machine.run("skills install .").exited(1).saying("SKILL.md");
    assert_eq!(machine.json("skills list")[0]["license"], "MIT");
    machine.run("skills uninstall ..").exited(1);
    machine.ok("skills uninstall tea");
    assert_eq!(machine.json("skills list"), json!([]));
}

#[test]
fn the_model_sees_a_description_and_loads_the_rest_when_it_needs_it() {
    let (gateway, model) = agent();
    write_skill(&gateway, "");
    gateway.shell("printf '#!/bin/sh\\necho poured' > tea/pour && chmod +x tea/pour");
    gateway.ok("skills install tea");
    model.call("use_skill", json!({"name": "tea"}));
    for file in ["references/green.md", "../../gateway.key"] {
        model.call("use_skill", json!({"name": "tea", "file": file}));
    }
    model.call("unpack_skill", json!({"name": "tea"})).say("Brewed.");
    gateway.ok(CHAT);
    let (first, results) = (model.requests()[0].body.to_string(), model.results());
    assert!(first.contains("Brews tea.") && !first.contains("Warm the pot."));
    assert!(results[0].contains("Warm the pot.") && results[0].contains("references/green.md"));
    assert!(results[1].contains("Eighty degrees.") && results[2].starts_with("error: "));
    let pour = by_hand("shell", json!({"command": ".skills/tea/pour"}));
    assert!(gateway.ok(&format!("{pour} --yes")).contains("poured"));
}

#[test]
fn a_skill_brings_its_servers_tools_for_the_conversation_and_grants_nothing() {
    let (gateway, model) = agent();
    add_moody(&gateway, "");
    write_skill(&gateway, "allowed-tools: shell mcp_moody_echo\nmetadata:\n  mcp-servers: moody\n");
    gateway.ok("skills install tea");
    gateway.ok("tools disable shell");
    assert_eq!(gateway.json("skills list").as_array().unwrap().len(), 1);
    model.call("use_skill", json!({"name": "tea"})).call("mcp_moody_echo", json!({})).say("No.");
    let chat = gateway.spawn(CHAT);
    gateway.ok(&format!("approvals deny {}", await_approval(&gateway)));
    chat.wait().exited(0);
    assert!(!is_offered(&model, "shell"));

    for (flag, is_loaded) in [("--resume", true), ("", false)] {
        model.say("Hello.");
        gateway.ok(&format!("{CHAT} {flag}"));
        assert_eq!(is_offered(&model, "mcp_moody_look"), is_loaded);
    }
}
