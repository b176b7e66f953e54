//! Goals.

use serde_json::json;

use super::{BEAT, agenda, id, list};
use crate::agent::agent;

#[test]
fn each_change_keeps_its_reason_whoever_makes_it() {
    let (gateway, model) = agent();
    let goal = gateway.json("goals create 'Tidy up' -d 'The shed' --source curiosity");
    gateway.ok(&format!("goals update {:.8} --priority active --reason Spring", id(&goal)));
    model.call("manage_goals", json!({"action": "complete", "id": id(&goal), "reason": "Swept"}));
    model
        .call(
            "manage_goals",
            json!({"action": "create", "title": "Paint", "source": "user_request"}),
        )
        .say("Done.");
    gateway.ok(BEAT);

    let history = list(&gateway, "goals list --priority completed")[0]["history"].clone();
    let changes: Vec<_> = history
        .as_array()
        .unwrap()
        .iter()
        .map(|it| json!([it["priority"], it["reason"]]))
        .collect();
    assert_eq!(
        json!(changes),
        json!([["queued", null], ["active", "Spring"], ["completed", "Swept"]])
    );
    assert_eq!(list(&gateway, "goals list")[0]["source"], "derived");
    let next = agenda(&gateway, &model);
    assert!(next.contains("Paint") && !next.contains("Tidy up"));

    gateway.run("goals create ' '").exited(1).saying("a title");
    gateway.run("goals create x --priority urgent").exited(2).saying("backburner");
    gateway.run("goals complete zz").exited(1).saying("no goal");
}
