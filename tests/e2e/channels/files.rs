//! The files that tools show, and what other conversations may write into a chat.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::json;

use super::*;
use crate::accounts::{call, has, refusal};
use crate::agent::await_approval;

const PNG: &[u8] = b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\r\n--\xff";

#[test]
fn each_service_gets_a_file_whole_and_before_the_reply() {
    for (kind, shown) in [
        (Kind::Telegram, ["photo", "document"]),
        (Kind::Whatsapp, ["image", "document"]),
        (Kind::Slack, ["file"; 2]),
        (Kind::Discord, ["attachment"; 2]),
        (Kind::Signal, ["attachment"; 2]),
        (Kind::Imessage, ["attachment"; 2]),
    ] {
        let (gateway, model, service) = agent_on(kind);
        gateway.write("hexis-workspace/a/Grüße \"1\";x.png", PNG);
        model.call("show_file", json!({"path": "a/Grüße \"1\";x.png"}));
        model.call("create_docx", json!({"title": "Plan", "content": "Go."})).say("Both.");
        service.write(Written::from(OWNER, "Send them"));
        let [image, document, reply] = &service.await_sent(3)[..] else { panic!() };
        let (file, chat) = (&image.body, service.chat(&Written::from(OWNER, "")));
        assert_eq!(
            json!([file["filename"], file["base64"]]),
            json!(["Grüße__1__x.png", BASE64_STANDARD.encode(PNG)])
        );
        assert_eq!(json!([file["shown"], document.body["shown"]]), json!(shown), "{kind:?}");
        assert_eq!(
            (&document.body["filename"], &image.chat, &*reply.text),
            (&json!("plan.docx"), &chat, "Both.")
        );
    }
}

#[test]
fn a_file_that_is_refused_is_named_and_a_guest_gets_none_unasked() {
    let (gateway, model, service) = agent_on(Kind::Discord);
    gateway.write("hexis-workspace/a.png", PNG);
    service.refuse_files();
    model.call("show_file", json!({"path": "a.png"})).say("There.");
    has(&reply_to(&service, "Send it"), &["a.png is in the workspace", "Missing Permissions"]);
    service.await_sent(2);

    let_in(&gateway, &service, GUEST, "");
    model
        .call("delegate_to_agent", json!({"task": "Send it"}))
        .call("show_file", json!({"path": "a.png"}));
    model.call("list_conversations", json!({})).say("Denied.").say("No.");
    has(&service.ask(Written::from(GUEST, "Send it")).text, &["operator's approval"]);
    gateway.ok(&format!("approvals approve {}", await_approval(&gateway)));
    has(&service.await_sent(4)[3].text, &["operator's approval"]);
    gateway.ok(&format!("approvals deny {}", await_approval(&gateway)));
    model.await_requests(7);
    has(&model.requests()[5].raw, &["it was denied", "only for an operator"]);
}

#[test]
fn a_note_reaches_an_approvers_chat_and_no_guests() {
    let (gateway, _model, service) = agent_on(Kind::Telegram);
    let_in(&gateway, &service, GUEST, "");
    let note_to = |person| {
        service.ask(Written::from(person, "Hello"));
        json!({"id": gateway.json("conversations list")[0]["id"], "message": "The flight is booked."})
    };
    has(&refusal(&gateway, "write_to_conversation", note_to(GUEST)), &["the user alone reads"]);
    call(&gateway, "write_to_conversation", note_to(OWNER));
    let note = service.await_sent(3).remove(2);
    has(&note.text, &["The flight is booked."]);
    assert_eq!(note.chat, service.person(OWNER));
}
