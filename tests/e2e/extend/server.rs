//! Hexis as an MCP server, to the official SDK's client.

use base64::prelude::{BASE64_STANDARD, Engine};
use hexis_testkit::display::Desktop;
use hexis_testkit::mcp::Client;
use hexis_testkit::wait_until;
use hexis_testkit::world::{Gateway, Machine};
use serde_json::{Value, json};

use crate::agent::{agent_with_node, await_approval, by_hand, run};
use crate::api::{bearer, call};
use crate::screen::mesh_with_screen;

const MEMORY_TOOLS: [&str; 3] = ["remember", "recall", "sense_memory_availability"];

/// On each transport, with a session and without.
fn clients(gateway: &Gateway) -> impl Iterator<Item = Client> {
    let token = gateway.ok("tokens create editor --scope mcp");
    (0..4).map(move |way| match (way / 2, ["legacy", "auto"][way % 2]) {
        (0, mode) => Client::on_stdio(gateway, mode),
        (_, mode) => Client::on_http(gateway, mode, &token),
    })
}

fn text(result: &Value) -> &str {
    result["content"][0]["text"].as_str().unwrap()
}

#[test]
fn a_client_gets_the_memory_tools_and_no_other() {
    let (gateway, _model, node) = agent_with_node();
    for (number, mut client) in clients(&gateway).enumerate() {
        assert_eq!(client.tools(), MEMORY_TOOLS);
        let content = format!("The kettle is in cupboard {number}");
        assert_eq!(client.call("remember", json!({"content": content}))["isError"], false);
        assert!(text(&client.call("recall", json!({"query": "kettle"}))).contains(&content));
        for (tool, arguments) in [("node_invoke", run("note", &["x"])), ("shell", json!({}))] {
            let refused = client.call(tool, arguments);
            assert!(
                refused["isError"] == true && text(&refused).contains("mcp context"),
                "{refused}"
            );
        }
        assert!(!client.process.said().contains("overheard"), "{}", client.process.said());
    }
    assert_eq!(node.read("notes"), "");
}

#[test]
fn opened_node_tools_need_an_approval_or_a_grant_for_this_context() {
    let (gateway, _model, node) = agent_with_node();
    let mut client = Client::on_stdio(&gateway, "legacy");
    assert_eq!(client.tools(), MEMORY_TOOLS);
    gateway.ok("mcp open-nodes");
    client.process.await_text("overheard notifications/tools/list_changed");
    assert!(client.tools().contains(&"node_invoke".to_owned()));

    gateway.ok("approvals grant --node desk --alias note --context chat");
    for (decision, failed) in [("deny", true), ("approve", false)] {
        let asked = client.begin("node_invoke", run("note", &[decision]));
        gateway.ok(&format!("approvals {decision} {}", await_approval(&gateway)));
        assert_eq!(client.answer(asked)["isError"], failed);
    }
    gateway.ok("approvals grant --node desk --alias note --context mcp");
    assert!(text(&client.call("node_invoke", run("note", &["granted"]))).contains("granted"));
    gateway.ok("mcp close-nodes");
    assert_eq!(client.call("node_invoke", run("note", &["closed"]))["isError"], true);
    assert_eq!(node.read("notes"), "approve\ngranted\n");
}

#[test]
fn a_client_gives_input_and_copies_between_shares() {
    let (gateway, _model, node) = agent_with_node();
    node.ok("node allow take --stdin -- tee got");
    node.share(&gateway, "a", "");
    node.share(&gateway, "b", "--write");
    node.write("a/file", "copied");
    gateway.ok("mcp open-nodes");
    let mut client = Client::on_stdio(&gateway, "legacy");
    for tool in ["screen_input", "clipboard"] {
        assert!(client.tools().contains(&tool.to_owned()));
    }
    for grant in [
        "--alias take",
        "node_files --action share.b",
        "node_copy --action share.a --command read",
        "node_copy --action share.b --command write",
    ] {
        gateway.ok(&format!("approvals grant {grant} --node desk --context mcp"));
    }
    let mut take = run("take", &[]);
    take["stdin"] = json!("given");
    client.call("node_invoke", take);
    client.call("node_copy", json!({"from": "desk:a/file", "to": "desk:b/"}));
    assert!(
        text(&client.call("node_files", json!({"path": "desk:b"}))).contains("\"file\" 6 bytes")
    );
    assert_eq!(node.shell("cat got b/file"), "givencopied");
}

#[test]
fn a_cancelled_request_cancels_its_job() {
    let (gateway, _model, node) = agent_with_node();
    gateway.ok("mcp open-nodes");
    gateway.ok("approvals grant --node desk --alias work --context mcp");
    for (earlier, mut client) in clients(&gateway).enumerate() {
        let asked = client.begin("node_invoke", run("work", &[]));
        wait_until("the job to run", || (node.runs() > earlier).then_some(()));
        client.cancel(asked);
        gateway.await_state(&gateway.latest_job(), "cancelled");
    }
}

#[test]
fn a_client_hears_that_its_call_waits_and_a_repeated_call_finds_the_approval() {
    let (gateway, _model, node) = agent_with_node();
    gateway.ok("mcp open-nodes");
    for (earlier, mut client) in clients(&gateway).enumerate() {
        let note = run("note", &[&earlier.to_string()]);
        let first = client.begin("node_invoke", note.clone());
        let approval = await_approval(&gateway);
        client.process.await_text(&format!("approvals approve {approval}"));

        let second = client.begin("node_invoke", note.clone());
        assert!(text(&client.answer(first)).contains("a later one repeats it"));
        client.cancel(second);
        gateway.process.await_times("has left", earlier + 1);
        gateway.ok(&format!("approvals approve {approval}"));
        assert_eq!(gateway.jobs().len(), earlier);
        assert_eq!(client.call("node_invoke", note.clone())["isError"], false);

        // The approval is spent.
        let again = client.begin("node_invoke", note);
        gateway.ok(&format!("approvals deny {}", await_approval(&gateway)));
        assert_eq!(client.answer(again)["isError"], true);
    }
    assert_eq!(node.read("notes"), "0\n1\n2\n3\n");
    assert_eq!(gateway.json("tools log").as_array().unwrap().len(), 8);
}

#[test]
fn an_approval_that_its_client_has_left_serves_no_other_call() {
    let (gateway, _model, node) = agent_with_node();
    gateway.ok("mcp open-nodes");
    let [mut owner, mut other] = ["owner", "other"].map(|name| {
        Client::on_http(&gateway, "auto", &gateway.ok(&format!("tokens create {name} --scope mcp")))
    });
    for (earlier, (decision, outcome)) in
        [("approve", "succeeded"), ("deny", "denied")].into_iter().enumerate()
    {
        let asked = owner.begin("node_invoke", run("note", &["a"]));
        let approval = await_approval(&gateway);
        owner.cancel(asked);
        gateway.process.await_times("has left", earlier + 1);
        gateway.ok(&format!("approvals {decision} {approval}"));
        for (client, argument) in [(&mut other, "a"), (&mut owner, "b")] {
            let asked = client.begin("node_invoke", run("note", &[argument]));
            gateway.ok(&format!("approvals deny {}", await_approval(&gateway)));
            client.answer(asked);
        }
        assert!(text(&owner.call("node_invoke", run("note", &["a"]))).contains(outcome));
    }
    assert_eq!(node.read("notes"), "a\n");
}

#[test]
fn a_new_grant_releases_the_waiting_calls_that_it_covers() {
    let (gateway, _model, node) = agent_with_node();
    gateway.ok("mcp open-nodes");
    let mut client = Client::on_stdio(&gateway, "legacy");
    let in_chat = gateway.spawn(&by_hand("node_invoke", run("note", &["chat"])));
    let asked = client.begin("node_invoke", run("note", &["mcp"]));
    wait_until("both to wait", || gateway.json("approvals list").get(1).map(drop));
    gateway.ok("approvals grant --node desk --alias note --context mcp");
    assert_eq!(client.answer(asked)["isError"], false);
    assert_eq!(gateway.json("approvals list")[0]["context"], "chat");
    gateway.ok("approvals grant --node desk --alias note");
    in_chat.wait().exited(0);
    assert_eq!(node.read("notes"), "mcp\nchat\n");
    assert_eq!(gateway.json("tools log")[0]["decision"], "granted");
}

#[test]
fn tools_say_whether_they_only_read_and_a_client_without_a_session_hears_of_changes() {
    let gateway = Gateway::start();
    let token = gateway.ok("tokens create editor --scope mcp");
    let mut clients =
        [Client::on_stdio(&gateway, "auto"), Client::on_http(&gateway, "auto", &token)];
    let listening = clients.each_mut().map(|client| (client.listen(), client.tools()).0);
    gateway.ok("mcp open-nodes");
    for (mut client, listening) in clients.into_iter().zip(listening) {
        assert_eq!(client.answer(listening), "ToolsListChanged");
        let tools = client.definitions();
        let reading = tools.iter().filter(|tool| tool["annotations"]["readOnlyHint"] == true);
        let names: Vec<_> = reading.map(|tool| &tool["name"]).collect();
        assert_eq!(names, ["node_list", "node_files", "recall", "sense_memory_availability"]);
    }
}

#[test]
fn a_capture_returns_as_an_image() {
    let desktop = Desktop::x11();
    let (gateway, _node) = mesh_with_screen(desktop.env());
    gateway.ok("mcp open-nodes");
    gateway.ok("approvals grant --node desk --action screen.capture --context mcp");
    let capture = json!({"node": "desk", "action": "screen.capture"});
    let image = &Client::on_stdio(&gateway, "auto").call("node_invoke", capture)["content"][1];
    assert_eq!(image["mimeType"], "image/png");
    let png = BASE64_STANDARD.decode(image["data"].as_str().unwrap()).unwrap();
    desktop.monitors()[1].assert_shown_in(&png);
}

#[test]
fn a_client_outlasts_a_gateway_that_starts_late_or_again() {
    let machine = Machine::fresh();
    let (mut client, query) = (Client::on_stdio(&machine, "legacy"), json!({"query": "x"}));
    assert_eq!(client.tools(), MEMORY_TOOLS);
    assert!(text(&client.call("recall", query.clone())).contains("hexis up"));
    let mut gateway = Gateway::start_on(machine, "");
    assert_eq!(client.call("recall", query.clone())["isError"], false);
    gateway.restart();
    assert_eq!(client.call("recall", query)["isError"], false);
}

#[test]
fn the_scope_mcp_opens_that_route_alone() {
    let gateway = Gateway::start();
    let (mcp, read) = (bearer(&gateway, "mcp"), bearer(&gateway, "read"));
    let status =
        |path, token: &str| call(&gateway, path, &[("Authorization", token)], &json!({})).0;
    let statuses = [
        status("POST /mcp", ""),
        status("POST /mcp", &read),
        status("POST /memories/recall", &mcp),
    ];
    assert_eq!(statuses, [401, 403, 403]);
}
