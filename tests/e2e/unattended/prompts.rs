//! Schedules that give the agent a task.

use hexis_testkit::postgres::Postgres;
use hexis_testkit::provider::{Answer, Provider, Wire};
use hexis_testkit::wait_until;
use hexis_testkit::world::{Gateway, Machine};
use serde_json::{Value, json};

use super::{BEAT, await_inbox, list};
use crate::agent::tags::{CHECKS, lab, on_lab};
use crate::agent::{agent, agent_with_node, await_approval, run};

const SOON: &str = "schedule create errand --in 1s --prompt 'look at the desk'";

fn text(item: &Value) -> &str {
    item["text"].as_str().unwrap()
}

#[test]
fn the_morning_check_of_three_machines_fits_the_default_energy_every_day() {
    let (gateway, model) =
        (Gateway::start_on(Machine::with_movable_clock(), ""), Provider::start(Wire::OpenAi));
    gateway.ok(&model.init("openai"));
    let nodes = lab(&gateway);
    gateway.ok("approvals grant --tag lab --alias disk,load,updates --context heartbeat");
    // Half a day away, so that it fires only when the clock is moved.
    let time = gateway.shell("date -u -d '+12 hours' +%R");
    gateway.ok(&format!("schedule create morning --at {time} --days daily --timezone UTC --prompt 'check all machines'"));

    for day in 1..=7 {
        if day > 3 {
            // Ordinary beats leave nothing.
            while gateway.json("heartbeat")["energy"] != 0 {
                let calls = [(); 16].map(|()| ("manage_goals", json!({"action": "list"})));
                model.stream(model.wire.reply("", &calls)).say("Tired.");
                gateway.ok(BEAT);
            }
        }
        let (asked, answer) = (model.count(), format!("All is well on day {day}."));
        model.call("node_list", json!({"tag": "lab"}));
        CHECKS.iter().for_each(|alias| _ = model.call("node_invoke", on_lab(alias)));
        model.say(&answer);
        gateway.move_clock(&format!("+{day}d"));
        let item = await_inbox(&gateway, day).pop().unwrap();
        assert_eq!((text(&item), &item["from"]), (&*answer, &json!("the schedule morning")));
        assert_eq!((&item["foreign"], model.count()), (&json!(true), asked + 5));
        let agenda = model.typed(1);
        assert!(
            agenda.contains("check all machines") && agenda.contains(r#""load" on the tag lab"#),
            "{agenda}"
        );
        assert!(model.results()[1..].iter().all(|it| it.starts_with("3 nodes: 3 succeeded.")));
        let beat = &list(&gateway, "heartbeat log")[0];
        assert_eq!(
            json!([beat["schedule"], beat["ending"], beat["spent"]]),
            json!(["morning", "completed", 9])
        );
        assert!(nodes.iter().all(|node| node.read("checks").lines().count() == 3 * day));
    }
    assert_eq!(gateway.json("heartbeat")["enabled"], false);
}

#[test]
fn ordinary_beats_leave_a_prompt_its_steps_and_the_days_bound_holds_for_both() {
    let gateway = Gateway::start_on(Machine::with_movable_clock(), "");
    let model = Provider::start(Wire::OpenAi);
    gateway.ok(&model.init("openai"));
    gateway.ok("config set heartbeat.max_steps_per_day 24");
    for wait in ["2h", "4h"] {
        gateway.ok(&format!("schedule create later --in {wait} --prompt look"));
    }
    (0..12).for_each(|_| _ = model.call("node_list", json!({})));
    (0..3).for_each(|_| _ = gateway.run(BEAT).exited(1));
    assert_eq!(model.count(), 12);
    gateway.ok("inbox dismiss --all");

    (0..7).for_each(|_| _ = model.call("node_list", json!({})));
    model.say("Done.");
    gateway.move_clock("+3h");
    assert_eq!(text(&await_inbox(&gateway, 1)[0]), "Done.");
    (0..8).for_each(|_| _ = model.call("node_list", json!({})));
    gateway.move_clock("+5h");
    assert!(text(&await_inbox(&gateway, 2)[1]).contains("max_steps_per_day"));
    assert_eq!(model.count(), 24);
}

#[test]
fn a_prompt_waits_for_the_beat_under_way_and_leaves_the_rhythm_and_the_news_alone() {
    let (gateway, model, node) = agent_with_node();
    gateway.ok("approvals grant --node desk --alias work --context heartbeat");
    gateway.ok("goals create 'Watch the roof'");
    model.call("node_invoke", run("work", &[])).say("Worked.").say("The desk is fine.");
    gateway.ok("start");
    node.await_work();
    let next = gateway.json("heartbeat")["next_at"].clone();
    gateway.ok("schedule create note --in 1s");
    gateway.ok(&format!("inbox answer {} 'mind the gutter'", await_inbox(&gateway, 1)[0]["id"]));
    gateway.ok(SOON);
    wait_until("its firing", || (list(&gateway, "schedule list")[1]["runs"] == 1).then_some(()));
    assert_eq!(model.count(), 1);
    node.release();
    assert_eq!(text(&await_inbox(&gateway, 1)[0]), "The desk is fine.");
    assert!(!model.typed(1).contains("roof") && !model.typed(1).contains("user answered"));
    assert_eq!(gateway.json("heartbeat")["next_at"], next);
    assert!(super::agenda(&gateway, &model).contains("mind the gutter"));
}

#[test]
fn a_prompt_that_needs_an_approval_says_so_and_then_brings_the_result() {
    let (gateway, model, node) = agent_with_node();
    model.call("node_invoke", run("note", &["tidy"]));
    gateway.ok(SOON);
    let approval = await_approval(&gateway);
    let items = await_inbox(&gateway, 2);
    assert!(text(&items[0]).contains("(note on desk) waits for approval"), "{items:?}");
    assert_eq!(items[1]["asked_by"], "the model, for the schedule errand");
    gateway.ok(&format!("approvals approve {approval}"));
    let result = await_inbox(&gateway, 2).pop().unwrap();
    assert!(text(&result).contains("was approved") && text(&result).ends_with("tidy"), "{result}");
    assert_eq!((node.read("notes").as_str(), model.count()), ("tidy\n", 1));
}

#[test]
fn failures_in_a_row_are_one_item_and_the_doctor_names_a_missing_model() {
    let gateway = Gateway::start();
    gateway.run("schedule create often --every 1s --prompt look").exited(0).saying("hexis init");
    let item = wait_until("two failures", || {
        await_inbox(&gateway, 1).pop().filter(|it| it["times"].as_u64() > Some(1))
    });
    assert!(
        text(&item).starts_with("The task failed: ") && text(&item).contains("hexis init"),
        "{item}"
    );
    assert_eq!(list(&gateway, "inbox").len(), 1);
    assert!(gateway.run("doctor").text().contains(r#"the schedule "often" needs a model"#));
}

#[test]
fn a_prompt_that_a_crash_cuts_short_is_reported_and_not_repeated() {
    let (mut gateway, model) = agent();
    model.answer(Answer { stalls: true, ..Answer::default() });
    gateway.ok(SOON);
    model.await_requests(1);
    gateway.kill();
    gateway.restart();
    assert!(text(&await_inbox(&gateway, 1)[0]).contains("is not repeated: Its gateway stopped."));
    model.say("Second.");
    gateway.ok(SOON);
    assert_eq!((text(&await_inbox(&gateway, 2)[1]), model.count()), ("Second.", 2));
}

#[test]
fn among_two_gateways_each_firing_is_one_beat() {
    let (postgres, model) = (Postgres::start(), Provider::start(Wire::OpenAi));
    let gateway = Gateway::on_database(&postgres.url());
    gateway.ok(&model.init("openai"));
    let twin = gateway.twin(&postgres.url());
    wait_until("the shared settings", || {
        twin.run("config get llm.model").text().contains("scripted").then_some(())
    });
    (0..4).for_each(|number| _ = model.say(&format!("Answer {number}")));
    (0..4).for_each(|_| _ = gateway.ok(SOON));
    let answers: Vec<_> = await_inbox(&twin, 4).iter().map(|it| text(it).to_owned()).collect();
    assert_eq!(answers, ["Answer 0", "Answer 1", "Answer 2", "Answer 3"]);
    assert_eq!((list(&gateway, "heartbeat log").len(), model.count()), (4, 4));
}
