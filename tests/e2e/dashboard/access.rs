//! Every page, for those with a phone, a keyboard alone, or a screen reader.

use hexis_testkit::browser::Dashboard;
use hexis_testkit::chat::{Kind, Service, Written};
use hexis_testkit::world::{Gateway, Node};
use serde_json::json;

use super::chat::say;
use crate::agent::{agent_with_node, run};

const PAGES: [&str; 19] = [
    "chat",
    "inbox",
    "nodes",
    "activity",
    "activity/beats",
    "agent",
    "agent/schedules",
    "agent/memories",
    "agent/documents",
    "agent/backlog",
    "agent/contacts",
    "agent/council",
    "settings",
    "settings/accounts",
    "settings/backends",
    "settings/channels",
    "settings/tools",
    "settings/access",
    "settings/extensions",
];
const SPILLS: &str =
    "[document.body, document.querySelector('main')].some(it => it.scrollWidth > it.clientWidth)";

/// The short words and numbers that are broken across two lines.
const SPLITS: &str = r"(() => {
    const [texts, range, split] = [document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT), new Range(), []];
    while (texts.nextNode()) for (const { 0: word, index } of texts.currentNode.data.matchAll(/(?<![^ ])[\w.\u00a0]{2,10}(?![^ ])/g)) {
        range.setStart(texts.currentNode, index);
        range.setEnd(texts.currentNode, index + word.length);
        if (new Set([...range.getClientRects()].map(it => it.top)).size > 1) split.push(word);
    }
    return split;
})()";

#[track_caller]
pub fn check(page: &Dashboard, name: &str) {
    for (width, scheme) in [(360, "dark"), (1280, "light")] {
        // To look at the pages, set SCREENSHOTS to a folder.
        let folder = std::env::var("SCREENSHOTS");
        page.ask("setViewportSize", json!([{"width": width, "height": 740}]));
        page.ask("emulateMedia", json!([{"colorScheme": scheme}]));
        for scheme in folder.iter().flat_map(|_| ["dark", "light", scheme]) {
            let name: String = name.replace(['/', ' '], "-").chars().take(24).collect();
            let path = format!("{}/{name}-{width}-{scheme}.png", folder.as_ref().unwrap());
            page.ask("emulateMedia", json!([{"colorScheme": scheme}]));
            page.ask("screenshot", json!([{"path": path}]));
        }
        assert_eq!(page.evaluate(SPLITS), json!([]), "{name} at {width}");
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
    let (long, mut far) = ("W".repeat(190), Node::init(&"m".repeat(60)));
    far.ok(&format!("node allow {} --allow-args -- echo", "a".repeat(60)));
    far.join(&gateway);
    for command in [
        &format!("run {} {} {long}", "m".repeat(60), "a".repeat(60)),
        &format!("memory add {long}"),
        &format!("goals create {long} -d {long}"),
        &format!(
            r#"schedule create {long} --kind daily --action queue_user_message --schedule '{{"time": "08:00"}}'"#
        ),
        &format!("approvals grant --node {} --alias {}", "m".repeat(60), "a".repeat(60)),
        &format!("tokens create {}", "t".repeat(60)),
        "run desk note hello",
        "memory add The kettle is blue",
        "goals create Tidy",
        r#"schedule create Plants --kind daily --action queue_user_message --schedule '{"time": "08:00"}'"#,
        "approvals grant --node desk --alias work",
        "plugins new hello",
    ] {
        gateway.ok(command);
    }
    let telegram = Service::start(Kind::Telegram);
    gateway.ok(&telegram.setup());
    gateway.ok(&format!("channels senders add telegram {long}"));
    telegram.write(Written { name: long.clone(), ..Written::from(1, "Hello") });
    telegram.await_sent(1);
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
    for name in PAGES[1..].iter().chain(&[
        "nodes/desk",
        &format!("nodes/{}", "m".repeat(60)),
        &format!("activity/{}", gateway.latest_job()),
    ]) {
        page.open(name);
        check(&page, name);
    }
    page.assert_calm();
}

#[test]
fn documents_pass_axe_in_light_and_dark_and_fit_a_phone() {
    let gateway = Gateway::start();
    gateway.give_documents("house", &["boiler.pdf", "locked.pdf", "merged.docx", "sums.xlsx"]);
    gateway.write(&format!("house/{}.txt", "W".repeat(190)), "A warranty. ".repeat(40));
    gateway.run("ingest house").exited(1);
    gateway.ok("docs load boiler.pdf --pages 3 --reason 'When it ends' --pin");
    let page = Dashboard::of(&gateway);
    page.open("agent/documents");
    check(&page, "documents");
    page.click("link", "sums.xlsx");
    page.see("no stored result");
    check(&page, "a sheet");
    page.click("link", "All documents");
    page.fill("Search the documents", "warranty");
    page.click("button", "Search");
    page.see("A warranty.");
    check(&page, "found passages");
    page.click("link", "boiler.pdf, page 3");
    page.await_element(".cited");
    check(&page, "a cited passage");
    page.assert_calm();
}

#[test]
fn an_empty_page_says_what_to_do_first_and_the_keyboard_reaches_a_decision() {
    let (gateway, mut node) = (Gateway::start(), Node::init("desk"));
    let page = Dashboard::of(&gateway);
    for name in &PAGES[..11] {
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
