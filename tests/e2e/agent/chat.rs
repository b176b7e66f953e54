//! Conversations, and what a turn remembers.

use hexis_testkit::postgres::Postgres;
use hexis_testkit::provider::Answer;
use hexis_testkit::world::{Api, Gateway, Machine};
use rustix::process::Signal;
use serde_json::json;

use super::{CHAT, PROVIDERS, agent, agent_with_node, run, with_model};

#[test]
fn a_conversation_outlasts_the_gateway_on_either_database() {
    let postgres = Postgres::start();
    for database in ["sqlite".to_owned(), postgres.url()] {
        let mut gateway = Gateway::start_on(Machine::fresh(), &format!("--database {database}"));
        let model = with_model(&gateway, PROVIDERS[1]);
        model.call("no\0tool", json!({"a": "\0"})).say("First \0.").say("Second.").say("Third.");
        gateway.ok("chat -m 'The older one'");
        gateway.ok("chat -m 'The newer one'");
        assert!(!model.last().to_string().contains("older one"));
        gateway.kill();
        gateway.restart();

        let older = gateway.json("conversations list")[1].clone();
        assert_eq!(older["title"], "The older one");
        let id = &older["id"].as_str().unwrap()[..8];
        gateway.ok(&format!("chat --resume {id} -m More"));
        assert_eq!(model.last()["messages"][4]["content"], "First \0.");
        assert_eq!(
            gateway.json(&format!("conversations show {id}"))["messages"][5]["text"],
            "Third."
        );

        gateway.ok(&format!("conversations delete {id}"));
        gateway.run(&format!("chat --resume {id} -m More")).exited(1).saying("no conversation");
        assert_eq!(gateway.json("conversations").as_array().unwrap().len(), 1);
    }
}

#[test]
fn a_reply_is_shown_as_it_is_written_and_one_conversation_takes_one_turn_at_a_time() {
    let (gateway, model) = agent();
    let pieces = model.wire.reply("Early \x1b[2J late", &[])[..3].to_vec();
    model.answer(Answer { pieces, stalls: true, ..Answer::default() }).say("Next.");
    let chat = gateway.spawn(CHAT);
    chat.await_text(r"Early \u{1b}[2J");
    let again = json!({"conversation": gateway.json("conversations")[0]["id"], "message": "Now"});
    assert!(matches!(
        Api::of(&gateway).try_call("/chat", Some(&again)),
        Err(ureq::Error::StatusCode(409))
    ));
    let next = gateway.spawn(&format!("{CHAT} --resume"));
    next.await_text("waits for the turn");
    chat.end(Signal::INT).exited(130);
    assert_eq!(next.wait().exited(0).text(), "Next.\n");
}

#[test]
fn piped_lines_are_the_turns_of_one_conversation() {
    let (gateway, model) = agent();
    model.say("One.").say("Two.");
    let said = gateway.shell(&format!("printf 'a\\r\\n\\nb' | '{}' chat", Machine::hexis()));
    assert_eq!((said.as_str(), model.typed(1).as_str()), ("One.\nTwo.\n", "a"));
}

#[test]
fn what_was_told_in_one_conversation_is_there_in_the_next() {
    let (gateway, model) = agent();
    model.call("remember", json!({"content": "My sister is called Ana.", "importance": 0.8}));
    model.call("remember", json!({"content": "The backup runs at night.", "type": "procedural"}));
    model.say("Noted.").say("No idea.");
    gateway.ok("chat -m 'my sister is called Ana'");
    let asked = "chat -m 'who is my sibling?'";
    gateway.run(asked).exited(0).saying("hexis memory pull");
    assert!(!model.last().to_string().contains("Ana."));

    gateway.give_model();
    model.call("sense_memory_availability", json!({"query": "family"}));
    model.call(
        "recall",
        json!({"query": "When are copies made of the backup?", "type": "procedural"}),
    );
    model.say("Ana.");
    gateway.ok(asked);
    let briefing = model.last()["messages"][1]["content"].to_string();
    assert!(briefing.contains("called Ana") && !briefing.contains("backup"), "{briefing}");
    let results = model.results();
    assert!(results[0].contains("of 2 memories") && results[1].contains("at night"), "{results:?}");
}

#[test]
fn a_call_that_a_crash_cut_off_is_not_run_again() {
    let (mut gateway, model, node) = agent_with_node();
    gateway.ok("approvals grant --node desk --alias work");
    model.call("node_invoke", run("work", &[])).say("I cannot tell.");
    let chat = gateway.spawn(CHAT);
    node.await_work();
    gateway.kill();
    chat.wait().exited(1).saying("the gateway went away");
    gateway.restart();
    gateway.ok(&format!("{CHAT} --resume"));
    assert!(model.results()[0].contains("may or may not have run"));
    assert_eq!(node.runs(), 1);
}

#[test]
fn a_chat_that_is_killed_takes_its_jobs_with_it() {
    let (gateway, model, node) = agent_with_node();
    gateway.ok("approvals grant --node desk --alias work");
    model.call("node_invoke", run("work", &[]));
    let chat = gateway.spawn(CHAT);
    node.await_work();
    chat.end(Signal::KILL);
    gateway.await_state(&gateway.latest_job(), "cancelled");
}

#[test]
fn a_question_with_no_terminal_gets_no_answer() {
    let (gateway, model) = agent();
    model.call("ask_user", json!({"question": "Which?"})).say("Never mind.");
    gateway.run(CHAT).exited(0).saying("Which?").saying("no terminal");
    assert!(model.results()[0].contains("no answer"));
}
