//! Jobs that go on after their call, and the way back of their results.

use hexis_testkit::mcp::Client;
use hexis_testkit::postgres::Postgres;
use hexis_testkit::provider::{Provider, Wire};
use hexis_testkit::wait_until;
use hexis_testkit::world::{Api, Gateway, Node};
use serde_json::{Value, json};

use super::tags::{lab, lab_node, on_lab};
use super::{CHAT, agent, agent_with_node, await_approval, by_hand, run};
use crate::deletion::holders;

pub fn in_background(mut call: Value) -> Value {
    call["background"] = json!(true);
    call
}

/// Has a chat start `work`, and returns the conversation.
fn start(gateway: &Gateway, model: &Provider, node: &Node) -> String {
    gateway.ok("approvals grant --node desk --alias work");
    model.call("node_invoke", in_background(run("work", &[]))).say("It has begun.");
    gateway.ok(CHAT);
    node.await_work();
    gateway.json("conversations list")[0]["id"].as_str().unwrap().to_owned()
}

fn results_in(gateway: &Gateway, conversation: &str) -> Vec<Value> {
    let shown = gateway.json(&format!("conversations show {conversation}"));
    shown["messages"]
        .as_array()
        .unwrap()
        .iter()
        .filter(|it| it["background"] == true)
        .cloned()
        .collect()
}

fn await_item(gateway: &Gateway) -> Value {
    wait_until("the inbox", || gateway.json("inbox").get(0).cloned())
}

/// Sends a later result the longest way to the inbox, and returns the texts that got there before it.
fn inbox_by_now(gateway: &Gateway, model: &Provider, node: &Node) -> Vec<String> {
    node.allow_script("last", "true");
    gateway.ok("approvals grant --node desk --alias last");
    model.call("node_invoke", in_background(run("last", &[]))).say("Begun.");
    gateway.ok(CHAT);
    wait_until("the last result", || {
        let items = gateway.json("inbox --all");
        let texts = items.as_array()?.iter().map(|it| it["text"].as_str().unwrap().to_owned());
        let mut texts: Vec<_> = texts.collect();
        texts.pop_if(|last| last.starts_with("last on")).map(|_| texts)
    })
}

#[test]
fn with_nobody_there_the_result_reaches_the_inbox_and_the_next_turn_once_across_a_crash() {
    let (mut gateway, model, node) = agent_with_node();
    gateway.ok("config set tools.timeout_s 1");
    let conversation = start(&gateway, &model, &node);
    let job = gateway.job(&gateway.latest_job());
    assert!(model.results()[0].contains(job["id"].as_str().unwrap()));
    assert!(model.last()["tools"].to_string().contains(r#""name":"node_job""#));
    assert_eq!((&job["state"], &job["timeout_seconds"]), (&json!("running"), &json!(43_200.0)));

    gateway.kill();
    node.release();
    gateway.restart();
    wait_until("the conversation to have it", || results_in(&gateway, &conversation).pop());
    gateway.kill();
    gateway.restart();
    let item = await_item(&gateway);
    let text = item["text"].as_str().unwrap();
    assert!(
        text.starts_with("work on desk has ended.\ndesk: succeeded") && text.ends_with("| done"),
        "{text}"
    );
    assert_eq!(item["foreign"], true);

    for _ in 0..2 {
        model.say("It went well.");
        gateway.ok(&format!("{CHAT} --resume {conversation}"));
        assert_eq!(model.last().to_string().matches("work on desk has ended").count(), 1);
    }
    assert_eq!(results_in(&gateway, &conversation).len(), 1);
    assert!(gateway.ok(&format!("conversations show {conversation}")).contains("← work on desk"));
    assert_eq!((inbox_by_now(&gateway, &model, &node), node.runs()), (vec![text.to_owned()], 1));
}

#[test]
fn an_open_chat_shows_the_result_at_its_prompt_and_the_inbox_gets_none() {
    let (gateway, model, node) = agent_with_node();
    model.call("node_invoke", in_background(run("work", &[]))).say("It has begun.");
    let chat = gateway.spawn_on_terminal("chat");
    chat.await_text("\x1b[?2004h");
    chat.type_keys("Work\r");
    assert!(chat.await_text("[y/N]").contains("), in the background:"));
    chat.type_keys("y\r");
    chat.await_times("\x1b[?2004h", 2);
    chat.type_keys("How did");
    node.await_work();
    node.release();
    chat.await_text("| done");

    model.say("It went well.");
    chat.type_keys(" it go?\r");
    chat.await_text("It went well.");
    let asked = model.last().to_string();
    assert!(
        asked.contains("work on desk has ended") && asked.contains("How did it go?"),
        "{asked}"
    );
    assert_eq!(inbox_by_now(&gateway, &model, &node), [""; 0]);
    assert_eq!(chat.said().matches("has ended").count(), 1);
}

#[test]
fn a_turn_under_way_takes_the_result_between_its_steps_with_each_kind_of_provider() {
    let (gateway, _model, node) = agent_with_node();
    gateway.ok("approvals grant --node desk --alias note");
    for provider in [0, 1, 2, 5] {
        let model = super::with_model(&gateway, super::PROVIDERS[provider]);
        model.call("node_invoke", in_background(run("note", &["quince"])));
        model.call("node_invoke", run("work", &[])).say("Both are done.");
        let chat = gateway.spawn(CHAT);
        let approval = wait_until("an approval", || gateway.json("approvals").get(0).cloned());
        let conversation = approval["conversation"].as_str().unwrap();
        wait_until("the result", || results_in(&gateway, conversation).pop());
        gateway.ok(&format!("approvals deny {}", approval["id"]));
        chat.wait().exited(0);
        assert_eq!(model.last().to_string().matches("note on desk has ended").count(), 1);
        assert_eq!(model.refusals(), [""; 0]);
    }
    assert_eq!(node.read("notes").lines().count(), 4);
}

#[test]
fn a_turn_that_nobody_watches_leaves_the_result_to_the_inbox() {
    let (gateway, model, node) = agent_with_node();
    gateway.ok("approvals grant --node desk --alias note,work");
    model.call("node_invoke", in_background(run("note", &["quince"])));
    model.call("node_invoke", run("work", &[])).say("Both are done.").say("Yes.");
    let api = Api::of(&gateway);
    let conversation = api.post("/turns", &json!({"message": "Work"}))["conversation"].take();
    api.post("/turns", &json!({"message": "Done?", "conversation": conversation}));
    wait_until("the result", || results_in(&gateway, conversation.as_str()?).pop());
    node.release();
    model.await_requests(4);
    assert!(await_item(&gateway)["text"].as_str().unwrap().ends_with("| quince"));
}

#[test]
fn among_two_gateways_the_result_comes_back_once_after_the_one_that_started_it_has_died() {
    let (postgres, model) = (Postgres::start(), Provider::start(Wire::OpenAi));
    let near = Gateway::on_database(&postgres.url());
    let (far, third) = (near.twin(&postgres.url()), near.twin(&postgres.url()));
    let node = lab_node(&near, "desk");
    far.ok(&model.init("openai"));
    far.await_online("desk", true);
    let conversation = start(&far, &model, &node);
    far.kill();
    node.release();
    await_item(&third);
    model.say("It went well.");
    near.ok(&format!("{CHAT} --resume {conversation}"));
    assert_eq!(model.last().to_string().matches("work on desk has ended").count(), 1);
    assert_eq!((inbox_by_now(&near, &model, &node).len(), node.runs()), (1, 1));
    assert_eq!(results_in(&third, &conversation).len(), 1);
}

#[test]
fn a_beats_jobs_on_a_tag_give_one_item_and_a_later_beat_hears_of_it() {
    let (gateway, model) = agent();
    let [attic, desk, nas] = lab(&gateway);
    nas.ok("node allow --replace work --timeout 600 -- sh -c 'echo broken; exit 4'");
    gateway.ok("approvals grant --tag lab --alias work --context heartbeat");
    model.call("node_invoke", in_background(on_lab("work"))).say("Begun.");
    assert_eq!(gateway.json("heartbeat now")["spent"], 3);
    let limit = |job: &Value| (job["node"] == "nas").then(|| job["timeout_seconds"].clone());
    assert_eq!(gateway.jobs().iter().find_map(limit), Some(json!(600.0)));
    for node in [attic, desk].iter().inspect(|node| drop(node.await_work())).collect::<Vec<_>>() {
        assert_eq!(gateway.json("inbox"), json!([]));
        node.release();
        node.await_empty_journal();
    }
    let item = await_item(&gateway);
    let text = item["text"].as_str().unwrap();
    assert!(
        text.contains("attic, desk: succeeded") && text.contains("nas: failed, exit code 4"),
        "{text}"
    );
    model.say("Noted.");
    gateway.ok("heartbeat now");
    assert!(model.last().to_string().contains("told by a background job"));
}

#[test]
fn the_model_looks_at_and_cancels_its_job_and_hears_of_it_no_second_time() {
    let (gateway, model, node) = agent_with_node();
    start(&gateway, &model, &node);
    let job = gateway.latest_job();
    model.call("node_job", json!({})).call("node_job", json!({"id": job}));
    model.call("node_job", json!({"id": &job[..8], "cancel": true})).say("Stopped.");
    gateway.ok(&format!("{CHAT} --resume"));
    let results = model.results();
    for (result, part) in
        results[1..].iter().zip(["work on desk", "state: running", "state: cancelled"])
    {
        assert!(result.contains(part), "{results:?}");
    }
    assert_eq!(gateway.job(&job)["state"], "cancelled");
    assert_eq!(inbox_by_now(&gateway, &model, &node), [""; 0]);
}

#[test]
fn an_mcp_client_has_its_own_background_jobs_and_nobody_elses() {
    let (gateway, _model, node) = agent_with_node();
    gateway.ok("mcp open-nodes");
    let [mut own, mut other] = ["own", "other"].map(|name| {
        Client::on_http(&gateway, "auto", &gateway.ok(&format!("tokens create {name} --scope mcp")))
    });
    let text = |result: Value| result["content"][0]["text"].as_str().unwrap().to_owned();
    let asked = own.begin("node_invoke", in_background(run("work", &[])));
    gateway.ok(&format!("approvals approve {}", await_approval(&gateway)));
    let (started, job) = (text(own.answer(asked)), gateway.latest_job());
    assert!(started.contains(&job), "{started}");
    node.await_work();

    let cancel = |id: &str| json!({"id": id, "cancel": true});
    assert!(text(other.call("node_job", cancel(&job))).contains("you have started no job"));
    gateway.run(&by_hand("node_job", cancel(&job))).exited(1).saying("you have started no job");
    gateway.ok("run --detach desk work");
    let operators = gateway.latest_job();
    assert!(text(own.call("node_job", cancel(&operators))).contains("you have started no job"));
    assert!(text(other.call("node_job", json!({}))).contains("nothing running"));
    assert!(text(own.call("node_job", json!({"id": job}))).contains("state: running"));

    node.release();
    assert_eq!(await_item(&gateway)["foreign"], true);
    assert!(text(own.call("node_job", json!({"id": job}))).contains("begun\ndone"));
}

#[test]
fn a_deleted_conversation_takes_its_results_along_and_a_late_one_has_no_output() {
    let (gateway, model, node) = agent_with_node();
    node.allow_script("work", "echo > runs; until [ -e go ]; do sleep 0.05; done; cat secret");
    node.write("secret", "quince");
    let conversation = start(&gateway, &model, &node);
    gateway.ok(&format!("conversations delete {conversation}"));
    node.release();
    let late = await_item(&gateway);
    assert!(late["text"].as_str().unwrap().ends_with(')'), "{late}");
    gateway.ok("inbox dismiss --all");

    let conversation = start(&gateway, &model, &node);
    assert!(await_item(&gateway)["text"].as_str().unwrap().ends_with("quince"));
    gateway.ok(&format!("conversations delete {conversation}"));
    assert_eq!(holders(&gateway, "quince"), "");
}

#[test]
fn a_result_that_a_backup_still_waited_for_comes_back_as_unknown() {
    let (mut gateway, model, node) = agent_with_node();
    start(&gateway, &model, &node);
    gateway.ok("backup copy");
    gateway.process.end(rustix::process::Signal::TERM);
    gateway.ok("restore copy --yes");
    gateway.restart();
    assert!(await_item(&gateway)["text"].as_str().unwrap().contains("desk: unknown"));
    assert_eq!(node.runs(), 1);
}
