//! The interactive chat and the wizard, on a real terminal.

use hexis_testkit::provider::{Provider, Wire};
use hexis_testkit::world::{Gateway, Machine, Process};
use serde_json::json;

use super::{agent, agent_with_node, await_approval, decisions, run};

/// The line editor switches bracketed paste on when it is ready for keys.
const READY: &str = "\x1b[?2004h";
const UP: &str = "\x1b[A";
const DOWN: &str = "\x1b[B";

/// An interactive chat, and how many lines were entered in it.
struct Chat(Process, usize);

impl Chat {
    fn open(gateway: &Gateway, flags: &str) -> Self {
        Self(gateway.spawn_on_terminal(&format!("chat {flags}")), 0)
    }

    fn enter(&mut self, keys: &str) {
        self.1 += 1;
        self.0.await_times(READY, self.1);
        self.0.type_keys(&format!("{keys}\r"));
    }

    /// Types once `text` has been shown for the `nth` time.
    fn reply(&self, text: &str, nth: usize, keys: &str) {
        self.0.await_times(text, nth);
        self.0.type_keys(keys);
    }

    fn leave(mut self) -> String {
        self.enter("/exit");
        self.0.wait().exited(0).text()
    }
}

#[test]
fn lines_can_be_edited_and_recalled_also_in_a_later_chat() {
    let (gateway, model) = agent();
    model.say("One.").say("Two.").say("Three.");
    let mut chat = Chat::open(&gateway, "");
    chat.enter("worlx\x7fd\x01hello ");
    chat.enter("/new");
    chat.enter(&format!("{UP}{UP}!"));
    assert!(chat.leave().contains("hexis chat --resume"));
    assert_eq!(model.typed(1), "hello world!");

    let mut chat = Chat::open(&gateway, "--resume");
    chat.0.await_text("Two.");
    chat.enter(UP);
    chat.leave();
    assert_eq!(model.typed(3), "hello world!");
    assert_eq!(gateway.shell("find .hexis -perm /077"), "");
}

#[test]
fn lines_that_are_typed_ahead_are_all_taken_and_a_misspelt_command_is_no_message() {
    let (gateway, model) = agent();
    model.say("One.").say("Two.");
    let mut chat = Chat::open(&gateway, "");
    chat.enter("first\r/nwe\rsecond\r/exit");
    assert!(chat.0.wait().exited(0).text().contains("There is no command /nwe"));
    assert_eq!(model.typed(3), "second");
}

#[test]
fn an_approval_is_asked_in_place_once_or_for_good() {
    let (gateway, model, node) = agent_with_node();
    for word in ["no", "yes", "always", "unasked"] {
        model.call("node_invoke", run("note", &[word]));
    }
    model.say("Noted.");
    let mut chat = Chat::open(&gateway, "");
    chat.enter("Take notes");
    for (nth, keys) in [(1, "\r"), (2, "y\r"), (3, "a\r")] {
        chat.reply("[y/N]", nth, keys);
    }
    let shown = chat.leave();
    assert!(shown.contains("→ node_invoke") && shown.contains(r#""sh", "yes"]"#), "{shown}");
    assert_eq!(node.read("notes"), "yes\nalways\nunasked\n");
    assert_eq!(decisions(&gateway), ["denied", "approved", "approved", "granted"]);
}

#[test]
fn keys_typed_ahead_approve_nothing_and_another_operator_may_be_quicker() {
    let (gateway, model, node) = agent_with_node();
    gateway.ok("approvals grant --node desk --alias work");
    model
        .call("node_invoke", run("work", &[]))
        .call("node_invoke", run("note", &["x"]))
        .say("Denied.");
    let mut chat = Chat::open(&gateway, "");
    chat.enter("Work");
    node.await_work();
    chat.0.type_keys("y\r");
    chat.0.await_text("\ny\r\n");
    node.release();
    chat.0.await_text("[y/N]");
    gateway.ok(&format!("approvals deny {}", await_approval(&gateway)));
    assert!(chat.leave().contains("Denied."));
    assert_eq!(node.read("notes"), "");
}

#[test]
fn ctrl_c_ends_the_turn_and_its_jobs_and_not_the_program() {
    let (gateway, model, node) = agent_with_node();
    let calls = [("node_invoke", run("work", &[])), ("node_invoke", run("note", &["x"]))];
    model
        .stream(model.wire.reply("", &calls))
        .stream(model.wire.reply("", &calls))
        .say("Still here.");
    let mut chat = Chat::open(&gateway, "");
    chat.enter("Work");
    chat.reply("[y/N]", 1, "\x03");
    chat.enter("Work after all");
    chat.reply("[y/N]", 2, "y\r");
    let pid = node.await_work();
    chat.0.type_keys("\x03");
    chat.enter("Are you there?");
    assert!(chat.leave().contains("Still here."));

    assert!(!crate::processes::is_alive(&pid));
    assert_eq!(gateway.jobs()[0]["state"], "cancelled");
    assert_eq!(
        (decisions(&gateway), node.read("notes")),
        (vec!["withdrawn".into(), "approved".into()], String::new())
    );
}

#[test]
fn a_question_is_answered_by_arrow_keys_by_writing_or_not_in_time() {
    let (gateway, model) = agent();
    let asked = json!({"question": "Which disk?", "choices": ["root", "home ", "\x1b[2J"]});
    model.call("ask_user", asked.clone()).call("ask_user", asked.clone()).say("Thanks.");
    let mut chat = Chat::open(&gateway, "");
    chat.enter("Check a disk");
    chat.reply("? Which disk?", 1, &format!("{DOWN}{DOWN}{UP}\r"));
    chat.reply("? Which disk?", 2, &format!("{UP}\r"));
    chat.reply("Your answer:", 1, "the Büro one\r");
    chat.0.await_text("Thanks.");

    gateway.ok("config set chat.question_timeout_s 1");
    model.call("ask_user", asked).say("Never mind.");
    chat.enter("Again");
    assert!(!chat.leave().contains("\x1b[2J"));
    let results = model.results();
    assert_eq!(results[..2], ["home ", "the Büro one"]);
    assert!(results[2].contains("timed out"), "{results:?}");
}

#[test]
fn the_wizard_sets_the_agent_up_and_tries_the_model() {
    let (machine, model) = (Machine::fresh(), Provider::start(Wire::OpenAi));
    let left = machine.spawn_on_terminal("init --no-pull");
    left.await_text("Which provider");
    left.type_keys("\x03");
    assert!(left.wait().exited(130).text().contains("nothing was changed"));

    model.pass_probe().say(r#"{"decision": "consent"}"#);
    let wizard = machine.spawn_on_terminal("init --no-pull");
    let url = model.url();
    for (question, keys) in [
        ("Which provider", UP.repeat(5).as_str()),
        ("Its address", "localhost"),
        ("Not that", &url),
        ("The model", "wröng\x15scripted"),
        ("The API key", Provider::KEY),
        ("call you", ""),
        ("time zone", "Auckland"),
        ("no time zone", "Pacific/Auckland"),
        ("Which character", "2"),
        ("while you are away", "2"),
        ("whether it consents", "y"),
    ] {
        wizard.await_text(question);
        wizard.type_keys(&format!("{keys}\r"));
    }
    let shown = wizard.wait().exited(0).text();
    assert!(shown.contains("Jarvis is set up") && shown.contains("It answers."), "{shown}");
    assert!(!shown.contains(Provider::KEY) && shown.contains("scripted: consent"), "{shown}");
    assert!(shown.contains("> 1. No. I can run"), "the heartbeat is off unless it is chosen");
    assert_eq!(machine.ok("config get heartbeat.enabled"), "true");
    assert_eq!(machine.ok("config get llm.model"), "scripted");
    assert_eq!(machine.ok("config get agent.timezone"), "Pacific/Auckland");
    assert!(model.requests()[0].headers["authorization"].ends_with(Provider::KEY));

    let before = machine.ok("config show --no-redact");
    model.pass_probe();
    let again = machine.spawn_on_terminal("init --no-pull");
    again.await_text("Which provider");
    again.type_keys(&"\r".repeat(8));
    again.await_text("whether it consents");
    again.type_keys("\r");
    again.wait().exited(0);
    assert_eq!(machine.ok("config show --no-redact"), before);
}
