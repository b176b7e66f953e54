//! What a model is sent for a plain message when every tool is set up, and how far away each tool is.

use std::collections::BTreeSet;

use hexis_testkit::accounts::{Asana, Dovecot, Internet, Radicale, TOKEN, Todoist};
use hexis_testkit::chat::{Kind, Service};
use hexis_testkit::provider::{Provider, Vendor};
use hexis_testkit::world::{Gateway, Machine};
use serde_json::{Value, json};

use crate::figure::Figure;

const CHAT: &str = "chat --message Hello";

pub fn measure() -> Vec<Figure> {
    let internet = Internet::start();
    let (dovecot, radicale) = (Dovecot::start(&internet), Radicale::start());
    let _tasks = (Todoist::start(&internet), Asana::start(&internet));
    let chats = [Kind::Telegram, Kind::Discord, Kind::Slack, Kind::Signal].map(Service::start);
    let gateway = Gateway::start_on(internet.machine(), "");
    gateway.give_model();
    // It is looked for, and not run.
    gateway.shell("mkdir -p .local/bin; ln -s /bin/false .local/bin/claude");
    gateway.write("tea/SKILL.md", "---\nname: tea\ndescription: Making tea.\n---\nBoil.\n");
    let others = [
        dovecot.add_directly(),
        radicale.add("calendar"),
        radicale.add("contacts"),
        format!("accounts add todoist --token {TOKEN}"),
        format!("accounts add asana --token {TOKEN}"),
        "skills install tea".to_owned(),
        "config set updates.repository ours/hexis".to_owned(),
    ];
    let keys =
        ["tavily", "images", "runway"].map(|name| format!("tools set-api-key {name} {TOKEN}"));
    for line in chats.iter().map(Service::setup).chain(others).chain(keys) {
        gateway.ok(&line);
    }
    gateway.shell(&format!(
        "echo {TOKEN} | {} secrets set shop --host shop.example.test",
        Machine::hexis()
    ));
    let first = |vendor| {
        let model = Provider::of(vendor);
        gateway.ok(&model.init(vendor.provider()));
        model.reason("Hi.", &[]);
        gateway.ok(CHAT);
        let bytes = model.requests()[0].raw.len() as f64;
        Figure::new(format!("The first request: {vendor:?}"), bytes, "B").under(16_000.0)
    };
    let mut figures = Vec::from(Vendor::ALL.map(first));
    figures.extend(distance(&gateway));
    figures
}

/// Opens each group that the first request names, each in a new conversation.
fn distance(gateway: &Gateway) -> [Figure; 2] {
    let model = Provider::start(hexis_testkit::provider::Wire::OpenAi);
    gateway.ok(&model.init("openai"));
    let names = |tools: &Value, at: &str| -> BTreeSet<String> {
        tools.as_array().unwrap().iter().map(|it| it.pointer(at).unwrap().to_string()).collect()
    };
    let mut further = names(&gateway.json("tools list"), "/name");
    let all = further.len();
    model.say("Hi.");
    gateway.ok(CHAT);
    let first = model.last();
    let opener =
        first["tools"].as_array().unwrap().iter().find(|it| it["function"]["name"] == "open_tools");
    let groups = opener.unwrap()["function"]["description"].as_str().unwrap().lines().skip(1);
    for group in groups.map(|line| line.trim_start_matches("- ").split(':').next()) {
        model.call("open_tools", json!({"group": group})).say("Hi.");
        gateway.ok(CHAT);
        further = &further - &names(&model.last()["tools"], "/function/name");
    }
    let what = format!("Those that are more than one step away {further:?}");
    [Figure::new("Tools", all as f64, ""), Figure::new(what, further.len() as f64, "").at_most(0.0)]
}
