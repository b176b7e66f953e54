//! Messages, questions and answers.

use hexis_testkit::provider::Answer;
use serde_json::json;

use super::{BEAT, agenda, await_inbox, id, list};
use crate::agent::{CHAT, agent};

#[test]
fn a_question_ends_its_beat_and_its_answer_reaches_the_one_beat_that_gets_a_reply() {
    let (mut gateway, model) = agent();
    model.call("ask_user", json!({"question": "Which disk?", "choices": ["Left", "Right"]}));
    assert_eq!(gateway.json(BEAT)["ending"], "waiting");
    assert!(gateway.ok("status").contains("questions: 1"));
    let answer = format!("inbox answer {:.8} 2", id(&list(&gateway, "inbox")[0]));
    gateway.ok(&answer);
    gateway.run(&answer).exited(1).saying("already answered");
    assert_eq!(model.requests().len(), 1);

    model.answer(Answer { stalls: true, ..Answer::default() });
    let _lost = gateway.spawn(BEAT);
    model.await_requests(2);
    gateway.kill();
    gateway.restart();
    assert_eq!(gateway.json("heartbeat")["last"]["ending"], "interrupted");
    assert!(agenda(&gateway, &model).contains(r#"the user answered: "Right""#));
    assert!(!agenda(&gateway, &model).contains("Right"));
}

#[test]
fn a_beat_leaves_few_messages_each_once_and_as_plain_text() {
    let (gateway, model) = agent();
    let texts = ["a\u{1b}[2J\0\nb", "same", "same", "c", "d", "too many"];
    model
        .stream(
            model.wire.reply("", &texts.map(|it| ("queue_user_message", json!({"message": it})))),
        )
        .say("Done.");
    gateway.ok(BEAT);
    let (items, shown) = (list(&gateway, "inbox"), gateway.ok("inbox"));
    assert_eq!((items.len(), &items[1]["times"]), (4, &json!(2)));
    assert!(
        shown.contains(r"│ a\u{1b}[2J") && shown.contains("│ b") && !shown.contains("too many"),
        "{shown}"
    );
    gateway.run(&format!("inbox answer {} ' '", id(&items[0]))).exited(1).saying("some text");
    gateway.ok("inbox dismiss --all");
    assert_eq!((list(&gateway, "inbox").len(), list(&gateway, "inbox --all").len()), (0, 4));
}

#[test]
fn a_question_that_a_chat_waits_on_can_be_answered_from_the_inbox() {
    let (gateway, model) = agent();
    model.call("ask_user", json!({"question": "How many?", "choices": ["2", "1"]})).say("Good.");
    let chat = gateway.spawn_on_terminal(CHAT);
    gateway.ok(&format!("inbox answer {} 1", id(&await_inbox(&gateway, 1)[0])));
    chat.wait().exited(0);
    assert_eq!(model.results(), ["1"]);
}
