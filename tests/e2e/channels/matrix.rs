//! Matrix, against a real Synapse.

use hexis_testkit::synapse::{Synapse, User};
use serde_json::json;

use super::*;
use crate::agent::{agent_with_node, await_approval, run};

/// Returns the agent's account, and its owner's.
fn set_up(gateway: &Gateway, synapse: &Synapse) -> (User, User) {
    let (bot, owner) = (synapse.register("hexis"), synapse.register("owner"));
    let setup = format!("channels setup matrix --api-url {} --token", synapse.url);
    gateway.run(&format!("{setup} syt_wrong")).exited(1).saying("credentials were refused");
    assert!(gateway.ok(&format!("{setup} {}", bot.token)).contains(&bot.id));
    await_state(gateway, "matrix", "connected");
    (bot, owner)
}

fn body(content: &Value) -> &str {
    content["body"].as_str().unwrap()
}

#[test]
fn from_an_invitation_to_an_approved_call_a_file_a_long_break_and_a_logout() {
    let ((mut gateway, model, node), synapse) = (agent_with_node(), Synapse::start());
    let (bot, owner) = set_up(&gateway, &synapse);
    let room = owner.room_with(&[&bot]);
    let nth = |number: usize| owner.await_from(&bot, &room, number).swap_remove(number - 1);
    owner.write(&room, "Hello");
    let code = await_request(&gateway)["code"].as_str().unwrap().to_owned();
    assert!(body(&nth(1)).contains(&code) && model.count() == 0);
    gateway.ok(&format!("channels pairing approve {code} --approver"));

    model
        .call("node_invoke", run("note", &["<b>"]))
        .say("**Done**, @room: https://example.org <i>");
    owner.write(&room, "Note it");
    assert!(nth(2)["formatted_body"].as_str().unwrap().contains(r#""&lt;b&gt;"]</code></pre>"#));
    owner.write(&room, &format!("approve {:.8}", await_approval(&gateway)));
    let done = owner
        .await_from(&bot, &room, 4)
        .into_iter()
        .find(|it| body(it).starts_with("Done"))
        .unwrap();
    assert_eq!(
        done["formatted_body"],
        "<strong>Done</strong>, @room: <code>https://example.org</code> &lt;i&gt;"
    );
    assert_eq!((&done["m.mentions"], node.read("notes").trim()), (&json!({}), "<b>"));

    model.echo();
    let file = json!({"msgtype": "m.file", "body": "Read it", "filename": "list.txt", "url": owner.upload(b"eggs")});
    owner.send(&room, "m.room.message", &json!({"msgtype": "m.notice", "body": "From a bot"}));
    owner.send(&room, "m.room.message", &file);
    assert_eq!(body(&nth(5)), "re: Read it\n\nThe attached file \"list.txt\":\neggs");

    // More than one sync holds.
    gateway.kill();
    owner.write(&room, "First");
    (0..105).for_each(|_| {
        owner.send(&room, "m.room.message", &json!({"msgtype": "m.notice", "body": "Filler"}))
    });
    owner.write(&room, "Last");
    gateway.restart();
    assert_eq!([body(&nth(6)), body(&nth(7))], ["re: First", "re: Last"]);

    model.call("create_docx", json!({"title": "Plan", "content": "Go."})).say("There.");
    owner.write(&room, "Write it");
    let (sent, kept) = (nth(8), std::fs::read(gateway.path("hexis-workspace/documents/plan.docx")));
    assert_eq!(
        json!([sent["msgtype"], sent["body"], body(&nth(9))]),
        json!(["m.file", "plan.docx", "There."])
    );
    let media =
        sent["url"].as_str().unwrap().replace("mxc://", "_matrix/client/v1/media/download/");
    gateway.shell(&format!(
        "curl -fso got -H 'authorization: Bearer {}' {}/{media}",
        owner.token, synapse.url
    ));
    assert_eq!(std::fs::read(gateway.path("got")).unwrap(), kept.unwrap());

    bot.post("logout", &json!({}));
    owner.write(&room, "Anybody?");
    await_state(&gateway, "matrix", "broken");
    assert!(
        wait_until("the notice", || inbox_texts(&gateway).pop())
            .starts_with("Matrix is not working")
    );
}

#[test]
fn an_encrypted_room_is_told_so_and_a_room_with_a_third_member_is_a_group() {
    let ((gateway, model), synapse) = (agent(), Synapse::start());
    let ((bot, owner), third) = (set_up(&gateway, &synapse), synapse.register("third"));
    gateway.ok(&format!("channels senders add matrix {} --approver", owner.id));
    model.echo();
    let secret = owner.room_with(&[&bot]);
    owner.send(
        &secret,
        "m.room.encrypted",
        &json!({"algorithm": "m.megolm.v1.aes-sha2", "ciphertext": "AwgA", "session_id": "s"}),
    );
    assert!(
        body(&owner.await_from(&bot, &secret, 1)[0]).contains("encrypted, and I cannot read it")
    );

    let room = owner.room_with(&[&bot]);
    owner.write(&room, "Private");
    owner.await_from(&bot, &room, 1);
    owner.post(&format!("rooms/{room}/invite"), &json!({"user_id": third.id}));
    gateway.ok("config set notify.channels matrix");
    gateway.ok("schedule create 'For your eyes' --in 1s");
    let is_held_back = |it: &String| it.contains("no longer a private one");
    wait_until("the notice", || inbox_texts(&gateway).into_iter().find(is_held_back));

    gateway.ok(&format!("channels senders add matrix {} --group", quote(&room)));
    owner.write(&room, "Among ourselves");
    owner.write(&room, "hexis: Hello");
    let replies = owner.await_from(&bot, &room, 2);
    assert_eq!(replies.iter().map(body).collect::<Vec<_>>(), ["re: Private", "re: Hello"]);
    assert_eq!(
        (model.typed(1).as_str(), &gateway.json("conversations list")[0]["foreign"]),
        ("Hello", &json!(true))
    );
}
