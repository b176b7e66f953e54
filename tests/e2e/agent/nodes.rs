//! What the model learns of nodes, and gets back from them.

use base64::prelude::{BASE64_STANDARD, Engine};
use hexis_testkit::display::Desktop;
use serde_json::{Value, json};

use super::{CHAT, PROVIDERS, agent_with_node, by_hand, decisions, run, with_model};
use crate::jobs::await_alias;
use crate::screen::mesh_with_screen;

fn capture() -> Value {
    json!({"node": "desk", "action": "screen.capture"})
}

#[test]
fn node_list_gives_aliases_descriptions_and_slots() {
    let (gateway, _model, node) = agent_with_node();
    node.ok("node allow logs -d 'Log lines' --slot n=int:1..500 --env T=s3cret -- /bin/echo {n}");
    await_alias(&gateway, "logs");
    let listed: Value = serde_json::from_str(&gateway.ok("tools call node_list")).unwrap();
    assert_eq!((&listed["node"], &listed["state"]), (&json!("desk"), &json!("online")));
    let slots = json!([{"name": "n", "kind": "int", "spec": "1..500"}]);
    let logs = json!({"command": "logs", "argv": ["/bin/echo", "{n}"], "description": "Log lines", "slots": slots});
    assert_eq!(listed["aliases"][0], logs);
}

#[test]
fn what_a_node_would_refuse_troubles_no_operator() {
    let (gateway, _model, node) = agent_with_node();
    for (arguments, why) in [
        (run("rm -rf /", &[]), "there is no alias"),
        (run("work", &["more"]), "takes no arguments"),
        (json!({"node": "desk", "action": "system.run"}), "needs a command"),
        (json!({"node": "nowhere", "action": "system.run", "command": "work"}), "there is no node"),
        (json!({"node": "desk", "action": "node.pair"}), "unknown variant"),
        (capture(), "screen.capture"),
    ] {
        gateway.run(&by_hand("node_invoke", arguments)).exited(1).saying(why);
    }
    node.stop();
    gateway.run(&by_hand("node_invoke", run("work", &[]))).exited(1).saying("desk is offline");
    assert_eq!(decisions(&gateway), ["refused"; 7]);
}

#[test]
fn a_failure_and_an_unknown_state_are_reported_as_that() {
    let (gateway, model, mut node) = agent_with_node();
    node.allow_script("fail", "echo out; echo err >&2; exit 3");
    await_alias(&gateway, "fail");
    for alias in ["fail", "work"] {
        gateway.ok(&format!("approvals grant --node desk --alias {alias}"));
        model.call("node_invoke", run(alias, &[]));
    }
    model.say("I cannot tell.");
    let chat = gateway.spawn(CHAT);
    node.await_work();
    node.kill();
    node.start();
    chat.wait().exited(0);
    let results = model.results();
    for part in ["state: failed, exit code 3", "stdout (4 bytes):\nout", "stderr (4 bytes):\nerr"] {
        assert!(results[0].contains(part), "{results:?}");
    }
    assert!(results[1].contains("state: unknown") && results[1].contains("do not run it again"));
    assert_eq!(node.runs(), 1);
}

#[test]
fn a_capture_reaches_each_kind_of_provider_as_an_image_for_one_turn() {
    let desktop = Desktop::x11();
    let (gateway, _node) = mesh_with_screen(desktop.env());
    gateway.ok("approvals grant --node desk --action screen.capture");
    for provider in [0, 1, 2, 5] {
        let model = with_model(&gateway, PROVIDERS[provider]);
        let calls = [("node_invoke", capture()), ("node_list", json!({}))];
        model.stream(model.wire.reply("", &calls)).say("Colours.").say("As I said.");
        gateway.ok(CHAT);
        let images = model.wire.images(&model.last());
        assert_eq!(images.len(), 1, "{:?}", model.wire);
        desktop.monitors()[1].assert_shown_in(&BASE64_STANDARD.decode(&images[0]).unwrap());
        gateway.ok(&format!("{CHAT} --resume"));
        assert!(model.wire.images(&model.last()).is_empty());
    }
}

#[test]
fn a_model_without_vision_is_told_that_it_cannot_see() {
    let desktop = Desktop::x11();
    let (gateway, _node) = mesh_with_screen(desktop.env());
    gateway.ok("approvals grant --node desk --action screen.capture");
    let model = with_model(&gateway, PROVIDERS[6]);
    let refusal = json!({"error": {"code": 500, "message": "image input is not supported"}});
    model.call("node_invoke", capture()).fail(500, &[], refusal).say("I cannot see.");
    gateway.run(CHAT).exited(0).saying("takes no images");
    assert!(model.results()[0].contains("You cannot see it"));

    gateway.ok("config set llm.vision false");
    model.call("node_invoke", capture()).say("I cannot see.");
    gateway.ok(CHAT);
    let with_images =
        model.requests().into_iter().filter(|sent| !model.wire.images(&sent.body).is_empty());
    assert_eq!((with_images.count(), gateway.jobs().len()), (1, 2));
}
