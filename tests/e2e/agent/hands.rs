//! The agent with stdin, shares, logs, images and the desktop.

use hexis_testkit::display::{Desktop, Recorder};
use hexis_testkit::world::{Gateway, Node};
use serde_json::{Value, json};

use super::{
    CHAT, PROVIDERS, agent_with_node, await_approval, by_hand, decisions, run, with_model,
};
use crate::desktop::{enable, primary};
use crate::screen::mesh_with_screen;

fn approved(gateway: &Gateway, tool: &str, arguments: Value) -> hexis_testkit::world::Ended {
    gateway.run(&format!("{} --yes", by_hand(tool, arguments)))
}

fn with_workspace(gateway: &Gateway) {
    gateway.shell("mkdir work");
    gateway.ok(&format!("config set tools.workspace_path {}", gateway.path("work").display()));
}

fn take(more: Value) -> Value {
    let mut call = run("take", &[]);
    call.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    call
}

#[test]
fn a_rule_gets_the_text_or_the_very_file_that_was_approved() {
    let (gateway, model, node) = agent_with_node();
    with_workspace(&gateway);
    node.ok("node allow take --stdin -- tee got");
    model.call("node_invoke", take(json!({"stdin": "drop table é;\n"})));
    model.say("Done.");
    let chat = gateway.spawn(CHAT);
    let id = await_approval(&gateway);
    let shown = gateway.ok("approvals list");
    assert!(shown.contains("drop table é") && shown.contains("tee\", \"got\"]"), "{shown}");
    gateway.ok(&format!("approvals approve {id}"));
    chat.wait().exited(0);
    assert_eq!(node.read("got"), "drop table é;\n");
    assert_eq!(node.json("node history")[0]["asked_by"], "the model, in a chat with cli");

    gateway.shell("head -c 5000000 /dev/urandom > work/dump");
    approved(&gateway, "node_invoke", take(json!({"stdin_file": "dump"}))).exited(0);
    assert_eq!(node.shell("b3sum < got"), gateway.shell("b3sum < work/dump"));

    model.call("node_invoke", take(json!({"stdin_file": "dump"})));
    model.say("It failed.");
    let chat = gateway.spawn(CHAT);
    let id = await_approval(&gateway);
    gateway.write("work/dump", "other");
    gateway.ok(&format!("approvals approve {id}"));
    chat.wait().exited(0);
    assert!(model.results().last().unwrap().contains("input has changed"));

    approved(&gateway, "node_invoke", take(json!({}))).exited(1).saying("Give stdin or stdin_file");
    approved(
        &gateway,
        "node_invoke",
        take(json!({"stdin_file": "../.hexis/instances/default/gateway.key"})),
    )
    .exited(1);
    approved(&gateway, "node_invoke", take(json!({"command": "work", "stdin": "x"})))
        .exited(1)
        .saying("takes none");
    assert_eq!(node.path("got").metadata().unwrap().len(), 5_000_000);
}

#[test]
fn files_are_listed_in_pages_and_copied_between_shares_and_the_workspace() {
    let (gateway, _model, desk) = agent_with_node();
    let mut nas = Node::init("nas");
    nas.join(&gateway);
    with_workspace(&gateway);
    desk.share(&gateway, "photos", "");
    nas.share(&gateway, "archive", "--write");
    (0..100).for_each(|number| desk.write(&format!("photos/2026/{number:03}.jpg"), "picture"));
    assert!(
        gateway.ok("tools call node_list").contains(r#""shares":{"archive":"read and write"}"#)
    );

    gateway.ok("config set tools.max_output_bytes 2000");
    let (mut next, mut names) = (Some(json!({"path": "desk:photos/2026"})), 0);
    while let Some(arguments) = next {
        let page = approved(&gateway, "node_files", arguments).exited(0).text();
        names += page.matches(".jpg\" 7 bytes").count();
        next = page
            .split_once("Call node_files ")
            .map(|(_, call)| serde_json::from_str(call).unwrap());
    }
    assert_eq!(names, 100);

    let copy = |from: &str, to: &str| {
        approved(&gateway, "node_copy", json!({"from": from, "to": to, "recursive": true}))
    };
    assert!(copy("desk:photos/2026", "nas:archive/").exited(0).text().starts_with("files: 100 "));
    copy("nas:archive/2026/007.jpg", "in/").exited(0);
    assert_eq!(gateway.read("work/in/007.jpg"), "picture");
    gateway.write("work/in/007.jpg", "changed");
    copy("in", "nas:archive/").exited(0);
    copy("in/007.jpg", "nas:archive/2026/").exited(1).saying("exists already");
    let replace = json!({"from": "desk:photos/2026/007.jpg", "to": "in/", "overwrite": true});
    gateway
        .run(&format!("{} --yes --context heartbeat", by_hand("node_copy", replace)))
        .exited(1)
        .saying("only a chat");
    copy("in", "desk:photos/").exited(1).saying("read-only");
    gateway.shell("ln -s ../.hexis work/state");
    for outside in ["../.hexis", "state/instances", "/etc/hostname"] {
        copy(outside, "nas:archive/").exited(1);
        copy("desk:photos/2026", outside).exited(1);
    }
    assert_eq!(nas.shell("ls archive; cat archive/in/007.jpg"), "2026\nin\nchanged");
}

#[test]
fn a_grant_for_a_share_covers_its_commands_and_a_copy_needs_both_ends() {
    let (gateway, model, node) = agent_with_node();
    node.share(&gateway, "a", "");
    node.share(&gateway, "b", "--write");
    node.write("a/file", "new");
    gateway.ok("config set chat.approval_timeout_s 1");
    let copy = |overwrite: bool| {
        model.call(
            "node_copy",
            json!({"from": "desk:a/file", "to": "desk:b/", "overwrite": overwrite}),
        );
        model.say("Done.");
        gateway.ok(CHAT);
    };
    gateway.ok("approvals grant node_copy --node desk --action share.a");
    gateway.ok("approvals grant node_copy --node desk --action share.b");
    copy(false);
    gateway.ok("approvals grant node_copy --node desk --action share.b --command write");
    copy(false);
    copy(true);
    node.shell("mkdir other");
    node.ok("node share b other --write --replace");
    copy(false);
    assert_eq!(decisions(&gateway), ["expired", "granted", "expired", "expired"]);
    assert_eq!(node.shell("cat b/file; ls other"), "new");
}

#[test]
fn a_log_is_followed_for_the_tools_time_and_a_rules_image_is_seen() {
    let (gateway, model, node) = agent_with_node();
    node.write("log", "the last line\n");
    node.shell("ffmpeg -loglevel error -f lavfi -i testsrc=size=320x200 -frames:v 1 still.jpg");
    node.ok("node allow log --follow --timeout 1 -- tail -f log");
    node.ok("node allow still --image jpeg -- cat still.jpg");
    assert!(
        approved(&gateway, "node_invoke", run("log", &[]))
            .exited(0)
            .text()
            .contains("the last line")
    );
    gateway.ok("approvals grant --node desk --alias still");
    model.call("node_invoke", run("still", &[]));
    model.say("A test card.");
    gateway.ok(CHAT);
    assert!(model.results()[0].contains("The picture's size is 320x200."), "{:?}", model.results());
}

#[test]
fn a_click_lands_where_the_model_saw_it_and_the_clipboard_is_reached() {
    let desktop = Desktop::x11();
    let (gateway, node) = mesh_with_screen(desktop.env());
    let (model, monitor) = (with_model(&gateway, PROVIDERS[1]), primary(&desktop));
    ["screen.input --for 10m", "clipboard.read", "clipboard.write"]
        .into_iter()
        .for_each(|it| enable(&gateway, &node, it));
    let recorder = Recorder::start(&desktop, monitor);
    gateway.ok("approvals grant screen_input --node desk --expires 10m");
    let size = format!("{}x{}", monitor.width / 2, monitor.height / 2);
    for arguments in [
        json!({"action": "right_click", "x": 100, "y": 80}),
        json!({"action": "right_click", "x": 100, "y": 80, "size": size, "text": ""}),
        json!({"action": "type", "text": "größer"}),
        json!({"action": "key", "keys": "enter"}),
    ] {
        let mut arguments = arguments;
        arguments["node"] = json!("desk");
        model.call("screen_input", arguments);
    }
    model.say("Done.");
    gateway.ok(CHAT);
    assert!(model.results()[0].contains("needs size"));
    recorder.await_text("größer\n");
    let place = recorder.recording().buttons[0].replace("press right ", "");
    assert!(["200,160", "201,161"].contains(&&*place), "{place}");

    approved(&gateway, "clipboard", json!({"node": "desk", "text": "書 copied"})).exited(0);
    assert!(
        approved(&gateway, "clipboard", json!({"node": "desk"}))
            .exited(0)
            .text()
            .contains("書 copied")
    );
}
