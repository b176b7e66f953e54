//! A secret has one place, and is shown nowhere else.

use hexis_testkit::mcp::moody_server;
use hexis_testkit::provider::Provider;
use hexis_testkit::world::Gateway;
use serde_json::json;

use crate::agent::{CHAT, agent, by_hand};

const TOKEN: &str = "t0ken-of-the-server";

/// The files of the instance that hold `text`.
fn holders(gateway: &Gateway, text: &str) -> String {
    gateway.shell(&format!("cd {}; grep -rlF {text} . || true", Gateway::FOLDER))
}

#[test]
fn a_server_gets_its_secret_and_cannot_pass_it_to_a_result_or_the_log() {
    let gateway = Gateway::start();
    let [python, script] = moody_server(&gateway);
    gateway.ok(&format!("tools add-mcp moody {python} --args {script} --no-approval --env API_TOKEN={TOKEN} --env DOOR=secret:door"));
    gateway.ok(&format!("tools set-api-key door {TOKEN}-2"));

    let seen = gateway.ok(&by_hand("mcp_moody_look", json!({})));
    assert!(
        seen.contains(r#""API_TOKEN": "<redacted>""#) && seen.contains(r#""DOOR": "<redacted>""#),
        "{seen}"
    );
    gateway.process.await_text("API_TOKEN=<redacted> DOOR=<redacted>");
    assert_eq!(holders(&gateway, TOKEN), "./secrets.toml\n");

    gateway.ok("tools remove-mcp moody");
    assert!(!gateway.read(&format!("{}/secrets.toml", Gateway::FOLDER)).contains("API_TOKEN"));
}

#[test]
fn a_key_that_a_tool_comes_across_reaches_no_prompt_and_no_record() {
    let (gateway, model) = agent();
    gateway.write("work/notes.txt", format!("key = {}", Provider::KEY));
    gateway.ok(&format!("config set tools.workspace_path {}", gateway.path("work").display()));
    model.call("read_file", json!({"path": "notes.txt"})).say("Read.");
    gateway.ok(CHAT);
    assert!(model.results()[0].contains("key = <redacted>"), "{:?}", model.results());
    assert_eq!(holders(&gateway, Provider::KEY), "./secrets.toml\n");
}
