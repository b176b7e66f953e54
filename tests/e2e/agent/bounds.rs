//! A turn is bounded, and says so when it reaches a bound.

use hexis_testkit::provider::Wire;
use serde_json::json;

use super::{CHAT, agent, agent_with_node, decisions, run};

#[test]
fn steps_are_bounded_and_the_conversation_goes_on() {
    let (gateway, model) = agent();
    gateway.ok("config set chat.max_steps 2");
    model.call("node_list", json!({})).call("node_list", json!({})).say("Enough.");
    gateway.run(CHAT).exited(1).saying("limit of 2 steps");
    assert_eq!(gateway.ok("chat --resume -m 'go on'"), "Enough.");
}

#[test]
fn the_calls_of_one_step_are_bounded() {
    let (gateway, model) = agent();
    model.stream(model.wire.reply("", &vec![("node_list", json!({})); 20])).say("Enough.");
    gateway.run(CHAT).exited(0).saying("one step may make 16 calls");
    assert_eq!((decisions(&gateway).len(), model.results().len()), (16, 20));
}

#[test]
fn a_long_result_keeps_both_ends() {
    let (gateway, model, node) = agent_with_node();
    node.ok("node allow count -- seq 1000000");
    crate::jobs::await_alias(&gateway, "count");
    gateway.ok("approvals grant --node desk --alias count");
    model.call("node_invoke", run("count", &[])).say("Many.");
    gateway.run(CHAT).exited(0).saying("was cut to 16000");
    let result = &model.results()[0];
    assert!(result.len() < 16_100 && result.contains("\n1\n2\n") && result.ends_with("\n1000000"));
    assert!(result.contains("bytes left out"));
}

#[test]
fn old_turns_leave_the_context_and_stay_in_the_conversation() {
    let (gateway, model) = agent();
    gateway.ok("config set llm.context_tokens 8000");
    model.say("One.").say("Two.");
    gateway.ok(&format!("chat -m first{}", "x".repeat(7000)));
    let second = format!("chat --resume -m second{}", "x".repeat(7000));
    gateway.run(&second).exited(0).saying("no longer sees the oldest");
    assert!(!model.last().to_string().contains("firstx"));
    let id = gateway.json("conversations")[0]["id"].as_str().unwrap().to_owned();
    assert!(gateway.ok(&format!("conversations show {id}")).contains("firstx"));

    gateway.run(&format!("chat -m {}", "x".repeat(30_000))).exited(1).saying("llm.context_tokens");
    gateway.run("chat -m ' '").exited(1).saying("takes some text");
    assert_eq!(model.requests().len(), 2);
}

#[test]
fn a_reply_that_ran_out_of_tokens_runs_no_call() {
    let (gateway, model) = agent();
    let call = json!({"index": 0, "id": "a", "function": {"name": "node_list", "arguments": ""}});
    model.stream(Wire::completion(vec![json!({"content": "So", "tool_calls": [call]})], "length"));
    assert_eq!(gateway.run(CHAT).exited(1).saying("limit on length").text(), "So\n");
    assert!(decisions(&gateway).is_empty());
}
