//! The agent, with a scripted model behind a real provider's wire format.

mod approvals;
pub mod background;
mod bounds;
mod caching;
mod chat;
mod failures;
pub mod grants;
mod hands;
mod keys;
mod listing;
mod nodes;
mod outward;
mod providers;
mod proxies;
mod setup;
pub mod tags;
mod terminal;
mod tools;
mod turns;
mod vendors;
mod zones;

use hexis_testkit::provider::{Provider, Vendor, Wire};
use hexis_testkit::wait_until;
use hexis_testkit::world::{Gateway, Node, quote};
use serde_json::{Value, json};

use crate::jobs::await_alias;

/// Each provider's name, and the format that it speaks.
const PROVIDERS: [(&str, Wire); 7] = [
    ("anthropic", Wire::Anthropic),
    ("openai", Wire::OpenAi),
    ("gemini", Wire::Gemini),
    ("deepseek", Wire::OpenAi),
    ("xai", Wire::OpenAi),
    ("ollama", Wire::Ollama),
    ("openai-compatible", Wire::OpenAi),
];

pub const CHAT: &str = "chat --message Hello";

fn with_model(gateway: &Gateway, (name, wire): (&str, Wire)) -> Provider {
    let model = Provider::start(wire);
    gateway.ok(&model.init(name));
    model
}

fn with_vendor(gateway: &Gateway, vendor: Vendor) -> Provider {
    let model = Provider::of(vendor);
    gateway.ok(&model.init(vendor.provider()));
    model
}

pub fn agent() -> (Gateway, Provider) {
    let gateway = Gateway::start();
    let model = with_model(&gateway, PROVIDERS[1]);
    (gateway, model)
}

/// An agent with the node `desk`, whose alias `note` adds its arguments to the file `notes`.
pub fn agent_with_node() -> (Gateway, Provider, Node) {
    let ((gateway, model), mut node) = (agent(), Node::init("desk"));
    node.ok(r#"node allow note --allow-args -- sh -c 'echo "$@" | tee -a notes' sh"#);
    node.allow_work();
    node.join(&gateway);
    await_alias(&gateway, "note");
    (gateway, model, node)
}

pub fn run(alias: &str, args: &[&str]) -> Value {
    json!({"node": "desk", "action": "system.run", "command": alias, "args": args})
}

/// The command that calls a tool by hand.
pub fn by_hand(tool: &str, arguments: Value) -> String {
    format!("tools call {tool} --args {}", quote(&arguments.to_string()))
}

/// The id of the one call that waits.
pub fn await_approval(gateway: &Gateway) -> String {
    wait_until("an approval", || Some(gateway.json("approvals list")[0]["id"].as_str()?.to_owned()))
}

/// The decision on each call so far, oldest first.
fn decisions(gateway: &Gateway) -> Vec<String> {
    let calls = gateway.json("tools log");
    calls
        .as_array()
        .unwrap()
        .iter()
        .rev()
        .map(|call| call["decision"].as_str().unwrap().to_owned())
        .collect()
}
