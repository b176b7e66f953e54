//! A provider fails: a clear message, the conversation kept, and nothing run twice or by halves.

use hexis_testkit::provider::{Answer, Vendor, Wire};
use hexis_testkit::world::{Gateway, own_address};
use serde_json::json;

use super::{CHAT, PROVIDERS, agent, agent_with_node, decisions, run, with_model, with_vendor};

const AT_ONCE: &[(&str, &str)] = &[("retry-after", "0")];

#[test]
fn what_a_retry_cannot_mend_is_named_at_once_and_the_conversation_is_kept() {
    let gateway = Gateway::start();
    let error = |kind: &str, message: &str| json!({"error": {"type": kind, "code": kind, "message": message}});
    let bad_gemini_key = json!({"error": {"code": 400, "message": "No.", "details": [{"reason": "API_KEY_INVALID"}]}});
    let cases = [
        (0, 401, error("authentication_error", "invalid x-api-key"), "set-api-key anthropic"),
        (2, 400, bad_gemini_key, "set-api-key gemini"),
        (
            0,
            403,
            error("permission_error", "Not for this model"),
            "is forbidden (HTTP 403: Not for",
        ),
        (1, 403, error("unsupported_country_region_territory", "No"), "region"),
        (4, 403, json!({"error": "Your team has no credits."}), "no credit"),
        (2, 403, json!([error("403", "Your API key was reported as leaked.")]), "set-api-key"),
        (1, 404, error("model_not_found", "It does not exist"), "config set llm.model"),
        (5, 404, json!({"error": "model 'scripted' not found"}), "config set llm.model"),
        (1, 429, error("insufficient_quota", "You exceeded your quota"), "no credit"),
        (1, 400, error("context_length_exceeded", "Too long"), "llm.context_tokens"),
        (1, 400, error("odd", "\x1b[2JOdd"), r"\u{1b}[2JOdd"),
    ];
    for (turn, (provider, status, body, advice)) in cases.iter().cloned().enumerate() {
        let model = with_model(&gateway, PROVIDERS[provider]);
        model.fail(status, AT_ONCE, body);
        let resume = if turn == 0 { "" } else { "--resume" };
        let failed = gateway.run(&format!("chat -m Try{turn} {resume}")).exited(1).saying(advice);
        assert_eq!(failed.stderr.contains("set-api-key"), advice.contains("set-api-key"));
        assert_eq!((failed.stdout.len(), model.requests().len()), (0, 1));
    }
    let model = with_model(&gateway, PROVIDERS[1]);
    model.say("At last.");
    gateway.ok(&format!("{CHAT} --resume"));
    assert_eq!(
        model.last()["messages"][1]["content"].to_string().matches("Try").count(),
        cases.len()
    );
}

#[test]
fn an_unreachable_provider_is_named() {
    let (gateway, _model) = agent();
    let url = format!("http://{}:9/v1/", own_address());
    gateway.ok(&format!("init --provider openai --base-url {url} --api-key any --no-pull"));
    gateway.run(CHAT).exited(1).saying(&format!("cannot reach openai at {url}"));
}

#[test]
fn rate_limits_and_server_errors_are_retried_and_no_tool_runs_twice() {
    let (gateway, model, node) = agent_with_node();
    gateway.ok("approvals grant --node desk --alias note");
    let busy = json!({"error": {"message": "Busy"}});
    model.fail(429, AT_ONCE, busy.clone()).call("node_invoke", run("note", &["once"]));
    model
        .fail(500, &[], busy.clone())
        .fail(503, &[("retry-after-ms", "1")], busy.clone())
        .say("Noted.");
    assert_eq!(gateway.run(CHAT).exited(0).saying("Retry 2 of 4").text(), "Noted.\n");
    assert_eq!((node.read("notes").as_str(), model.requests().len()), ("once\n", 5));

    for _ in 0..5 {
        model.fail(529, AT_ONCE, busy.clone());
    }
    gateway.run(CHAT).exited(1).saying("HTTP 529: Busy");
    model.fail(429, &[("retry-after", "3600")], busy.clone()).fail(
        500,
        &[("x-should-retry", "false")],
        busy,
    );
    gateway.run(CHAT).exited(1).saying("in 3600 s");
    gateway.run(CHAT).exited(1).saying("HTTP 500");
    assert_eq!(model.requests().len(), 12);
}

#[test]
fn an_error_inside_a_stream_is_an_error() {
    let gateway = Gateway::start();
    let overloaded =
        json!({"type": "error", "error": {"type": "overloaded_error", "message": "Overloaded"}});
    for (provider, frame) in [
        (0, format!("event: error\ndata: {overloaded}\n\n")),
        (1, format!("data: {overloaded}\n\n")),
        (5, format!("{}\n", json!({"error": "Overloaded"}))),
    ] {
        let model = with_model(&gateway, PROVIDERS[provider]);
        gateway.ok("config set llm.max_retries 1");
        model
            .stream(vec![frame.clone()])
            .say("Now.")
            .stream(vec![frame.clone()])
            .stream(vec![frame]);
        assert_eq!(gateway.ok(CHAT), "Now.");
        gateway.run(CHAT).exited(1).saying("Overloaded");
    }
}

#[test]
fn a_stream_that_stops_halfway_runs_nothing_and_keeps_what_was_shown() {
    let gateway = Gateway::start();
    let call = [("write_file", json!({"path": "a", "content": ""}))];
    for (provider, ending) in [(0, 2), (1, 2), (2, 1), (5, 1)] {
        let model = with_model(&gateway, PROVIDERS[provider]);
        let mut stream = model.wire.reply("I will write.", &call);
        stream.truncate(stream.len() - ending);
        model.stream(stream).say("Again.");
        assert_eq!(
            gateway.run(CHAT).exited(1).saying("stopped before its end").text(),
            "I will write.\n"
        );
        assert_eq!(gateway.ok(&format!("{CHAT} --resume")), "Again.");
        assert!(model.last().to_string().contains("I will write."));
    }
    assert!(decisions(&gateway).is_empty());
}

#[test]
fn a_provider_that_falls_silent_is_given_up() {
    let (gateway, model) = agent();
    gateway.ok("config set llm.timeout_s 3");
    let pieces = Wire::OpenAi.reply("Well", &[])[..2].to_vec();
    model.answer(Answer { pieces, stalls: true, ..Answer::default() });
    gateway.run(CHAT).exited(1).saying("stopped before its end");
}

#[test]
fn a_redirect_does_not_take_the_key_elsewhere() {
    let gateway = Gateway::start();
    let model = with_model(&gateway, PROVIDERS[0]);
    model.fail(307, &[("location", "/elsewhere")], json!("Moved"));
    gateway.run(CHAT).exited(1).saying("HTTP 307");
    assert_eq!(model.requests().len(), 1);
}

#[test]
fn a_reply_that_the_model_garbled_is_asked_for_again() {
    let gateway = Gateway::start();
    let call = [("write_file", json!({"path": "a", "content": ""}))];
    for (vendor, usual, reason) in [
        (Vendor::Gemini, "STOP", "MALFORMED_FUNCTION_CALL"),
        (
            Vendor::GeminiCompatible,
            r#""tool_calls"}"#,
            r#""function_call_filter: MALFORMED_FUNCTION_CALL"}"#,
        ),
        (Vendor::DeepSeek, r#""tool_calls"}"#, r#""insufficient_system_resource"}"#),
    ] {
        let model = with_vendor(&gateway, vendor);
        gateway.ok("config set llm.max_retries 1");
        let garbled = vendor.reasoned_reply("I will.", &call);
        let garbled: Vec<_> = garbled.iter().map(|piece| piece.replace(usual, reason)).collect();
        model.stream(garbled.clone()).say("Better.").stream(garbled.clone()).stream(garbled);
        let retried = gateway.run(CHAT).exited(0).saying("A garbled reply");
        assert_eq!(retried.text(), "I will.\nBetter.\n");
        gateway.run(CHAT).exited(1).saying(reason.trim_matches(['"', '}']));
    }
    assert!(decisions(&gateway).is_empty());
}

#[test]
fn a_reply_that_a_filter_or_a_limit_stopped_says_which() {
    let gateway = Gateway::start();
    let incomplete = |reason| {
        format!(
            r#"response.incomplete","response":{{"incomplete_details":{{"reason":"{reason}"}},"#
        )
    };
    let completed = r#"response.completed","response":{"#;
    for (vendor, usual, instead, why) in [
        (Vendor::Gemini, "STOP", "PROHIBITED_CONTENT".to_owned(), "filter"),
        (Vendor::Gemini, "STOP", "MAX_TOKENS".to_owned(), "limit on length"),
        (Vendor::Anthropic, "end_turn", "refusal".to_owned(), "filter"),
        (Vendor::Anthropic, "end_turn", "max_tokens".to_owned(), "limit on length"),
        (Vendor::OpenAi, completed, incomplete("content_filter"), "filter"),
        (Vendor::OpenAi, completed, incomplete("max_output_tokens"), "limit on length"),
        (Vendor::Ollama, "stop", "length".to_owned(), "limit on length"),
    ] {
        let (model, pieces) = (with_vendor(&gateway, vendor), vendor.reasoned_reply("So", &[]));
        model.stream(pieces.iter().map(|piece| piece.replace(usual, &instead)).collect());
        gateway.run(CHAT).exited(1).saying(why);
    }
}
