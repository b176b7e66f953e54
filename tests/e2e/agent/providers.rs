//! Tool calls in the dialects of servers that imitate OpenAI, and calls that are broken.

use hexis_testkit::provider::Wire;
use hexis_testkit::world::Gateway;
use serde_json::{Value, json};

use super::{CHAT, PROVIDERS, agent, decisions, with_model};

fn write(path: &str) -> Value {
    json!({"path": path, "content": format!("é {path}")})
}

#[test]
fn each_dialect_gives_the_right_separate_calls() {
    let (gateway, model) = agent();
    for (dialect, index, id, as_object, reason) in [
        ("zero", Some(0), true, false, "tool_calls"),
        ("object", None, true, true, "tool_calls"),
        ("stop", Some(0), false, false, "stop"),
    ] {
        let paths = [1, 2].map(|number| format!("{dialect}{number}"));
        let delta = |path: &String| {
            let arguments = if as_object { write(path) } else { write(path).to_string().into() };
            let function = json!({"name": "write_file", "arguments": arguments});
            json!({"tool_calls": [{"index": index, "id": id.then_some(path), "function": function}]})
        };
        let mut stream = Wire::completion(paths.iter().map(delta).collect(), reason);
        // Some servers end with no [DONE].
        stream.pop_if(|_| !id);
        model.stream(stream).say("Done.");
        gateway.ok(CHAT);
        for path in paths {
            assert_eq!(gateway.read(&format!("hexis-workspace/{path}")), format!("é {path}"));
        }
        let messages = model.last()["messages"].clone();
        assert_ne!(messages[3]["tool_call_id"], messages[4]["tool_call_id"]);
        assert_eq!(messages[4]["tool_call_id"], messages[2]["tool_calls"][1]["id"]);
    }
}

#[test]
fn broken_calls_go_back_to_the_model_as_errors_and_run_nothing() {
    let gateway = Gateway::start();
    let broken = [
        ("write_file", json!(r#"{"path": "a", "content": "#), "valid JSON object"),
        ("write_file", json!(["a", "b"]), "valid JSON object"),
        ("write_file", json!({"path": "a"}), "missing field `content`"),
        ("write_file", json!({"path": "a", "content": 1}), "content: invalid type"),
        ("write_file", json!({"path": "a", "content": "", "mode": 1}), "unknown field `mode`"),
        ("approvals approve", json!({}), "there is no tool"),
    ];
    for provider in [PROVIDERS[0], PROVIDERS[1]] {
        let model = with_model(&gateway, provider);
        let calls = broken.clone().map(|(tool, arguments, _)| (tool, arguments));
        model.stream(model.wire.reply("", &calls)).say("Sorry.");
        assert_eq!(gateway.ok(CHAT), "Sorry.");
        for (place, (.., why)) in broken.iter().enumerate() {
            assert!(model.results()[place].contains(why), "{:?}", model.results());
        }
    }
    assert_eq!(decisions(&gateway), ["refused"; 12]);
    assert!(!gateway.path("hexis-workspace/a").exists());
}
