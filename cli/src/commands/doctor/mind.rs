//! What keeps the agent's mind from its work, or waits for a person.

use hexis_contract::ReplacementState;
use hexis_contract::api::{ListReplacements, ShowHeartbeat, ShowPersona};
use serde_json::Value;

use super::findings::Findings;
use crate::client::Client;
use crate::home::Home;

/// Says nothing while all is as it was set up.
pub fn check(found: &mut Findings, home: &Home, client: &Client, settings: &Value) {
    if let Some(why) = client.call(ShowHeartbeat()).ok().and_then(|status| status.withheld) {
        let why = why.split(". ").next().unwrap_or_default();
        found.warn(
            "agent.consent",
            format!("beats do not run, since {why}"),
            &home.command("consents request"),
        );
    }
    if client.call(ShowPersona()).is_ok_and(|persona| persona.sections.iter().any(|it| it.foreign))
    {
        let why = "it was imported, so each conversation counts as having read a stranger's text";
        found.warn("agent.self", why, &home.command("self vouch"));
    }
    let requests = client.all(ListReplacements::default()).unwrap_or_default();
    if settings["heartbeat"]["enabled"] == false
        && requests.iter().any(|it| ReplacementState::OPEN.contains(&it.state))
    {
        let why = "a request to replace a section waits for the agent, and the heartbeat is off";
        found.warn("agent.self", why, &home.command("heartbeat now"));
    }
    if settings["learning"]["enabled"] == true && settings["llm"]["provider"].is_null() {
        found.fail("agent.learning", "the weekly pass needs a model", &home.command("init"));
    }
}
