//! What a model draws from documents, and what that costs.

use hexis_testkit::provider::Provider;
use serde_json::{Value, json};

use super::search;
use crate::agent::agent;
use crate::deletion::holders;

const ENDS: &str = "The boiler's warranty ends on 14 March 2031";

fn facts(model: &Provider, facts: &[(u32, &str, f64)]) {
    let fact = |(passage, fact, importance): &(u32, &str, f64)| json!({"passage": passage, "fact": fact, "confidence": 0.8, "importance": importance});
    model.say(&format!(
        "Here:\n```json\n{}\n```",
        json!({"facts": facts.iter().map(fact).collect::<Vec<_>>()})
    ));
}

fn contents(memories: &Value) -> Vec<&str> {
    memories.as_array().unwrap().iter().map(|it| it["content"].as_str().unwrap()).collect()
}

#[test]
fn a_fact_points_to_its_passage_is_private_and_goes_with_its_document() {
    let (gateway, model) = agent();
    gateway.give_documents(".", &["boiler.pdf"]);
    gateway.ok("memory add Radiators are bled every autumn");
    facts(
        &model,
        &[(3, ENDS, 0.1), (2, "The radiators are bled every autumn.", 0.5), (9, "Invented", 0.5)],
    );
    let run = gateway.json("ingest boiler.pdf --min-importance 0.4 --base-trust 0.9 --permanent");
    assert_eq!(
        json!([run["facts"]["facts"], run["facts"]["known"], model.count()]),
        json!([1, 1, 1])
    );
    assert!(model.last()["tools"].is_null());
    let [fact, own] = [0, 1].map(|place| gateway.json("memory list")[place].clone());
    let fields = ["content", "source", "importance", "trust", "permanent", "foreign", "private"];
    assert_eq!(
        json!(fields.map(|it| &fact[it])),
        json!([ENDS, "boiler.pdf, page 3", 0.4, 0.72, true, true, true])
    );
    assert_eq!(gateway.ok(&format!("docs open {}", fact["citations"][0])), super::WARRANTY);
    assert_eq!(
        json!([own["foreign"], own["private"], own["citations"].as_array().unwrap().len()]),
        json!([false, false, 1])
    );
    gateway.ok("ingest boiler.pdf");
    assert_eq!(model.count(), 1);

    model.call("search_document_chunks", json!({"query": "warranty"})).say("In some years.");
    gateway.ok("chat --message 'When does the warranty end?'");
    assert!(model.last().to_string().contains(ENDS) && model.results()[0].contains("14 March"));
    gateway.ok("docs delete boiler.pdf --yes");
    assert_eq!(contents(&gateway.json("memory list")), ["Radiators are bled every autumn"]);
    assert_eq!(holders(&gateway, "14 March"), "");
}

#[test]
fn the_facts_of_a_changed_file_leave_recall_unless_it_still_says_them() {
    let (gateway, model) = agent();
    for (text, code) in [("first", "The gate code is 1111"), ("second", "The gate code is 2222")] {
        gateway.write("gate.txt", text);
        facts(&model, &[(1, code, 0.5), (1, "The gate is green", 0.5)]);
        gateway.ok("ingest gate.txt");
    }
    let recalled = gateway.json("recall gate");
    assert_eq!(contents(&recalled).len(), 2);
    assert_eq!(contents(&gateway.json("memory list --status archived")), ["The gate code is 1111"]);
    let id = gateway.json("recall 2222")[0]["id"].clone();
    let own = gateway.ok(&format!("memory correct {id} The code is 3333"));
    gateway.write("gate.txt", "third");
    facts(&model, &[(1, "The gate code is 2222", 0.5)]);
    gateway.ok("ingest gate.txt");
    assert_eq!(contents(&gateway.json("memory list")), ["The code is 3333"]);
    gateway.ok(&format!("memory forget {own}"));
    gateway.ok("docs delete gate.txt --yes");
    assert_eq!(holders(&gateway, "gate code\\|gate is green"), "");
}

#[test]
fn slow_weighs_every_fact_and_hybrid_the_important_ones_and_a_contested_one_is_kept_beside_the_other()
 {
    for (mode, weighs_minor) in [("slow", true), ("hybrid", false)] {
        let (gateway, model) = agent();
        let old = gateway.ok("memory add \"The boiler's warranty ends in 2027\"");
        gateway.give_documents(".", &["boiler.pdf"]);
        facts(&model, &[(3, ENDS, 0.9), (2, "Radiators need bleeding", 0.2)]);
        model.say(r#"{"verdicts": [{"fact": 1, "verdict": "contest", "memory": 1}, {"fact": 7, "verdict": "known"}]}"#);
        assert!(
            gateway
                .ok(&format!("ingest boiler.pdf --mode {mode}"))
                .contains("2 new facts from 2 requests; 1 at odds")
        );
        let asked = model.last().to_string();
        assert!(
            asked.contains("ends in 2027") && asked.contains("Radiators") == weighs_minor,
            "{asked}"
        );
        let all = gateway.json("memory list");
        assert_eq!(
            json!([all[1]["contests"], all[1]["trust"], all[2]["trust"]]),
            json!([[old], 0.2, 0.9])
        );
    }
}

#[test]
fn a_large_run_says_its_cost_first_and_one_that_fails_goes_on_where_it_stopped() {
    let (gateway, model) = agent();
    gateway.write("long.txt", format!("{}\n\n", "Some words here. ".repeat(55)).repeat(6 * 22));
    gateway.run("ingest long.txt").exited(0).saying("takes 22 requests").saying("--yes");
    gateway.run("ingest long.txt --mode slow").exited(0).saying("takes 22 to 44 requests");
    assert!(model.count() == 0 && !search(&gateway, "words").is_empty());

    (0..3).for_each(|_| facts(&model, &[]));
    model.say("I would rather not.");
    gateway.run("ingest long.txt --yes").exited(1).saying("did not answer with the JSON");
    (3..22).for_each(|_| facts(&model, &[]));
    assert_eq!(gateway.json("ingest long.txt")["facts"]["requests"], 19);
    assert_eq!(gateway.json("docs info long.txt")["studied"], 132);
}

#[test]
fn without_a_model_a_mode_that_was_asked_for_fails_and_the_document_is_still_searched() {
    let gateway = hexis_testkit::world::Gateway::start();
    gateway.write("a.txt", "marzipan");
    gateway.run("ingest a.txt --mode slow").exited(1).saying("hexis init");
    gateway.run("ingest a.txt --base-trust 2").exited(2).saying("from 0 to 1");
    assert_eq!(search(&gateway, "marzipan").len(), 1);
}
