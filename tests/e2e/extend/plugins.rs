//! Plugins' tools, and their processes.

use hexis_testkit::world::{Gateway, Machine};
use serde_json::json;

use super::{await_end, is_offered};
use crate::agent::{agent, by_hand};

const MOODS: &str = include_str!("moods.py");

pub fn write_plugin(machine: &Machine, name: &str, source: &str) {
    machine.write(&format!("{}/plugins/{name}/{name}.py", Gateway::FOLDER), source);
}

fn with_moods() -> Gateway {
    let machine = Machine::fresh();
    write_plugin(&machine, "moods", MOODS);
    Gateway::start_on(machine, "")
}

#[test]
fn no_process_runs_until_there_is_a_plugin_and_a_new_one_works_at_once() {
    let gateway = Gateway::start();
    let children = || gateway.shell(&format!("pgrep -P {} | wc -l", gateway.process.pid()));
    assert_eq!((gateway.json("plugins reload"), children().trim()), (json!([]), "0"));
    gateway.ok("plugins new hello");
    gateway.run("plugins new hello").exited(1).saying("exists");
    gateway.run("plugins new ../out").exited(1).saying("not a plugin's name");
    assert!(gateway.ok(&by_hand("hello", json!({"name": "Zoë"}))).contains("Hello, Zoë."));
    assert_eq!(children().trim(), "1");
    gateway.ok("tools disable hello");
    gateway.run(&by_hand("hello", json!({"name": ""}))).exited(1).saying("disabled");
}

#[test]
fn plain_and_async_tools_are_checked_called_and_retried_as_registered() {
    let gateway = with_moods();
    assert_eq!(gateway.ok("tools call version"), r#"{"ok": true, "result": "first"}"#);
    gateway.process.await_text("A child that writes");
    assert_eq!(gateway.ok(&by_hand("later", json!({"text": "ß"}))), "ß");
    gateway.run("tools call later").exited(1).saying("text");
    gateway.run("tools call version --context heartbeat").exited(1).saying("context");
    gateway.run("tools call declined").exited(1).saying("not today");
    assert_eq!(gateway.ok("tools call flaky"), "attempt 3");
    gateway.run("tools call wrong").exited(1).saying("moods.py:42: ValueError: wrong at attempt 4");
}

#[test]
fn a_tier_2_tool_is_offered_only_when_the_message_bears_on_it() {
    let (gateway, model) = agent();
    gateway.give_model();
    write_plugin(&gateway, "moods", MOODS);
    gateway.ok("plugins reload");
    for (message, bears) in
        [("Compile my project", false), ("Will it rain in Oslo?", true), ("forecasts", true)]
    {
        model.say("Hello.");
        gateway.ok(&format!("chat --message '{message}'"));
        assert_eq!(
            (is_offered(&model, "forecast"), is_offered(&model, "later")),
            (bears, true),
            "{message}"
        );
    }
}

#[test]
fn an_exit_or_an_endless_loop_costs_one_call_of_one_plugin() {
    let gateway = with_moods();
    gateway.ok("plugins new hello");
    for (tool, why) in [("leave", "SystemExit"), ("die", "exit status: 3")] {
        gateway.run(&format!("tools call {tool}")).exited(1).saying(why);
        gateway.ok("tools call version");
    }
    gateway.ok("config set tools.timeout_s 5");
    let spinning = gateway.spawn("tools call spin");
    let pid = gateway.await_file("spinning");
    gateway.ok("config unset tools.timeout_s");
    gateway.ok(&by_hand("hello", json!({"name": "you"})));
    spinning.wait().exited(1).saying("no answer in 5 s");
    await_end(pid.trim());
    gateway.ok("tools call version");
}

#[test]
fn a_reload_lets_calls_finish_and_one_that_fails_keeps_the_last_good_version() {
    let gateway = with_moods();
    let patient = gateway.spawn("tools call patient");
    let pid = gateway.await_file("waiting");
    write_plugin(&gateway, "moods", &MOODS.replace("first", "second"));
    gateway.ok("plugins reload");
    assert!(gateway.ok("tools call version").contains("second"));
    gateway.write("go", "");
    assert_eq!(patient.wait().exited(0).text(), "first\n");
    await_end(pid.trim());

    for (source, why) in [
        ("\ndef register(api:\n", "moods.py:2: SyntaxError"),
        ("import not_installed", "plugins/.venv/bin/pip install not_installed"),
        ("x = 1", "no function register(api)"),
        (
            "def register(api):\n    api.register_tool('a', '', print, tier=3)",
            "moods.py:2: ValueError",
        ),
    ] {
        write_plugin(&gateway, "moods", source);
        gateway.run("plugins reload").exited(1).saying(why);
    }
    gateway.run("tools call die").exited(1);
    assert!(gateway.ok("tools call version").contains("second"));
}

#[test]
fn a_plugin_ends_with_a_gateway_that_is_killed() {
    let gateway = with_moods();
    let _spinning = gateway.spawn("tools call spin");
    let pid = gateway.await_file("spinning");
    gateway.kill();
    await_end(pid.trim());
}

#[test]
fn an_approval_that_would_not_hold_is_pointed_out() {
    let gateway = with_moods();
    gateway.ok("config set tools.ask_first web_fetch");
    let set = gateway.run("config set tools.ask_first plugin:moods").exited(0);
    set.saying("no longer has \"web_fetch\"").saying("no plugin has such a tool");
    gateway.run("config validate").exited(1).saying("plugin:moods");
    gateway.ok("config set tools.ask_first web_fetch,plugin:version");
    gateway.ok("config validate");
}
