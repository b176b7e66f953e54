//! A request carries the core tools, and the groups that its conversation has opened.

use serde_json::json;

use super::{is_offered, offered};
use crate::agent::{CHAT, agent};

const PLUGINS: &str = ".hexis/instances/default/plugins";

#[test]
fn a_group_is_offered_once_its_conversation_has_opened_it() {
    let (gateway, model) = agent();
    model.call("open_tools", json!({"group": "nothing"}));
    model.call("open_tools", json!({"group": "speech"})).say("Open.");
    gateway.ok(CHAT);
    let requests = model.requests();
    assert!(
        requests[0].raw.contains("- speech: ") && !requests[1].raw.contains(r#""name":"speak""#)
    );
    assert!(model.results()[0].contains("speech") && is_offered(&model, "speak"));

    model.say("Again.").say("Anew.");
    gateway.ok(&format!("{CHAT} --resume"));
    assert!(is_offered(&model, "speak"));
    gateway.ok(CHAT);
    assert!(!is_offered(&model, "speak"));
}

#[test]
fn a_hundred_more_tools_add_a_line_to_a_request() {
    let (gateway, model) = agent();
    model.say("Before.").say("After.");
    gateway.ok(CHAT);
    let (before, size) = (offered(&model), model.last().to_string().len());
    let source = "def register(api):\n    for n in range(100):\n        \
                  api.register_tool(f'lamp_{n}', 'Lights a lamp.', lambda: 'lit', tier=2)\n";
    gateway.write(&format!("{PLUGINS}/lamps/lamps.py"), source);
    gateway.ok("plugins reload");
    gateway.ok(CHAT);
    assert_eq!(offered(&model), before);
    assert!(model.last().to_string().len() < size + 250);

    gateway.ok("config set llm.context_tokens 100000");
    model.call("open_tools", json!({"group": "plugin:lamps"})).say("Open.");
    gateway.ok(CHAT);
    assert_eq!(offered(&model).len(), before.len() + 100, "{:?}", model.results());
}
