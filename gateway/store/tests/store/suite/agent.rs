//! Conversations, the record of calls, approvals and grants.

use hexis_contract::{Binding, Decision, Skipped, ToolCall};
use hexis_policy::flow::{Destination, Marks};
use hexis_policy::gate::{Context, Grant, Target};
use hexis_policy::links;
use hexis_protocol::{Capability, JobId, Keypair};
use hexis_store::{Intake, Message, StoreError, StoredGrant};
use serde_json::json;
use uuid::Uuid;

use super::ENGINE;
use crate::samples::*;

fn target() -> Target {
    Target {
        node_id: Keypair::generate().public().fingerprint(),
        capability: Capability::system_run(),
        command: "logs".into(),
        rule_hash: "abc".into(),
    }
}

/// A call that can be decided until second 100.
fn waiting() -> ToolCall {
    let (node, argv) = ("desk".parse().unwrap(), vec!["a b".into(), "c".into()]);
    let job = JobId::random();
    ToolCall {
        definition: Some("d".into()),
        id: Uuid::new_v4(),
        tool: "node_invoke".into(),
        arguments: json!({"args": ["a\0b"]}),
        bindings: vec![Binding {
            target: target(),
            node,
            argv,
            job,
            background: false,
            stdin: None,
        }]
        .into(),
        skipped: vec![Skipped { node: "nas".parse().unwrap(), reason: "offline".into() }],
        destination: Some(Destination::Anywhere),
        marks: Marks::FOREIGN,
        context: Context::Voice,
        asked_by: "the model".into(),
        conversation: Some(Uuid::new_v4()),
        cost: 3,
        decision: Decision::Waiting,
        reason: None,
        succeeded: None,
        created_at: at(0),
        expires_at: Some(at(100)),
    }
}

fn said(text: &str) -> Message {
    Message::user(text)
}

#[tokio::test]
async fn a_conversation_keeps_its_messages_whole_and_in_order() {
    let store = ENGINE.store().await;
    let (first, second) = (Uuid::new_v4(), Uuid::new_v4());
    store.add_message(first, Some("first"), &said("a\0b"), at(0)).await.unwrap();
    store.add_message(second, Some("second"), &said("other"), at(1)).await.unwrap();
    store.add_message(first, None, &said("c"), at(2)).await.unwrap();

    assert_eq!(store.messages(first, 9).await.unwrap(), [said("a\0b"), said("c")]);
    assert_eq!(store.messages(first, 1).await.unwrap(), [said("c")]);
    let listed = store.conversations(0, 9).await.unwrap();
    assert_eq!(listed.iter().map(|listed| listed.id).collect::<Vec<_>>(), [first, second]);
    assert_eq!(store.find_conversation(&second.to_string()[..8]).await.unwrap(), listed[1]);
}

#[tokio::test]
async fn a_deleted_conversation_leaves_no_message_and_takes_none() {
    let store = ENGINE.store().await;
    let id = Uuid::new_v4();
    store.add_message(id, Some("title"), &said("private"), at(0)).await.unwrap();
    store.delete_conversation(id, at(0)).await.unwrap();
    let late = store.add_message(id, None, &said("late"), at(1)).await;
    assert_fails!(late, StoreError::NoConversation(_));
    assert!(store.site.column("SELECT body FROM messages").await.is_empty());
}

#[tokio::test]
async fn calls_come_back_as_recorded_a_page_at_a_time() {
    let store = ENGINE.store().await;
    let (older, newer) = (waiting(), ToolCall { bindings: Vec::new().into(), ..waiting() });
    store.record_call(&older).await.unwrap();
    store.record_call(&newer).await.unwrap();
    store.finish_call(older.id, false).await.unwrap();
    let rest = store.calls(Some(newer.id), 9).await.unwrap();
    assert_eq!(rest, [ToolCall { succeeded: Some(false), ..older }]);
    assert_eq!(store.calls(None, 1).await.unwrap(), [newer]);
}

#[tokio::test]
async fn of_racing_decisions_one_wins_and_the_other_learns_which() {
    let store = ENGINE.store().await;
    for _ in 0..20 {
        let call = waiting();
        store.record_call(&call).await.unwrap();
        let id = call.id.to_string();
        let decide = |decision| store.decide_call(&id, decision, None, at(99));
        match tokio::join!(decide(Decision::Approved), decide(Decision::Denied)) {
            (Ok(won), Err(StoreError::CallDecided { decision, .. }))
            | (Err(StoreError::CallDecided { decision, .. }), Ok(won)) => {
                assert_eq!(won.decision, decision)
            }
            other => panic!("{other:?}"),
        }
    }
}

#[tokio::test]
async fn an_approval_that_comes_at_the_deadline_is_too_late() {
    let store = ENGINE.store().await;
    let call = waiting();
    store.record_call(&call).await.unwrap();
    assert_eq!(store.waiting_calls(at(99)).await.unwrap().len(), 1);
    assert_eq!(store.waiting_calls(at(100)).await.unwrap(), []);
    let late = store.decide_call(&call.id.to_string(), Decision::Approved, None, at(100)).await;
    assert_fails!(late, StoreError::CallDecided { decision: Decision::Expired, .. });
}

#[tokio::test]
async fn a_grant_stands_until_it_expires_or_is_revoked() {
    let store = ENGINE.store().await;
    let (tool, contexts) = ("node_invoke".to_owned(), [Context::Chat, Context::Voice].into());
    let grant = Grant {
        destination: Some(Destination::Host("a.example".into())),
        tool,
        targets: vec![target(), target()],
        definition: Some("d".into()),
        contexts,
        expires_at: at(100),
    };
    let (id, created_by) = (Uuid::new_v4(), "cli".to_owned());
    let stored = StoredGrant { id, grant, tag: "lab".parse().ok(), created_by, created_at: at(0) };
    store.add_grant(&stored).await.unwrap();
    assert_eq!(store.grants(at(99)).await.unwrap(), [stored]);
    assert_eq!(store.grants(at(100)).await.unwrap(), []);

    assert_fails!(store.revoke_grant("", at(1)).await, StoreError::NoGrant(_));
    store.revoke_grant(&id.to_string()[..8], at(1)).await.unwrap();
    assert_eq!(store.grants(at(0)).await.unwrap(), []);
}

#[tokio::test]
async fn what_a_conversation_has_taken_in_only_grows() {
    let (store, id) = (ENGINE.store().await, Uuid::new_v4());
    store.add_message(id, Some("first"), &said("a"), at(0)).await.unwrap();
    let private = Marks { foreign: false, private: true };
    for (marks, text) in [(Marks::FOREIGN, "http://a/"), (private, ""), (Marks::NONE, "http://b/")]
    {
        store.take_in(id, &Intake { marks, links: links::written_in(text) }).await.unwrap();
    }
    let links = links::written_in("http://a/ http://b/");
    assert_eq!(store.intake(id).await.unwrap(), Intake { marks: Marks::FOREIGN | private, links });
    assert_eq!(store.intake(Uuid::new_v4()).await.unwrap(), Intake::default());
}

/// Overwriting a deleted row is not enough: about one deletion in twenty leaves a copy in a page that
/// the row was moved out of.
#[tokio::test]
async fn no_copy_of_a_deleted_message_stays_in_a_page_that_it_has_left() {
    let store = ENGINE.store().await;
    let ids: Vec<_> = (0..60).map(|_| Uuid::new_v4()).collect();
    for number in 0..600 {
        let (which, is_first) = (number * 7 % ids.len(), number < ids.len());
        let text = format!("<{which}> and so on. ").repeat(1 + number * 13 % 40);
        store.add_message(ids[which], is_first.then_some("A"), &said(&text), at(0)).await.unwrap();
    }
    for (which, id) in ids.iter().enumerate() {
        store.delete_conversation(*id, at(1)).await.unwrap();
        store.compact().await.unwrap();
        assert_eq!(store.messages(*id, 1).await.unwrap(), []);
        if let hexis_instance::Database::Sqlite(path) = &store.site.database {
            let grep = std::process::Command::new("grep")
                .args(["-rqa", &format!("<{which}> and")])
                .arg(path.parent().unwrap())
                .status();
            assert_eq!(grep.unwrap().code(), Some(1), "{which}");
        }
    }
}
