//! The doctor's look at which tools can be reached, and the record of those on offer.

use hexis_testkit::wait_until;
use hexis_testkit::world::{Api, Gateway};
use serde_json::json;

use crate::accounts::{has, lacks, model};
use crate::agent::CHAT;

fn checked() -> Gateway {
    let gateway = Gateway::start();
    wait_until("the first check", || {
        Api::of(&gateway).get("/reachability")["checked_at"].as_str().map(drop)
    });
    gateway
}

#[test]
fn the_doctor_and_the_log_name_each_broken_path() {
    let mut gateway = checked();
    has(
        &gateway.run("doctor").text(),
        &["in chat, ", "the gateway last checked", "audit list --kind tools"],
    );
    let front = "name: tidy\ndescription: Tidying.\nallowed-tools: grep Elsewhere\nmetadata:\n  mcp-servers: files";
    gateway.write("tidy/SKILL.md", format!("---\n{front}\n---\nTidy.\n"));
    gateway.ok("skills install tidy");
    gateway.ok("tools disable grep");
    gateway.ok("tools enable shell --context heartbeat");
    gateway.ok("tools set-cost shell 6");
    let paths = [
        "chat → the skill tidy → grep: grep is disabled",
        "chat → the skill tidy → the MCP server files: it is not set up",
        "heartbeat → shell: shell costs 6 energy",
    ];
    let report = gateway.run("doctor").text();
    has(&report, &paths);
    lacks(&report, &["Elsewhere"]);
    gateway.kill();
    gateway.restart();
    paths.iter().for_each(|path| drop(gateway.process.await_text(path)));
}

#[test]
fn each_change_to_the_tools_on_offer_is_in_the_audit_chain_once() {
    let mut gateway = checked();
    let changes =
        |gateway: &Gateway| gateway.json("audit list --kind tools").as_array().unwrap().clone();
    assert!(changes(&gateway).is_empty());
    let model = model(&gateway);
    gateway.ok("tools disable grep");
    gateway.ok("tools set-cost glob 4");
    gateway.ok("plugins new greet");
    gateway.ok("config set agent.user_name Jo");
    let all = changes(&gateway);
    assert_eq!(json!([all.len(), all[2]["removed"], all[2]["by"]]), json!([4, ["grep"], "cli"]));
    has(all[1]["changed"]["glob"].as_str().unwrap(), &["costs 4"]);
    has(all[0]["added"]["greet"].as_str().unwrap(), &["in chat, voice, channel", "defined as"]);

    // One that is made by hand is noted before a model is offered it.
    gateway.kill();
    gateway.restart();
    let settings = ".hexis/instances/default/config.toml";
    gateway.write(settings, gateway.read(settings).replace("grep = false", "grep = true"));
    model.say("Hi.");
    gateway.ok(CHAT);
    assert_eq!(changes(&gateway).len(), 5);
    has(&gateway.ok("audit list --kind tools"), &["added grep", "removed grep", "changed glob"]);
    gateway.ok("audit verify");
}
