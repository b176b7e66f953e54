//! The council.

use hexis_testkit::browser::Dashboard;
use hexis_testkit::postgres::Postgres;
use hexis_testkit::provider::Provider;
use hexis_testkit::world::Gateway;
use serde_json::json;

use crate::accounts::{call, has, lacks, model, refusal};
use crate::agent::{CHAT, agent, by_hand};
use crate::deletion::holders;

fn meet(model: &Provider, personas: usize) -> &Provider {
    (0..personas).for_each(|number| _ = model.say(&format!("View {number} of zanzibar.")));
    model
        .say("All assume sun.")
        .say("**Synthesis:** Go in May.\nDISSENT: Too dear.\nWRONG IF: It rains.")
}

#[test]
fn a_deliberation_is_kept_whole_and_goes_when_it_or_its_conversation_is_deleted() {
    let postgres = Postgres::start();
    for database in ["sqlite".to_owned(), postgres.url()] {
        let gateway = Gateway::on_database(&database);
        let model = model(&gateway);
        meet(
            model.call(
                "run_council",
                json!({"topic": "Shall we go?", "context": "We have a week."}),
            ),
            5,
        )
        .say("Go.");
        gateway.ok(CHAT);
        has(
            &model.results()[0],
            &["Synthesis: \"Go in May.\"", "Dissent: \"Too dear.\"", "Wrong if: \"It rains.\""],
        );
        let (asked, listed) =
            (model.requests(), call(&gateway, "list_council_personas", json!({})));
        for persona in listed.lines().map(|line| line.split(' ').nth(1).unwrap().replace('_', " "))
        {
            let own = asked[1..6].iter().find(|it| it.raw.contains(&persona)).unwrap();
            has(&own.raw, &["We have a week."]);
            lacks(&own.raw, &["View", "\"tools\""]);
        }
        has(&asked[7].raw, &["View 0", "View 4", "All assume sun."]);

        let run = gateway.json("council list")[0].clone();
        assert_eq!(
            json!([run["views"].as_array().unwrap().len(), run["challenge"]]),
            json!([5, "All assume sun."])
        );
        has(
            &gateway.ok(&format!("council show {}", run["id"])),
            &["Dissent\n  Too dear.", "customer_advocate"],
        );
        model
            .call("list_deliberations", json!({}))
            .call("inspect_deliberation", json!({"id": run["id"]}))
            .say("So.");
        gateway.ok(CHAT);
        has(&model.results().join("\n"), &["Shall we go?", "View 3 of zanzibar."]);
        gateway.ok(&match database.as_str() {
            "sqlite" => format!("council delete {}", run["id"]),
            _ => format!("conversations delete {}", run["conversation"]),
        });
        assert_eq!(
            (holders(&gateway, "zanzibar"), gateway.json("council list")),
            (String::new(), json!([]))
        );
    }
}

#[test]
fn a_council_that_breaks_off_keeps_nothing_and_a_private_one_stays_private() {
    let (gateway, model) = agent();
    let two = json!({"topic": "Sell?", "personas": ["Revenue Guardian", "skeptical-operator"]});
    for (personas, why) in [
        (json!("growth_strategist"), "at least two"),
        (json!(["oracle", "b"]), "There are: growth"),
    ] {
        has(
            &refusal(&gateway, "run_council", json!({"topic": "Sell?", "personas": personas})),
            &[why],
        );
    }
    model.say("Yes.").say("No.").fail(
        400,
        &[],
        json!({"error": {"message": "That prompt is refused."}}),
    );
    has(
        &refusal(&gateway, "run_council", two.clone()),
        &["nothing was kept", "That prompt is refused"],
    );
    assert_eq!(gateway.json("council list"), json!([]));

    meet(model.call("list_conversations", json!({})).call("run_council", two), 2).say("Sell.");
    gateway.ok(CHAT);
    let id = gateway.json("council list")[0]["id"].clone();
    lacks(&gateway.ok("tools call list_deliberations --context voice"), &["Sell?"]);
    let inspect = by_hand("inspect_deliberation", json!({"id": id})) + " --context voice";
    gateway.run(&inspect).exited(1).saying("private");

    let page = Dashboard::of(&gateway);
    page.open("agent/council");
    page.see("Too dear.");
    page.click("button", "Delete");
    page.ask("click", json!(["dialog button.danger"]));
    page.see("The council has not met");
    page.assert_calm();
}

#[test]
fn in_a_beat_its_requests_count_as_steps() {
    let (gateway, model) = agent();
    gateway.ok("config set heartbeat.max_steps 6");
    let asked = |personas| json!({"topic": "Sell?", "personas": personas});
    model.call("run_council", asked(json!([]))).say("No room.");
    gateway.ok("heartbeat now");
    has(&model.results()[0], &["it would take 7 steps"]);
    meet(model.call("run_council", asked(json!(["growth_strategist", "revenue_guardian"]))), 2)
        .say("Sell.");
    gateway.ok("heartbeat now");
    assert_eq!((model.count(), &gateway.json("heartbeat status")["steps_today"]), (8, &json!(8)));
}

#[test]
fn forgetting_a_word_that_records_use_themselves_leaves_them_readable() {
    let (gateway, model) = agent();
    meet(model.call("run_council", json!({"topic": "Has the challenge succeeded?"})), 5).say("Go.");
    gateway.ok(CHAT);
    let run = gateway.json("council list")[0].clone();
    for word in ["challenge", "succeeded", &run["created_at"].as_str().unwrap()[..7]] {
        gateway.ok(&format!(
            "memory forget {}",
            gateway.json(&format!("memory add --private {word}"))["id"]
        ));
    }
    assert_eq!(gateway.json("council list")[0]["topic"], "Has the [forgotten] [forgotten]?");
    gateway.ok(&format!("conversations show {}", run["conversation"]));
}
