//! Each vendor's server, as strict as the real one. `dev/testkit/src/provider/rules/` cites the rules.

use hexis_testkit::mcp::add_listed_server;
use hexis_testkit::provider::{Provider, REASONING, Vendor, Wire};
use hexis_testkit::world::Gateway;
use serde_json::{Value, json};

use super::{CHAT, decisions, with_vendor};

const RESUME: &str = "chat --resume --message More";

fn tool(name: &str, schema: Value) -> Value {
    json!({"name": name, "description": name, "inputSchema": schema})
}

fn offered(model: &Provider) -> Vec<String> {
    model.wire.tools(&model.last()).into_iter().map(|(name, _)| name).collect()
}

/// How many replies' reasoning a request carries.
fn reasonings(model: &Provider, request: usize) -> usize {
    let carries =
        |it: &&Value| ["signed_", REASONING].iter().any(|mark| it.to_string().contains(mark));
    model.wire.messages(&model.requests()[request].body).filter(carries).count()
}

#[test]
fn a_tool_loop_with_reasoning_an_image_and_a_skill_loaded_halfway_goes_on() {
    let gateway = Gateway::start();
    add_listed_server(&gateway, "camera", &[tool("shoot", json!({"type": "object"}))]);
    for vendor in Vendor::ALL {
        let model = with_vendor(&gateway, vendor);
        model.reason("First. ", &[("node_list", json!({})), ("glob", json!({"pattern": "*"}))]);
        model.reason("", &[("use_skill", json!({"name": "mcp-camera"}))]);
        model.reason("", &[("mcp_camera_shoot", json!({}))]).reason("It is red.", &[]);
        assert_eq!(gateway.ok(CHAT), "First. \nIt is red.", "{vendor:?}");
        assert_eq!(model.wire.images(&model.last()).len(), 1, "{vendor:?}");
        assert!(model.results()[3].starts_with("shoot {}"), "{:?}", model.results());
        let expected = match vendor {
            // The skill's tools void what Claude thought before them.
            Vendor::Anthropic => [0, 1, 0, 1],
            Vendor::Local => [0; 4],
            _ => [0, 1, 2, 3],
        };
        assert_eq!([0, 1, 2, 3].map(|step| reasonings(&model, step)), expected, "{vendor:?}");

        model.reason("Still red.", &[]);
        assert_eq!(gateway.ok(RESUME), "Still red.");
        assert_eq!(model.refusals(), [""; 0], "{vendor:?}");
        let id = gateway.json("conversations")[0]["id"].take();
        let stored = gateway.ok(&format!("conversations show {} --json", id.as_str().unwrap()));
        assert!(!stored.contains("ponder") && !stored.contains("think>"), "{stored}");
    }
}

#[test]
fn one_conversation_goes_through_every_vendor() {
    let gateway = Gateway::start();
    for (turn, vendor) in Vendor::ALL.into_iter().chain([Vendor::Anthropic]).enumerate() {
        let (model, path) = (with_vendor(&gateway, vendor), format!("{vendor:?}"));
        let write = json!({"path": path, "content": format!("é {path}")});
        let mut calls = vendor.reasoned_reply("", &[("write_file", write)]);
        if vendor == Vendor::Xai || vendor == Vendor::Kimi {
            // Such ids recur, and are not in every vendor's alphabet.
            calls
                .iter_mut()
                .for_each(|it| *it = it.replace(r#""id":"call_"#, r#""id":"a.b:0","_":""#));
        }
        model.stream(calls).reason("", &[("read_file", json!({"path": path}))]).say("There.");
        assert_eq!(gateway.ok(if turn == 0 { CHAT } else { RESUME }), "There.", "{vendor:?}");
        let results = model.results();
        assert_eq!(results.len(), 2 * (turn + 1), "{vendor:?}");
        assert!(results.last().unwrap().contains(&format!("é {path}")), "{results:?}");
        assert_eq!(model.requests()[0].key(), Some(Provider::KEY));
        // Only its refusal tells that this server wants reasoning with other models' calls.
        assert_eq!(model.refusals().len(), usize::from(vendor == Vendor::Kimi), "{vendor:?}");
    }
}

#[test]
fn reasoning_that_another_account_made_is_left_out_once_it_is_refused() {
    let gateway = Gateway::start();
    for vendor in [Vendor::Anthropic, Vendor::OpenAi, Vendor::Gemini] {
        let model = with_vendor(&gateway, vendor);
        for line in [CHAT, RESUME] {
            model.reason("", &[("node_list", json!({}))]).reason("None.", &[]);
            assert_eq!(gateway.ok(line), "None.");
            gateway.ok("config set llm.api_key of-another-account");
        }
        assert_eq!((model.refusals().len(), reasonings(&model, 4)), (1, 1), "{vendor:?}");
    }
}

#[test]
fn no_name_of_a_tool_is_special_and_every_call_meets_the_gate() {
    let gateway = Gateway::start();
    let names = ["tool_search", "3d"];
    let register = names.map(|name| format!("    api.register_tool('{name}', '{name}', lambda: 'ran {name}', {{'type': 'object'}}, outward=False)\n"));
    gateway.write(
        &format!("{}/plugins/p/p.py", Gateway::FOLDER),
        format!("def register(api):\n{}", register.concat()),
    );
    gateway.ok("plugins reload");
    let site = hexis_testkit::site::Site::start();
    site.json(
        "/search",
        &json!({"results": [{"title": "Found", "url": "https://found.example/"}]}),
    );
    gateway.ok(&format!("config set web.searxng_url {}", site.url("")));
    for vendor in [Vendor::Anthropic, Vendor::OpenAi, Vendor::Gemini, Vendor::Xai] {
        let model = with_vendor(&gateway, vendor);
        model.say("Hello.");
        gateway.ok(CHAT);
        let offered = offered(&model);
        let sent =
            |start: &str| offered.iter().find(|name| name.starts_with(start)).unwrap().as_str();
        assert_eq!(sent("web_search") == "web_search", vendor != Vendor::Xai);
        let calls = [
            (sent("web_search"), json!({"query": "a"})),
            (sent("tool_search"), json!({})),
            (sent("d_"), json!({})),
        ];
        model.reason("", &calls).say("Done.");
        gateway.ok(CHAT);
        let results = model.results();
        assert!(results[0].contains("found.example"), "{results:?}");
        assert_eq!(results[1..], ["ran tool_search", "ran 3d"]);
        assert_eq!(model.refusals(), [""; 0], "{vendor:?}");
    }
    assert_eq!(decisions(&gateway), ["allowed"; 12]);
}

#[test]
fn a_models_name_goes_out_as_it_was_typed() {
    let gateway = Gateway::start();
    let names = ["qwen3-max", "o4-mini-high", "mistral-medium", "a::b-low", "org/model:7b-none"];
    for (vendor, name) in Vendor::ALL.into_iter().zip(names.iter().cycle()) {
        let model = with_vendor(&gateway, vendor);
        gateway.ok(&format!("config set llm.model {name}"));
        model.say("Hello.");
        gateway.ok(CHAT);
        let sent = model.requests().remove(0);
        match vendor {
            Vendor::Gemini => assert!(sent.path.starts_with(&format!("/v1beta/models/{name}:"))),
            _ => assert_eq!(sent.body["model"], *name),
        }
    }
}

#[test]
fn openai_gets_the_responses_api_and_stores_nothing() {
    let gateway = Gateway::start();
    let model = with_vendor(&gateway, Vendor::OpenAi);
    model.reason("Wait.", &[("node_list", json!({}))]).say("None.");
    gateway.ok(CHAT);
    let sent = model.requests().remove(1);
    assert_eq!((sent.path.as_str(), &sent.body["store"]), ("/v1/responses", &json!(false)));
    assert_eq!(
        sent.body["input"][2],
        json!({"role": "assistant", "content": "Wait.", "phase": "commentary"})
    );

    let without_it = Provider::of(Vendor::Local);
    gateway.ok(&without_it.init("openai"));
    without_it.say("Hello.");
    assert_eq!(gateway.ok(CHAT), "Hello.");
}

#[test]
fn the_probe_needs_a_tool_call_and_a_reply_to_its_result() {
    let gateway = Gateway::start();
    let verdict = || {
        let report: Value =
            serde_json::from_slice(&gateway.run("doctor --llm --json").stdout).unwrap();
        let checks = report["checks"].as_array().unwrap();
        checks.iter().find(|check| check["name"] == "agent.llm").unwrap().to_string()
    };
    for vendor in [Vendor::Anthropic, Vendor::OpenAi, Vendor::Gemini, Vendor::Ollama, Vendor::Kimi]
    {
        let model = with_vendor(&gateway, vendor);
        model.pass_probe();
        assert!(verdict().contains("calls tools") && model.results().len() == 1, "{vendor:?}");
        model.say("I would rather not.");
        assert!(verdict().contains("made no tool call"));
    }
    let model = Provider::of(Vendor::OpenAi);
    gateway.ok(&model.init("openai-compatible"));
    assert!(verdict().contains("use /v1/responses"));
    assert!(decisions(&gateway).is_empty());
}

#[test]
fn ollama_is_asked_for_the_context_that_hexis_fills() {
    let gateway = Gateway::start();
    let model = with_vendor(&gateway, Vendor::Ollama);
    for (line, tokens) in
        [("unset llm.context_tokens", 16_000), ("set llm.context_tokens 20000", 20_000)]
    {
        gateway.ok(&format!("config {line}"));
        model.say("Long.");
        gateway.ok(&format!("chat -m {}", "x".repeat(15_000)));
        assert_eq!(model.last()["options"]["num_ctx"], tokens);
    }
}

#[test]
fn reasoning_in_the_text_is_not_shown_stored_or_sent_back() {
    let gateway = Gateway::start();
    for vendor in [Vendor::Local, Vendor::Ollama, Vendor::Anthropic, Vendor::Gemini] {
        let model = with_vendor(&gateway, vendor);
        model
            .say("<think> a secret </think>\n\nYes. <think>a secret</think> Write `<think>`.")
            .say("No.");
        assert_eq!(gateway.ok(CHAT), "Yes. Write `<think>`.");
        gateway.ok(RESUME);
        assert!(!model.last()["messages"].to_string().contains("a secret"));
    }
    // Where the prompt's template opens the tag, the first reply shows that it does.
    let model = with_vendor(&gateway, Vendor::Local);
    let untagged = Wire::OpenAi.reply("a secret\n</think>\n\nYes.", &[]);
    model.stream(untagged.clone()).stream(untagged);
    gateway.ok(CHAT);
    assert_eq!(gateway.ok(RESUME), "Yes.");
    assert_eq!(model.last()["messages"][2]["content"], "Yes.");
    assert_eq!(gateway.shell(&format!("grep -rl 'a secret' {} | wc -l", Gateway::FOLDER)), "0\n");
}

#[test]
fn foreign_schemas_are_fitted_and_one_that_cannot_be_is_left_out_by_name() {
    let (gateway, text) = (Gateway::start(), json!({"type": "string"}));
    let either = json!([{"required": ["isbn"]}, {"required": ["title"]}]);
    let tools = [
        tool(
            "either",
            json!({"type": "object", "properties": {"isbn": text, "title": text}, "anyOf": either}),
        ),
        tool(
            "union",
            json!({"oneOf": [{"properties": {"a": text}}, {"allOf": [{"$ref": "#/$defs/b"}]}], "$defs": {"b": {"properties": {"b": text}}}}),
        ),
        tool(
            "sloppy",
            json!({"properties": {"a": {"type": "array"}, "b": {"type": "array", "items": [text]}, "c": {"type": "str", "required": true}, "d": true}, "not": {}}),
        ),
        tool("odata", json!({"properties": {"$top": text}, "required": ["$top"]})),
        tool("remote", json!({"properties": {"a": {"$ref": "other.json"}}})),
    ];
    add_listed_server(&gateway, "books", &tools);
    gateway.ok("config set mcp.expose_unbound true");
    for vendor in Vendor::ALL {
        let model = with_vendor(&gateway, vendor);
        model.say("Hello.");
        gateway
            .run(CHAT)
            .exited(0)
            .saying("without the tool mcp_books_remote: its schema refers to");
        let mut offered = model.wire.tools(&model.last());
        offered.retain(|(name, _)| name.starts_with("mcp_"));
        assert_eq!(offered.len(), 4, "{vendor:?}");
        let top = offered[3].1["required"][0].as_str().unwrap();
        let calls = [("mcp_books_odata", json!({top: "3"})), ("mcp_books_either", json!({}))];
        model.reason("", &calls).say("Done.");
        gateway.ok(CHAT);
        let results = model.results();
        assert!(results[0].starts_with(r#"odata {"$top": "3"}"#), "{results:?}");
        assert!(results[1].contains("arguments of mcp_books_either are wrong"), "{results:?}");
        assert_eq!(model.refusals(), [""; 0], "{vendor:?}");
    }
    assert!(gateway.run("doctor").text().contains("no model gets it"));

    for is_by_name in [true, false] {
        let model = with_vendor(&gateway, Vendor::Anthropic);
        model.say("Hello.");
        gateway.ok(CHAT);
        let place = offered(&model).iter().position(|name| name == "mcp_books_union").unwrap();
        let message = match is_by_name {
            true => "Invalid schema for function 'mcp_books_union': a new rule".to_owned(),
            false => format!("tools.{place}.custom.input_schema: a new rule"),
        };
        model.fail(400, &[], json!({"error": {"message": message}})).say("Hello.");
        gateway.run(CHAT).exited(0).saying("without the tool mcp_books_union").saying("a new rule");
        assert_eq!(offered(&model).iter().filter(|name| name.starts_with("mcp_")).count(), 3);
    }
}
