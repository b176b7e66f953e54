//! Turns belong to the gateway, and messages carry attachments.

use base64::prelude::{BASE64_STANDARD, Engine};
use hexis_testkit::provider::Answer;
use hexis_testkit::wait_until;
use hexis_testkit::world::Api;
use serde_json::{Value, json};

use super::{agent, agent_with_node, run};

/// One red pixel.
const PNG: &str =
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAIAAACQd1PeAAAADElEQVR4nGP4z8AAAAMBAQDJ/pLvAAAAAElFTkSuQmCC";

/// Up to the turn's end.
fn events(api: &Api, turn: &Value, from: usize) -> Vec<Value> {
    let path = format!("/turns/{}/events?from={from}", turn["id"].as_str().unwrap());
    let lines = api.try_call(&path, None).unwrap();
    serde_json::Deserializer::from_slice(&lines).into_iter().map(Result::unwrap).collect()
}

fn states(api: &Api) -> Vec<Value> {
    api.get("/turns")["items"].as_array().unwrap().iter().map(|it| it["state"].clone()).collect()
}

fn cancel(api: &Api, turn: &Value) {
    api.post_for_text(&format!("/turns/{}/cancel", turn["id"].as_str().unwrap()), &json!({}));
}

#[test]
fn a_turn_runs_with_no_watcher_and_each_watcher_gets_it_from_its_offset() {
    let (gateway, model, node) = agent_with_node();
    gateway.ok("approvals grant --node desk --alias work");
    model.call("node_invoke", run("work", &[])).say("It is done.");
    let api = Api::of(&gateway);
    let turn = api.post("/turns", &json!({"message": "Work"}));
    node.await_work();
    let early = std::thread::scope(|scope| {
        let watcher = scope.spawn(|| events(&api, &turn, 0));
        node.release();
        watcher.join().unwrap()
    });
    assert_eq!((&early[0]["type"], &early[0]["turn"]), (&json!("started"), &turn["id"]));
    assert_eq!(early.last().unwrap()["ending"], "completed");
    assert_eq!(events(&api, &turn, 0), early);
    assert_eq!(events(&api, &turn, 2), early[2..]);
    assert!(events(&api, &turn, 1000).is_empty());
    assert_eq!((states(&api), node.runs()), (vec![json!("ended")], 1));
}

#[test]
fn a_message_that_arrives_meanwhile_waits_and_either_turn_can_be_stopped() {
    let (gateway, model) = agent();
    model.answer(Answer { stalls: true, ..Answer::default() }).say("The third.");
    let api = Api::of(&gateway);
    let first = api.post("/turns", &json!({"message": "One"}));
    let add =
        |text| api.post("/turns", &json!({"conversation": first["conversation"], "message": text}));
    let (second, third) = (add("Two"), add("Three"));
    model.await_requests(1);
    assert_eq!(states(&api), ["running", "waiting", "waiting"]);

    cancel(&api, &second);
    assert_eq!(events(&api, &second, 0).last().unwrap()["ending"], "cancelled");
    assert_eq!((model.count(), &states(&api)[2]), (1, &json!("waiting")));
    cancel(&api, &first);
    assert_eq!(events(&api, &third, 0).last().unwrap()["ending"], "completed");
    let sent = model.last().to_string();
    assert!(sent.contains("One") && sent.contains("Three") && !sent.contains("Two"), "{sent}");
}

#[test]
fn stopping_a_turn_ends_its_job() {
    let (gateway, model, node) = agent_with_node();
    gateway.ok("approvals grant --node desk --alias work");
    model.call("node_invoke", run("work", &[]));
    let api = Api::of(&gateway);
    let turn = api.post("/turns", &json!({"message": "Work"}));
    node.await_work();
    cancel(&api, &turn);
    gateway.await_state(&gateway.latest_job(), "cancelled");
    wait_until("the turn to end", || (states(&api) == ["ended"]).then_some(()));
}

#[test]
fn an_attached_image_and_text_reach_the_model_and_go_with_their_conversation() {
    let (gateway, model) = agent();
    gateway.write("dot.png", BASE64_STANDARD.decode(PNG).unwrap());
    gateway.write("list.txt", "\u{feff}milk\r\neggs\r\n");
    model.say("Red.").say("Still red.");
    gateway.ok("chat -m 'What is this?' --attach dot.png --attach list.txt");
    gateway.ok("chat --resume -m 'And now?'");
    for request in model.requests() {
        assert!(
            request.raw.contains("data:image/png;base64,") && request.raw.contains(r"milk\neggs")
        );
    }

    let (api, conversation) = (Api::of(&gateway), gateway.json("conversations list")[0].clone());
    assert_eq!(conversation["foreign"], true);
    let id = conversation["id"].as_str().unwrap();
    let attached =
        gateway.json(&format!("conversations show {id}"))["messages"][0]["attachments"][0].clone();
    assert_eq!(attached["name"], "dot.png");
    let fetch =
        || api.try_call(&format!("/attachments/{}", attached["id"].as_str().unwrap()), None);
    assert!(fetch().unwrap().starts_with(b"\x89PNG"));
    gateway.ok(&format!("conversations delete {id}"));
    assert!(matches!(fetch(), Err(ureq::Error::StatusCode(404))));
}

#[test]
fn a_file_that_cannot_be_attached_is_named_and_nothing_is_sent() {
    let (gateway, model) = agent();
    gateway.write("cut.png", &BASE64_STANDARD.decode(PNG).unwrap()[..40]);
    gateway.write("manual.pdf", "%PDF-1.7\n");
    gateway.write("huge.txt", "a".repeat(21 << 20));
    for (name, why) in [
        ("cut.png", "cannot attach"),
        ("manual.pdf", "it is damaged"),
        ("huge.txt", "20 MiB"),
        ("gone", "gone"),
    ] {
        gateway.run(&format!("chat -m Look --attach {name}")).exited(1).saying(why);
    }
    assert_eq!((model.count(), gateway.json("conversations list")), (0, json!([])));
}
