//! The pages for the agent's self, its growth and its exchange.

use hexis_testkit::browser::Dashboard;
use serde_json::json;

use super::access::check;
use crate::agent::{agent, by_hand};
use crate::mind::growing::a_week;
use crate::mind::{BELIEF, TEA, fern, file, memories, old_day, put};

#[test]
fn a_mind_is_imported_read_changed_and_exported() {
    let (gateway, _model) = agent();
    let page = Dashboard::of(&gateway);
    page.open("agent/exchange");
    put(&gateway, &file("telepathy", json!({"memories": memories()})));
    page.pick_files("An HMX file", &[gateway.path("in.json")]);
    page.see("This would import the telepathy from attic");
    page.click("button", "Import the telepathy");
    page.see(TEA);
    check(&page, "exchange");
    page.ask("click", json!([format!("tr:has-text('{TEA}') button:text('Accept')")]));
    hexis_testkit::wait_until("the memory", || {
        (gateway.json("memory list")[0]["content"] == TEA).then_some(())
    });

    put(&gateway, &fern());
    gateway.ok("import in.json --mind --confirm-intent port");
    gateway
        .ok("import in.json --replace drives --replacement-rationale Again --confirm-intent port");
    let change =
        json!({"section": "worldview", "add": "<b>Weeds</b> have rights", "reason": "I saw one"});
    gateway.ok(&by_hand("propose_self_change", change));
    page.open("agent/self");
    page.see(BELIEF);
    check(&page, "self");
    page.click("button", "Apply");
    page.await_element("dd:text-is('<b>Weeds</b> have rights')");
    page.open("agent/exchange");
    page.download("Save the whole mind", &gateway.path("saved"));
    assert!(gateway.read("saved").contains("Weeds"));
    page.assert_calm();
}

#[test]
fn what_was_learned_and_what_would_fade_is_decided() {
    let (gateway, model) = agent();
    a_week(&gateway, &model);
    put(&gateway, &old_day(0.5));
    gateway.ok("import in.json --strategy additive --confirm-intent telepathy");
    let page = Dashboard::of(&gateway);
    page.open("agent/growth");
    model.say("We cut the garden back.").say(r#"{"decision": "consent", "reason": "Gladly"}"#);
    for (button, shown) in
        [("Preview", "We cut the garden back."), ("Ask the model", "Gladly"), ("Score", "% in all")]
    {
        page.click("button", button);
        page.see(shown);
    }
    check(&page, "growth");
    page.click("button", "Install");
    hexis_testkit::wait_until("the skill", || {
        (gateway.json("skills list")[0]["name"] == "weekly-report").then_some(())
    });
    page.assert_calm();
}
