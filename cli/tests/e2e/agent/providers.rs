//! Each provider's wire format, and the dialects of those that imitate one.

use hexis_testkit::provider::{Provider, Wire};
use hexis_testkit::world::Gateway;
use serde_json::{Value, json};

use super::{CHAT, PROVIDERS, agent, decisions, with_model};

fn write(path: &str) -> Value {
    json!({"path": path, "content": format!("é {path}")})
}

#[test]
fn one_conversation_with_parallel_calls_goes_through_every_provider() {
    let gateway = Gateway::start();
    for (turn, (name, wire)) in PROVIDERS.into_iter().chain([PROVIDERS[0]]).enumerate() {
        let model = with_model(&gateway, (name, wire));
        let calls = [("write_file", write(name)), ("read_file", json!({"path": name}))];
        model.stream(wire.reply("Let me see.", &calls)).say("It is there.");
        let line = if turn == 0 { CHAT.to_owned() } else { format!("{CHAT} --resume") };
        assert_eq!(gateway.ok(&line), "Let me see.\nIt is there.", "{name}");
        let results = model.results();
        assert_eq!(results.len(), 2 * (turn + 1), "{name}");
        assert!(results.last().unwrap().contains(&format!("é {name}")), "{results:?}");

        let request = model.requests().pop().unwrap();
        let (path, header, tools) = match wire {
            Wire::OpenAi => {
                ("/v1/chat/completions", "authorization", "/tools/0/function/parameters")
            }
            Wire::Anthropic => ("/v1/messages", "x-api-key", "/tools/0/input_schema"),
            Wire::Ollama => ("/api/chat", "authorization", "/tools/0/function/parameters"),
            Wire::Gemini => (
                "/v1beta/models/scripted:streamGenerateContent?alt=sse",
                "x-goog-api-key",
                "/tools/0/functionDeclarations/0/parametersJsonSchema",
            ),
        };
        assert_eq!(request.path, path);
        assert!(request.headers[header].ends_with(Provider::KEY));
        let schema =
            request.body.pointer(tools).unwrap_or_else(|| panic!("{}", request.body["tools"]));
        assert_eq!(schema["required"], json!(["question"]), "{name}");
        let signatures = request.body.to_string().matches(r#""signed""#).count();
        assert_eq!(
            signatures,
            usize::from(matches!(wire, Wire::Anthropic | Wire::Gemini)),
            "{name}"
        );
    }
}

#[test]
fn deepseek_gets_its_reasoning_back_and_the_user_does_not_see_it() {
    let gateway = Gateway::start();
    let model = with_model(&gateway, PROVIDERS[3]);
    let call = json!({"index": 0, "id": "a", "function": {"name": "node_list", "arguments": ""}});
    let deltas = vec![json!({"reasoning_content": "Hm."}), json!({"tool_calls": [call]})];
    model.stream(Wire::completion(deltas, "tool_calls")).say("None.");
    assert_eq!(gateway.ok(CHAT), "None.");
    assert_eq!(model.last()["messages"][2]["reasoning_content"], "Hm.");
    assert!(model.results()[0].contains("No node is paired"));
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
