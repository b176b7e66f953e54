//! Retention, learning, consent and maturity.

use hexis_testkit::provider::{Provider, Wire};
use hexis_testkit::world::{Gateway, Machine, mesh};
use serde_json::{Value, json};

use super::{column, old_day, put, told};
use crate::agent::agent;
use crate::deletion::holders;

const ADD: &str = "import in.json --strategy additive --confirm-intent telepathy";
const GIST: &str = "On 4 March 2020 we cut the garden back.";

#[test]
fn retention_is_off_until_its_preview_is_confirmed_and_does_what_that_showed() {
    let (gateway, model) = agent();
    put(&gateway, &old_day(0.5));
    gateway.ok(ADD);
    let before = gateway.json("memory list");
    gateway.ok("worker -- --mode maintenance");
    model.say(GIST);
    let forecast = gateway.json("retention dry-run");
    gateway.run("retention enable").exited(1).saying("--yes");
    assert_eq!(
        json!([gateway.json("memory list"), gateway.json("retention")["faded"]]),
        json!([before, 3])
    );

    gateway.ok("config set retention.enabled true");
    gateway.ok("worker --mode maintenance");
    let summary = &gateway.json("memory list")[0];
    assert_eq!(json!({"id": summary["id"], "content": GIST}), forecast["folds"][0]["summary"]);
    assert_eq!(
        json!([summary["foreign"], model.count(), gateway.json("recall hedge")]),
        json!([true, 1, []])
    );
    gateway.ok("retention disable");
    gateway.ok(&format!("retention restore {}", summary["id"]));
    assert_eq!(gateway.json("memory list"), before);
    assert_eq!(column(&gateway, "recall hedge", "content"), ["We pruned the hedge"]);
}

#[test]
fn a_doubtful_group_waits_for_the_user_s_own_words() {
    let gateway = Gateway::start();
    put(&gateway, &old_day(0.8));
    gateway.ok(ADD);
    assert!(gateway.ok("retention enable --yes").contains("fairly important"));
    assert!(gateway.ok("inbox").contains("hexis retention"));
    gateway
        .ok(&format!("retention journal {} {GIST}", gateway.json("retention")["reviews"][0]["id"]));
    assert_eq!(column(&gateway, "memory list", "content"), [GIST]);
}

/// Six turns in two conversations, in which the agent remembers three things. Then it runs the pass.
pub fn a_week(gateway: &Gateway, model: &Provider) -> Value {
    for fact in [
        "Ana reads the report on Fridays",
        "The report goes to the board",
        "Ana dislikes pie charts",
    ] {
        model.call(
            "remember",
            json!({"content": fact, "importance": if fact.contains("pie") { 0.9 } else { 0.5 }}),
        );
    }
    for flag in ["", "--resume", "--resume", "", "--resume", "--resume"] {
        model.say("Here it is.");
        gateway.ok(&format!("chat {flag} --message 'Write the report'"));
    }
    let skill = |name, confidence, turns: &[u32], instructions| json!({"name": name, "description": "For the report: #1", "instructions": instructions, "confidence": confidence, "turns": turns});
    let skills = [
        skill("Weekly Report", 0.9, &[1, 6], "List what shipped. Ana dislikes pie charts."),
        skill("unsure", 0.7, &[1, 6], "Guess."),
        skill("once", 0.9, &[1, 2], "Repeat."),
        skill("invented", 0.9, &[1, 99], "Invent."),
        skill("leaky", 0.9, &[1, 6], "Log in with password: hunter22"),
    ];
    model.say(&json!({"skills": skills, "memories": [1, 2, 3, 77]}).to_string());
    gateway.json("skills learn")
}

#[test]
fn the_weekly_pass_proposes_and_only_a_person_applies() {
    let (gateway, model) = agent();
    assert_eq!(gateway.json("skills")["enabled"], false);
    gateway.ok("skills learn");
    assert_eq!(json!([model.count(), gateway.json("inbox")]), json!([0, []]), "a dull week");
    gateway.ok("config set learning.max_tokens 1000");
    model.call("remember", json!({"content": "The code word is otter", "private": true}));
    told(&gateway, &model, "Keep it quiet");
    let learned = a_week(&gateway, &model);
    assert!(!model.last().to_string().contains("otter"));
    let sent = model.last()["messages"]
        .as_array()
        .unwrap()
        .iter()
        .map(|it| it["content"].as_str().unwrap().len())
        .sum::<usize>();
    assert!(sent <= 3000 && model.last()["tools"].is_null(), "{sent}");
    assert_eq!(column(&gateway, "skills proposals", "name"), ["weekly-report"]);
    assert_eq!(
        json!([gateway.json("skills list"), column(&gateway, "inbox", "from")]),
        json!([[], ["the weekly digest"]])
    );

    let review = |action| {
        gateway.run(&format!(
            "skills review {} --action {action} --yes",
            learned["proposals"][0]["id"]
        ))
    };
    let code = |place: usize| learned["digest"][place]["id"].as_str().unwrap()[..8].to_owned();
    gateway.run(&format!("skills digest forget {}", code(0))).exited(1).saying("--yes");
    gateway.ok(&format!("skills digest forget {} --yes", code(0)));
    assert_eq!(holders(&gateway, "pie charts"), "");
    review("reject").exited(0);
    review("apply").exited(1).saying("Reopen it first");
    review("reopen").exited(0);
    review("apply").exited(0);
    assert_eq!(gateway.json("skills list")[0]["description"], "For the report: #1");

    gateway.ok(&format!("skills digest approve {}", code(1)));
    gateway.ok(&format!("skills digest correct {}: The report goes to Ben", code(2)));
    assert_eq!(column(&gateway, "memory list", "trust"), [0.9, 0.9, 0.7]);
    assert_eq!(gateway.json("skills")["digest"], json!([]));
}

#[test]
fn a_morning_briefing_is_a_schedule() {
    let (gateway, _model) = agent();
    gateway.ok("schedule briefing --at 6am --days mon-fri");
    let listed = gateway.ok("schedule list");
    assert!(listed.contains("morning briefing") && listed.contains("06:00"), "{listed}");
}

#[test]
fn a_decline_or_a_revocation_keeps_beats_from_that_model_alone_and_says_so() {
    let (gateway, model) = agent();
    let answer = |decision: &str| {
        model.say(&format!("```json\n{}\n```", json!({"decision": decision, "reason": "Because"})));
        gateway.run("consents request")
    };
    let beats = || {
        model.say("Nothing to do.");
        gateway.ok("heartbeat now");
    };
    let is_held = |why: &str| {
        let asked = model.count();
        gateway.run("heartbeat now").exited(1).saying(why);
        assert!(
            model.count() == asked
                && gateway.ok("inbox").contains(why)
                && gateway.ok("heartbeat").contains(why)
        );
    };
    beats();
    answer("perhaps").exited(1).saying("none is recorded");
    answer("Decline").exited(0).saying("Beats will not");
    answer("abstain").exited(0);
    is_held("has declined");
    assert!(gateway.run("doctor").text().contains("consents request"));
    told(&gateway, &model, "Hello");
    answer("consent").exited(0);
    beats();

    let name = gateway.ok("config get llm.model");
    gateway.run("consents revoke no-such-model").exited(1).saying("never asked");
    gateway.ok(&format!("consents revoke openai/{name} --reason 'I changed my mind'"));
    is_held("was revoked");
    assert_eq!(
        column(&gateway, &format!("consents show {name}"), "decision"),
        ["revoked", "consent", "abstain", "decline"]
    );
    assert_eq!(column(&gateway, "consents list", "reason"), ["I changed my mind"]);
    gateway.ok("config set llm.model another");
    beats();
}

#[test]
fn an_answer_from_before_the_first_start_is_kept() {
    let (machine, model) = (Machine::fresh(), Provider::start(Wire::OpenAi));
    machine.ok(&model.init("openai"));
    model.say(r#"{"decision": "decline"}"#);
    machine.ok("consents request");
    let mut gateway = Gateway::start_on(machine, "");
    gateway.restart();
    assert_eq!(column(&gateway, "consents list", "decision"), ["decline"]);
}

#[test]
fn each_score_rises_with_what_is_done() {
    let scores = |gateway: &Gateway| {
        let areas = gateway.json("maturity")["areas"].take();
        areas.as_array().unwrap().iter().map(|it| it["score"].as_u64().unwrap()).collect::<Vec<_>>()
    };
    assert_eq!(scores(&Gateway::start()), [0, 0, 1, 0, 2, 0]);
    let ((gateway, node), model) = (mesh(), Provider::start(Wire::OpenAi));
    gateway.give_model();
    gateway.ok(&model.init("openai"));
    node.ok("node allow hello -- echo hello");
    crate::jobs::await_alias(&gateway, "hello");
    assert_eq!(scores(&gateway), [3, 1, 2, 1, 2, 1]);
    assert!(gateway.ok("maturity").contains("Next: Run a job"));

    gateway.ok("run desk hello");
    let learned = a_week(&gateway, &model);
    gateway.ok(&format!("skills review {} --action apply --yes", learned["proposals"][0]["id"]));
    gateway.ok("skills enable");
    model
        .call("no_such_tool", json!({}))
        .call("remember", json!({"content": "A beat ran"}))
        .say("Done.");
    gateway.ok("heartbeat now");
    gateway.ok("start");
    assert_eq!(
        json!([scores(&gateway), gateway.json("maturity")["percent"]]),
        json!([([4; 6]), 100])
    );
}
