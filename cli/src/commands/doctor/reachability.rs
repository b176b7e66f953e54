//! Whether the tools that are set up can be got at, and whether changes to them are recorded.

use hexis_contract::Reachability;
use hexis_contract::api::ShowReachability;

use super::findings::Findings;
use crate::client::Client;
use crate::home::Home;
use crate::table::relative;

pub fn check(found: &mut Findings, home: &Home, client: &Client) {
    let name = "agent.reachability";
    let asked = client.patient().call(ShowReachability());
    let Some(Reachability { reachable, broken, checked_at, unchanged_since }) =
        found.pass(name, asked, "hexis logs gateway")
    else {
        return;
    };
    for path in &broken {
        let fix = path.skill.as_ref().map_or("tools list".into(), |it| format!("skills info {it}"));
        found.warn(name, path, &home.command(&fix));
    }
    if broken.is_empty() {
        let counts = hexis_text::join(
            reachable.iter().map(|(context, count)| format!("{count} in {context}")),
        );
        let checked = checked_at.map(|at| format!("; the gateway last checked {}", relative(at)));
        found.ok(name, counts + &checked.unwrap_or_default());
    }
    if let Some(since) = unchanged_since.map(relative) {
        let all = home.command("audit list --kind tools");
        found.ok(
            "agent.tool_record",
            format!("the tools on offer were last recorded {since}. Each change: {all}"),
        );
    }
}
