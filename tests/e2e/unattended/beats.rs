//! Beats, and their bounds.

use hexis_testkit::provider::{Answer, Wire};
use hexis_testkit::wait_until;
use hexis_testkit::world::{Gateway, Machine};
use serde_json::json;

use super::{BEAT, agenda, id, list};
use crate::agent::agent;

fn await_ending(gateway: &Gateway, ending: &str) {
    wait_until(ending, || (gateway.json("heartbeat")["last"]["ending"] == ending).then_some(()));
}

#[test]
fn beats_are_off_until_started_and_a_stop_ends_the_one_under_way() {
    Machine::fresh().run("start").exited(1).saying("hexis init");
    let (gateway, model) = agent();
    assert!(gateway.ok("status").contains("off, energy 0 of 20"));
    model.answer(Answer { stalls: true, ..Answer::default() });
    gateway.ok("start");
    model.await_requests(1);
    gateway.run(BEAT).exited(1).saying("under way");
    assert!(gateway.json("status")["heartbeat"]["next_at"].is_string());
    gateway.ok("stop");
    await_ending(&gateway, "cancelled");
    assert_eq!((list(&gateway, "inbox").len(), list(&gateway, "conversations list").len()), (0, 0));
}

#[test]
fn no_beat_is_left_running_however_the_heartbeat_is_switched_off() {
    let last_ending = |gateway: &Gateway| gateway.json("heartbeat")["last"]["ending"].clone();
    let beating = || {
        let (gateway, model) = agent();
        model.answer(Answer { stalls: true, ..Answer::default() });
        gateway.ok("start");
        model.await_requests(1);
        (gateway, model)
    };
    let (gateway, _model) = beating();
    gateway.ok("stop");
    assert_eq!(last_ending(&gateway), "cancelled");

    let (gateway, _model) = beating();
    let switch = json!({"changes": {"heartbeat.enabled": "false"}});
    hexis_testkit::world::Api::of(&gateway).post("/config", &switch);
    assert_eq!(last_ending(&gateway), "cancelled");

    let (gateway, _model) = beating();
    gateway.ok("config unset heartbeat.enabled");
    await_ending(&gateway, "cancelled");
}

#[test]
fn a_beat_is_given_goals_and_memories_and_is_logged_with_what_it_spent() {
    let (gateway, model) = agent();
    gateway.ok("goals create 'Watch the backup'");
    gateway.ok("memory add 'The backup runs at night'");
    gateway.ok("tools set-cost recall 4");
    let calls = [0; 3].map(|_| ("recall", json!({"query": "x"})));
    model
        .stream(model.wire.reply("", &calls))
        .call("shell", json!({"command": "true"}))
        .say("All quiet.");
    let beat = gateway.json(BEAT);
    let (first, results) = (model.requests()[0].body.to_string(), model.results());
    assert!(
        first.contains("Watch the backup")
            && first.contains("runs at night")
            && !first.contains("\"write_file\"")
    );
    assert!(
        results[2].contains("costs 4 energy, and 2 is left")
            && results[3].contains("heartbeat context")
    );
    assert_eq!(["energy", "spent", "steps"].map(|field| beat[field].clone()), [10, 8, 3]);
    assert!(
        gateway
            .ok("heartbeat log")
            .contains("Calls: recall, recall, recall (refused), shell (refused)")
    );
    assert!(gateway.ok(&format!("conversations show {}", id(&beat))).contains("All quiet."));

    let next = agenda(&gateway, &model);
    assert!(next.contains("You have 12 energy") && next.contains("All quiet."), "{next}");
    assert!(agenda(&gateway, &model).contains("You have 20 energy"));
}

#[test]
fn steps_and_tokens_are_bounded_for_a_beat_and_for_a_day() {
    let (gateway, model) = agent();
    gateway.ok("config set heartbeat.max_steps 2");
    gateway.ok("config set heartbeat.max_steps_per_day 3");
    for _ in 0..3 {
        model.call("node_list", json!({}));
    }
    gateway.run(BEAT).exited(1).saying("(heartbeat.max_steps)");
    for _ in 0..2 {
        gateway.run(BEAT).exited(1).saying("max_steps_per_day");
    }
    assert_eq!((model.requests().len(), list(&gateway, "inbox").len()), (3, 1));

    gateway.ok("config unset heartbeat.max_steps_per_day");
    let mut dear = Wire::OpenAi.reply("", &[("node_list", json!({}))]);
    let usage = json!({"choices": [], "usage": {"prompt_tokens": 1, "completion_tokens": 599_999, "total_tokens": 600_000}});
    dear.insert(dear.len() - 1, format!("data: {usage}\n\n"));
    model.stream(dear.clone()).stream(dear);
    gateway.run(BEAT).exited(1).saying("(heartbeat.max_tokens)");
    gateway.run(BEAT).exited(1);
    gateway.run(BEAT).exited(1).saying("max_tokens_per_day");
    assert_eq!(model.requests().len(), 5);
}

#[test]
fn a_provider_that_is_down_costs_one_message_for_each_outage() {
    let (gateway, model) = agent();
    gateway.ok("config set llm.max_retries 0");
    for outage in 1..=2 {
        for _ in 0..3 {
            model.fail(503, &[], json!({}));
            gateway.run(BEAT).exited(1);
        }
        assert_eq!(list(&gateway, "inbox").len(), outage);
        agenda(&gateway, &model);
    }
}

#[test]
fn two_workers_and_a_gateway_make_one_beat() {
    let (gateway, model) = agent();
    model.say("Once.");
    let workers = ["worker", "worker -- --mode heartbeat"].map(|line| gateway.spawn(line));
    wait_until("a worker's report", || {
        workers.iter().find(|it| it.said().contains("Once.")).map(drop)
    });
    gateway.ok("start");
    gateway.kill();
    workers.iter().for_each(|worker| drop(worker.await_text("keeps trying")));
    assert_eq!(model.requests().len(), 1);
}

#[test]
fn the_demo_passes_and_leaves_nothing_behind() {
    let mut machine = Machine::fresh();
    machine.set_env([("TMPDIR", machine.path("").to_str().unwrap())]);
    let shown = machine.ok("demo");
    assert!(shown.contains("scripted") && shown.matches("  ok  ").count() == 4, "{shown}");
    assert_eq!(machine.shell("ls -A"), "");
}

#[test]
fn each_proof_of_the_demo_fails_when_its_part_is_broken() {
    let machine = Machine::fresh();
    for (setting, failing) in [
        ("tools.enabled.remember false", "recall"),
        ("tools.contexts.write_file heartbeat", "refusal"),
        ("tools.costs.glob 0", "energy"),
        ("tools.enabled.queue_user_message false", "heartbeat"),
    ] {
        let ended = machine.run(&format!("demo --json --set {setting}"));
        let report: serde_json::Value = serde_json::from_slice(&ended.stdout).unwrap();
        let proofs = report["proofs"].as_array().unwrap().iter();
        let failed: Vec<_> = proofs.filter(|it| it["ok"] == false).map(|it| &it["name"]).collect();
        assert_eq!((ended.status.code(), failed), (Some(1), vec![&serde_json::json!(failing)]));
    }
}
