//! Each check, with the thing broken.

use std::net::UdpSocket;
use std::path::Path;

use hexis_testkit::audio::Audio;
use hexis_testkit::display::Desktop;
use hexis_testkit::postgres::Postgres;
use hexis_testkit::provider::{Provider, Wire};
use hexis_testkit::world::{Gateway, Machine, Node, mesh, own_address, relayed_mesh};
use hexis_testkit::{speech, wait_until};
use serde_json::{Value, json};

use super::up;

fn checks(machine: &Machine, flags: &str) -> Vec<Value> {
    let ended = machine.run(&format!("doctor --json {flags}"));
    let report: Value = serde_json::from_slice(&ended.stdout).expect(&ended.stderr);
    let checks = report["checks"].as_array().unwrap().clone();
    ended.exited(checks.iter().any(|check| check["status"] == "failed").into());
    checks
}

#[track_caller]
pub fn finding(machine: &Machine, name: &str, status: &str, detail: &str) -> Value {
    let checks = checks(machine, "");
    let fits = |it: &&Value| {
        it["name"] == name
            && it["status"] == status
            && it["detail"].as_str().unwrap().contains(detail)
    };
    let found = checks.iter().find(fits).cloned();
    found.unwrap_or_else(|| panic!("no {status} {name} with {detail:?} in {:#}", json!(checks)))
}

/// Returns the command that is to mend it.
#[track_caller]
pub fn failure(machine: &Machine, name: &str, detail: &str) -> String {
    finding(machine, name, "failed", detail)["fix"].as_str().unwrap().to_owned()
}

/// Runs the command that a failure ends with, which must put an end to it.
#[track_caller]
pub fn mend(machine: &Machine, name: &str, detail: &str) {
    let folder = Path::new(&Machine::hexis()).parent().unwrap().display().to_string();
    machine.shell(&format!("PATH={folder}:$PATH; {}", failure(machine, name, detail)));
    let left: Vec<_> = checks(machine, "");
    assert!(!left.iter().any(|it| it["name"] == name && it["status"] == "failed"), "{left:#?}");
}

/// Changes what a running process has published of itself.
fn edit_report(machine: &Machine, path: &str, field: &str) {
    let mut report: Value = serde_json::from_str(&machine.read(path)).unwrap();
    report[field] = json!("0.0.1");
    machine.write(path, report.to_string());
}

#[test]
fn a_sound_machine_passes_and_an_empty_one_is_told_where_to_begin() {
    let machine = Machine::fresh();
    assert_eq!(failure(&machine, "setup", "neither"), "hexis up --node");
    assert!(!machine.path(".hexis").exists());
    machine.ok(&format!("{} --node", up()));
    machine.ok("node allow hello -- echo hello");
    let said = machine.ok("doctor --demo");
    for name in ["gateway.database", "gateway.udp", "node.udp", "node.peer", "alias.hello", "demo."]
    {
        assert!(
            said.lines().any(|line| line.contains(name) && line.trim().starts_with("ok")),
            "{said}"
        );
    }
}

#[test]
fn the_commands_for_open_files_a_stopped_gateway_and_a_taken_port_mend_them() {
    let (machine, address) = (Machine::fresh(), own_address());
    machine.ok(&format!("up --listen {address}:43817 --api {address}:0"));
    machine.ok("node init");
    for (change, name, detail) in [
        ("644 .hexis/instances/default/gateway.key", "gateway.files", "gateway.key"),
        ("755 .hexis/instances/default", "gateway.files", "open to other users"),
        ("640 .hexis/node/node.key", "node.files", "node.key"),
        ("606 .hexis/node/policy.toml", "node.files", "can change"),
    ] {
        machine.shell(&format!("chmod {change}"));
        mend(&machine, name, detail);
    }
    edit_report(&machine, ".hexis/instances/default/gateway.json", "version");
    mend(&machine, "gateway.version", "0.0.1");
    machine.ok("down");
    mend(&machine, "gateway.process", "not running");
    machine.ok("down");
    let _taken = UdpSocket::bind((address, 43817)).unwrap();
    mend(&machine, "gateway.listen", "in use");

    machine.ok(&format!("up --advertise {address}:43817"));
    failure(&machine, "gateway.udp", "does not answer");
}

#[test]
fn a_damaged_or_absent_database_is_found() {
    let gateway = Gateway::start();
    gateway.ok("down");
    gateway.shell(&format!(
        "dd if=/dev/urandom of={}/hexis.db bs=4096 seek=8 count=8 conv=notrunc",
        Gateway::FOLDER
    ));
    assert_eq!(failure(&gateway, "gateway.database", "hexis.db"), "hexis restore BACKUP");

    let mut postgres = Postgres::start();
    let gateway = Gateway::on_database(&postgres.url());
    finding(&gateway, "gateway.database", "ok", "postgres");
    postgres.crash(|| assert!(failure(&gateway, "gateway.database", "").contains("postgresql")));
}

#[test]
fn a_lost_key_or_database_is_found_and_never_replaced_in_silence() {
    let (mut machine, folder) = (Machine::fresh(), Gateway::FOLDER);
    machine.ok(&up());
    machine.ok("down");
    for (file, name, why) in [
        ("gateway.key", "gateway.key", "is gone"),
        ("hexis.db", "gateway.database", "missing or empty"),
    ] {
        machine.shell(&format!("mv {folder}/{file} aside"));
        assert_eq!(failure(&machine, name, why), "hexis restore BACKUP");
        machine.run("up").exited(1).saying(why);
        machine.shell(&format!("test ! -e {folder}/{file}; mv aside {folder}/{file}"));
    }
    machine.shell(&format!("rm {folder}/hexis.db; mv .hexis moved"));
    machine.set_env([("HEXIS_HOME", machine.path("moved").to_str().unwrap())]);
    machine.run("up").exited(1).saying("`hexis -i default reset`");
    machine.ok("reset --yes");
    machine.shell("mv moved/instances/default/gateway.key aside");
    for command in ["up", "backup", "reset --yes"] {
        machine.run(command).exited(1).saying("is gone");
    }
    machine.shell("mv aside moved/instances/default/gateway.key");
    machine.ok("up");
}

#[test]
fn a_harmless_fault_gets_a_harmless_command() {
    let (machine, folder) = (Machine::fresh(), Gateway::FOLDER);
    machine.ok(&format!("{} --node", up()));
    let fixes = || -> Vec<Value> {
        let failed = checks(&machine, "").into_iter().filter(|it| it["status"] == "failed");
        failed.map(|it| it["fix"].clone()).collect()
    };
    machine.shell(&format!("cd {folder}; mkdir -m 500 plugins; install -m 0 /dev/null notes"));
    machine.write(&format!("{folder}/cli.token"), "junk");
    assert_eq!(fixes(), ["hexis down; hexis up"]);
    mend(&machine, "gateway.process", "token");
    machine.ok("down");
    assert_eq!(fixes(), ["hexis up", "hexis up", "hexis down; hexis up"]);
    for (file, name) in
        [(&*format!("{folder}/hexis.db"), "gateway.files"), (".hexis/node/node.key", "node.files")]
    {
        machine.shell(&format!("chmod 000 {file}"));
        mend(&machine, name, "closed to its owner");
    }
    machine.write(".hexis/node/node.toml", "");
    assert!(failure(&machine, "node.key", "name").ends_with("node.toml"));
    machine.write(&format!("{folder}/skills/tea/SKILL.md"), "Tea");
    assert!(failure(&machine, "agent.settings", "tea").ends_with("SKILL.md"));

    let gateway = Gateway::start_on(Machine::with_small_disk(), "");
    gateway.fill_disk(true);
    assert!(failure(&gateway, "gateway.files", "full").starts_with("df "));
}

#[test]
fn a_node_finds_blocked_udp_a_stopped_daemon_and_other_versions() {
    let (gateway, node, relay) = relayed_mesh();
    wait_until("the gateway's version", || {
        node.read(".hexis/node/daemon.json").contains(r#""gateway_version":""#).then_some(())
    });
    edit_report(&node, ".hexis/node/daemon.json", "gateway_version");
    finding(&node, "node.peer", "warning", "0.0.1");
    edit_report(&node, ".hexis/node/daemon.json", "version");
    failure(&node, "node.version", "0.0.1");
    node.stop();
    gateway.await_online("desk", false);
    finding(&gateway, "gateway.nodes", "warning", "desk");
    assert_eq!(failure(&node, "node.daemon", "not running"), "hexis node run");
    relay.cut();
    assert!(failure(&node, "node.udp", "UDP").contains("/udp"));

    let mut waiting = Node::init("new");
    failure(&waiting, "node.gateway", "joined none");
    waiting.dial(&gateway.url()).await_text("pairing approve");
    assert!(failure(&waiting, "node.daemon", "waits").contains(&gateway.await_code(1)));
}

#[test]
fn an_alias_that_cannot_run_and_a_broken_policy_are_named() {
    let (gateway, node) = mesh();
    node.shell("mkdir site; cp /bin/true 'my tool'");
    node.ok("node allow tool --cwd site -- './my tool'");
    node.shell("chmod a-x 'my tool'");
    mend(&node, "alias.tool", "not executable");
    node.shell("rmdir site");
    mend(&node, "alias.tool", "folder");
    node.shell("rm 'my tool'");
    failure(&node, "alias.tool", "is gone");
    node.write("my tool", "#!/bin/sh\r\necho hello\r\n");
    node.shell("chmod u+x 'my tool'");
    mend(&node, "alias.tool", "Windows line ends");
    assert_eq!(gateway.ok("run desk tool"), "hello");
    node.write("my tool", "#!/bin/gone -x\n");
    failure(&node, "alias.tool", "/bin/gone");

    node.write(Node::POLICY, "capabilites = []");
    assert!(failure(&node, "node.policy", "`capabilities`").ends_with("policy.toml"));
    wait_until("the gateway to hear", || gateway.nodes()[0]["problem"].is_string().then_some(()));
    failure(&gateway, "gateway.nodes", "desk");
}

#[test]
fn the_display_is_tried_as_the_daemon_would_find_it() {
    let plan = Desktop::plan_x11();
    let (_gateway, mut node) = crate::screen::mesh_with_screen(plan.env());
    node.set_env([("DISPLAY", "")]);
    failure(&node, "node.display", "no X server");
    let _desktop = plan.start();
    finding(&node, "node.display", "ok", "2");
}

#[test]
fn a_missing_microphone_and_missing_models_are_found() {
    let (mut node, models) = (Node::init("desk"), speech::env());
    let (_processor, audio) = (speech::turn_on_processor(), Audio::start());
    node.set_env(models.into_iter().chain(audio.env()));
    node.ok("node wake setup -y");
    finding(&node, "voice.microphone", "ok", "");
    drop(audio);
    let empty = node.path("empty");
    node.set_env([("XDG_CACHE_HOME", empty.to_str().unwrap())]);
    failure(&node, "voice.microphone", "");
    assert!(failure(&node, "voice.models", "").contains("setup"));
}

#[test]
fn the_agent_s_model_and_each_tool_that_cannot_be_reached_are_named() {
    let (gateway, model) = (Gateway::start(), Provider::start(Wire::OpenAi));
    finding(&gateway, "agent.settings", "warning", "no model");
    gateway.ok(&model.init("openai"));
    model.pass_probe().fail(401, &[], json!({"error": {"message": "Bad key"}}));
    assert!(
        checks(&gateway, "").iter().all(|it| it["status"] != "failed")
            && model.requests().is_empty()
    );
    for status in ["ok", "failed"] {
        let checks = checks(&gateway, "--llm");
        assert_eq!(checks.iter().find(|it| it["name"] == "agent.llm").unwrap()["status"], status);
    }

    finding(&gateway, "tool.web_search", "warning", "no search engine");
    gateway.ok("tools enable web_search");
    failure(&gateway, "tool.web_search", "no search engine");
    gateway.ok(&format!("config set web.searxng_url http://{}:9", own_address()));
    failure(&gateway, "tool.web_search", "does not answer");
    gateway.ok("tools add-mcp gone false");
    failure(&gateway, "mcp.gone", "");
    gateway.write(&format!("{}/plugins/bad/bad.py", Gateway::FOLDER), "def register(:\n");
    gateway.run("plugins reload");
    failure(&gateway, "plugin.bad", "bad.py:1");
    gateway.write(&format!("{}/plugins/bad/bad.py", Gateway::FOLDER), "import absent_module\n");
    gateway.run("plugins reload");
    assert!(failure(&gateway, "plugin.bad", "absent_module").starts_with("python3 -m venv"));
    gateway.give_model();
    gateway.shell(&format!("truncate -s -1 {}/*.onnx", Machine::MODEL));
    assert_eq!(failure(&gateway, "agent.embeddings", "damaged"), "hexis memory pull");
    gateway.write(&format!("{}/config.toml", Gateway::FOLDER), "[chat]\nmax_step = 3");
    failure(&gateway, "agent.settings", "`max_steps`");
}
