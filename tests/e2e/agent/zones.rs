//! A gateway on UTC, and a user who is not.

use hexis_testkit::provider::{Provider, Wire};
use hexis_testkit::world::{Api, Gateway, Machine};
use serde_json::json;

#[test]
fn init_takes_the_users_zone_and_the_prompt_and_schedules_go_by_it() {
    let (mut machine, model) = (Machine::fresh(), Provider::start(Wire::OpenAi));
    machine.set_env([("TZ", "Pacific/Auckland")]);
    machine.run(&model.init("openai")).exited(0).saying("Pacific/Auckland");
    machine.set_env([("TZ", "UTC")]);
    machine.ok("init --name Zoë --no-pull");
    let gateway = Gateway::start_on(machine, "");

    let reminder = json!({"action": "create", "message": "Tea", "run_at": "08:00"});
    model.call("manage_schedule", reminder).say("At eight.");
    let hour = || gateway.shell("TZ=Pacific/Auckland date '+%F, %H:' | tr -d '\\n'");
    let (before, _, after) = (hour(), gateway.ok("chat -m 'remind me at 8'"), hour());
    let sent = model.requests().remove(0).raw;
    assert!(
        sent.contains("(Pacific/Auckland)") && (sent.contains(&before) || sent.contains(&after))
    );
    assert!(model.results()[0].contains("08:00 NZ"), "{:?}", model.results());

    let daily = r#"--kind daily --schedule '{"time": "08:00"}' --action queue_user_message"#;
    assert!(gateway.ok(&format!("schedule create tea {daily}")).contains("08:00:00 NZ"));
    let new = json!({"name": "a", "kind": "daily", "schedule": {"time": "08:00"}, "action": "create_goal"});
    assert_eq!(Api::of(&gateway).post("/schedules", &new)["timezone"], "Pacific/Auckland");

    gateway.run("init --timezone Mars/Olympus --no-pull").exited(1).saying("no time zone");
    gateway.ok("init --timezone europe/berlin --no-pull");
    assert_eq!(gateway.ok("config get agent.timezone"), "Europe/Berlin");
}
