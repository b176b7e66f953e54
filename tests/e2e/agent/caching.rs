//! What lets a provider use its cache, and the tokens that show whether it does.

use hexis_testkit::provider::Vendor;
use hexis_testkit::world::{Api, Gateway};
use serde_json::{Value, json};

use super::{CHAT, with_vendor};

const PLUGIN: &str = "def register(api):
    api.register_tool('forecast', 'The weather', lambda: 'Rain.', {'type': 'object'}, tier=2)
";

#[test]
fn a_request_begins_with_the_one_before_whatever_the_clock_and_the_memories_say() {
    let gateway = Gateway::start();
    gateway.write(&format!("{}/plugins/weather/weather.py", Gateway::FOLDER), PLUGIN);
    gateway.ok("plugins reload");
    gateway.ok("memory add 'The kettle is blue'");
    gateway.ok("memory add 'The bicycle is green'");
    for vendor in Vendor::ALL {
        let model = with_vendor(&gateway, vendor);
        let turns = [
            ("-m 'kettle weather'", "UTC"),
            ("--resume -m bicycle", "Asia/Tokyo"),
            ("--resume -m kettle", "UTC"),
        ];
        for (flags, zone) in turns {
            gateway.ok(&format!("config set agent.timezone {zone}"));
            model.reason("Wait.", &[("node_list", json!({}))]).reason("Done.", &[]);
            gateway.ok(&format!("chat {flags}"));
        }
        let requests = model.requests();
        for (earlier, later) in requests.iter().zip(&requests[1..]) {
            assert_eq!(later.repeats(earlier), earlier.raw.len() - "]}".len(), "{vendor:?}");
            assert!(later.asks_for_caching(earlier, vendor), "{vendor:?}");
        }
        for once in ["kettle is blue", "bicycle is green", "Asia/Tokyo", r#""forecast""#] {
            assert_eq!(requests[5].raw.matches(once).count(), 1, "{vendor:?}: {once}");
        }
    }
}

#[test]
fn each_turn_shows_its_tokens_cached_and_not() {
    let gateway = Gateway::start();
    for vendor in Vendor::ALL {
        let model = with_vendor(&gateway, vendor);
        // Ollama does not say what it had cached.
        let cached = if vendor == Vendor::Ollama { 0 } else { 1600 };
        let line = format!("Tokens: 2000 in, {cached} of them cached; 100 out.");
        for _ in 0..2 {
            model.reason("", &[("node_list", json!({}))]).reason("None.", &[]);
        }
        assert_eq!(gateway.run(CHAT).exited(0).saying(&line).text(), "None.\n");
        let id = gateway.json("conversations")[0]["id"].take();
        let events = Api::of(&gateway)
            .post_for_text("/chat", &json!({"conversation": id, "message": "More"}));
        let usage: Value = serde_json::from_str(events.lines().nth_back(1).unwrap()).unwrap();
        assert_eq!(
            usage,
            json!({"type": "usage", "input_tokens": 2000, "cached_tokens": cached, "output_tokens": 100})
        );
        let shown = gateway.ok(&format!("conversations show {}", id.as_str().unwrap()));
        assert_eq!(shown.matches(&line).count(), 2, "{shown}");
    }
}

#[test]
fn a_server_that_refuses_an_optional_field_is_not_sent_it_again() {
    let gateway = Gateway::start();
    let model = with_vendor(&gateway, Vendor::Local);
    gateway.ok("config set llm.max_output_tokens 99");
    model.fail(422, &[], json!({"detail": [{"loc": ["body", "stream_options"]}]}));
    model.fail(400, &[], json!({"error": {"message": "Use 'max_completion_tokens' instead."}}));
    model.reason("One.", &[]).reason("Two.", &[]);
    assert_eq!([gateway.ok(CHAT), gateway.ok(CHAT)], ["One.", "Two."]);
    let (sent, count) = (model.last(), model.requests().len());
    assert_eq!(
        (&sent["stream_options"], &sent["max_completion_tokens"], count),
        (&Value::Null, &json!(99), 4)
    );
}

#[test]
fn claude_behind_another_service_is_marked_for_caching_unless_that_refuses_it() {
    let gateway = Gateway::start();
    let model = with_vendor(&gateway, Vendor::OpenRouter);
    gateway.ok("config set llm.model anthropic/claude-sonnet-5");
    let marked = || {
        let is_marked = |message: &Value| message["content"][0]["cache_control"].is_object();
        model.wire.messages(&model.last()).map(is_marked).collect::<Vec<_>>()
    };
    model.reason("", &[("node_list", json!({}))]).reason("None.", &[]);
    gateway.ok(CHAT);
    assert_eq!((marked(), model.refusals().len()), (vec![true, false, false, true], 0));
    model.fail(400, &[], json!({"error": {"message": "Unknown field cache_control"}})).say("Hi.");
    gateway.ok(CHAT);
    assert_eq!(marked(), [false, false]);
}
