//! MCP servers on a node.

use hexis_testkit::mcp::{FILESYSTEM_SERVER, moody_server};
use hexis_testkit::wait_until;
use hexis_testkit::world::{Gateway, Node, mesh};
use serde_json::{Value, json};

use super::{await_end, starts};
use crate::agent::grants::is_unasked;
use crate::agent::{CHAT, agent_with_node, await_approval, by_hand};

fn approve(gateway: &Gateway, capability: &str) {
    gateway.ok(&format!("node pairing approve {}", gateway.await_code(1)));
    gateway.await_node("desk", "capabilities", json!([capability, "system.run"]));
}

fn with_moody(flags: &str) -> (Gateway, Node) {
    let (gateway, node) = mesh();
    node.ok(&format!("node allow-mcp moody {flags} -- {} s3cret", moody_server(&node).join(" ")));
    approve(&gateway, "mcp.moody");
    (gateway, node)
}

fn invoke(tool: &str) -> String {
    format!("node invoke desk mcp.moody --yes --command {tool}")
}

fn echo() -> String {
    by_hand("node_mcp", json!({"node": "desk", "server": "moody", "tool": "echo"}))
}

#[test]
fn the_model_reaches_only_the_allowed_tools_of_a_real_server_once_it_is_approved() {
    let (gateway, model, node) = agent_with_node();
    node.write("vault/plan.txt", "Buy a kettle.");
    node.ok(&format!("node allow-mcp fs --tool read_text_file -- {} vault", *FILESYSTEM_SERVER));
    let (listing, path) = (json!({"node": "desk", "server": "fs"}), node.path("vault/plan.txt"));
    gateway.await_code(1);
    gateway.run(&by_hand("node_list", listing.clone())).exited(1).saying("approve");
    approve(&gateway, "mcp.fs");

    let call = |tool, arguments| json!({"node": "desk", "server": "fs", "tool": tool, "arguments": arguments});
    let write = json!({"path": path, "content": "Sell it."});
    model.call("node_list", json!({})).call("node_list", listing);
    model.call("node_mcp", call("write_file", write.clone()));
    model.call("node_mcp", call("read_text_file", json!({"path": path}))).say("A kettle.");
    let chat = gateway.spawn(CHAT);
    gateway.ok(&format!("approvals approve {}", await_approval(&gateway)));
    chat.wait().exited(0);
    let results = model.results();
    assert!(results[0].contains(r#""mcp_servers":["fs"]"#), "{results:?}");
    assert_eq!(serde_json::from_str::<Value>(&results[1]).unwrap()["tool"], "read_text_file");
    assert!(results[2].contains("offers no tool"));
    assert_eq!(results[3], "Buy a kettle.");

    let direct = format!("node invoke desk mcp.fs --yes --command write_file --arg '{write}'");
    gateway.run(&direct).exited(125).saying("write_file");
    assert_eq!(node.read("vault/plan.txt"), "Buy a kettle.");
}

#[test]
fn a_server_gets_no_roots_and_its_command_stays_on_the_node() {
    let (gateway, node) = with_moody("--env KEY=s3cret");
    gateway.ok(&invoke("echo"));
    for shown in ["node status --json", "node jobs list --json", "audit export"] {
        assert!(!gateway.ok(shown).contains("s3cret"), "{shown}");
    }
    let result: Value = serde_json::from_str(&gateway.ok(&invoke("look"))).unwrap();
    let seen: Value = serde_json::from_str(result["content"][0]["text"].as_str().unwrap()).unwrap();
    assert_eq!((&seen["capabilities"], &seen["env"]["KEY"]), (&json!({}), &json!("s3cret")));
    gateway.run(&format!("{} --arg '[]'", invoke("echo"))).exited(125).saying("JSON");
    assert_eq!(starts(&node).len(), 1);

    node.ok("node disallow-mcp moody");
    gateway.run(&invoke("echo")).exited(125);
    await_end(&starts(&node)[0]);
    gateway.ok("audit verify");
}

#[test]
fn a_grant_covers_one_tool_as_it_was_defined() {
    let (gateway, _node) = with_moody("");
    assert!(!is_unasked(&gateway, &echo()));
    gateway.ok("approvals grant node_mcp --node desk --action mcp.moody --command echo");
    assert!(is_unasked(&gateway, &echo()));
    assert!(!is_unasked(&gateway, &echo().replace("echo", "look")));
    gateway.ok(&invoke("mutate"));
    wait_until("the change", || {
        gateway.ok("node invoke desk mcp.moody --yes").contains("changed").then_some(())
    });
    gateway.run(&echo()).exited(1).saying("has changed");
    assert!(!is_unasked(&gateway, &echo()));
}

#[test]
fn a_server_that_fails_costs_one_job_and_ends_when_the_node_pauses_or_stops() {
    let (gateway, node) = with_moody("");
    for (tool, status) in [("crash", 125), ("flood", 125), ("hang --timeout 3", 124)] {
        let failed = gateway.run(&invoke(tool)).exited(status);
        assert!(!failed.stderr.contains("cheese"));
        gateway.ok(&invoke("echo"));
    }
    node.ok("node pause");
    starts(&node).iter().for_each(|pid| await_end(pid));
    node.ok("node resume");
    wait_until("the node to resume", || {
        gateway.run(&invoke("echo")).status.success().then_some(())
    });
    node.stop();
    starts(&node).iter().for_each(|pid| await_end(pid));
}
