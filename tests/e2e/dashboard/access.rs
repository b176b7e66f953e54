//! Every page, for those with a phone, a keyboard alone, or a screen reader.

use hexis_testkit::browser::Dashboard;
use hexis_testkit::world::{Gateway, Node};
use serde_json::json;

use super::chat::say;
use crate::agent::{agent_with_node, run};

const PAGES: [&str; 12] = [
    "chat",
    "inbox",
    "nodes",
    "activity",
    "activity/beats",
    "agent",
    "agent/schedules",
    "agent/memories",
    "settings",
    "settings/tools",
    "settings/access",
    "settings/extensions",
];
const SPILLS: &str =
    "[document.body, document.querySelector('main')].some(it => it.scrollWidth > it.clientWidth)";

#[track_caller]
fn check(page: &Dashboard, name: &str) {
    for (width, scheme) in [(360, "dark"), (1280, "light")] {
        page.ask("setViewportSize", json!([{"width": width, "height": 740}]));
        page.ask("emulateMedia", json!([{"colorScheme": scheme}]));
        assert_eq!(page.ask("violations", json!([])), json!([]), "{name}, {scheme}");
        assert_eq!(page.evaluate(SPILLS), false, "{name} is wider than {width}");
    }
}

#[test]
fn full_pages_pass_axe_in_light_and_dark_and_fit_a_phone() {
    let (gateway, model, _desk) = agent_with_node();
    let mut stranger = Node::init("attic");
    stranger.dial(&gateway.url());
    gateway.await_code(1);
    for command in [
        "run desk note hello",
        "memory add The kettle is blue",
        "goals create Tidy",
        r#"schedule create Plants --kind daily --action queue_user_message --schedule '{"time": "08:00"}'"#,
        "approvals grant --node desk --alias work",
        "plugins new hello",
    ] {
        gateway.ok(command);
    }
    model.say("Nothing to do.");
    gateway.ok("heartbeat now");
    let page = Dashboard::of(&gateway);
    model.stream(model.wire.reply(
        "# Plan\n- a [link](https://example.com)\n```\ncode\n```",
        &[("node_invoke", run("note", &["x"]))],
    ));
    page.open("chat");
    say(&page, "Note it");
    page.see("Allow once");
    check(&page, "a conversation");
    for name in
        PAGES[1..].iter().chain(&["nodes/desk", &format!("activity/{}", gateway.latest_job())])
    {
        page.open(name);
        check(&page, name);
    }
    page.assert_calm();
}

#[test]
fn an_empty_page_says_what_to_do_first_and_the_keyboard_reaches_a_decision() {
    let (gateway, mut node) = (Gateway::start(), Node::init("desk"));
    let page = Dashboard::of(&gateway);
    for name in &PAGES[..8] {
        page.open(name);
        page.await_element(".empty p");
    }
    check(&page, "an empty page");
    page.open("inbox");
    node.dial(&gateway.url());
    page.see("wants to join");
    let reached = (0..20).any(|_| {
        page.ask("keys", json!(["Tab"]));
        page.evaluate("document.activeElement.textContent") == "Approve"
    });
    assert!(reached);
    // An update leaves the focus where it is.
    let mut other = Node::init("other");
    other.dial(&gateway.url());
    page.see("other wants to join");
    page.ask("keys", json!(["Enter"]));
    gateway.await_online("desk", true);
}
