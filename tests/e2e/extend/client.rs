//! Hexis as a client of the gateway's MCP servers.

use hexis_testkit::mcp::{FILESYSTEM_SERVER, http_server, moody_server, sse_server};
use hexis_testkit::wait_until;
use hexis_testkit::world::{Gateway, Machine};
use rustix::process::Signal;
use serde_json::{Value, json};

use super::{await_end, is_offered, starts};
use crate::agent::grants::is_unasked;
use crate::agent::{CHAT, agent, await_approval, by_hand};

const ECHO: &str = r#"tools call mcp_moody_echo --args '{"text": "hello"}'"#;

pub fn add_moody(machine: &Machine, rest: &str) {
    let [python, script] = moody_server(machine);
    machine.ok(&format!("tools add-mcp moody {python} --args -u {script} {rest}"));
}

#[test]
fn the_model_loads_the_real_filesystem_server_and_reads_a_file_once_approved() {
    let (gateway, model) = agent();
    gateway.write("docs/plan.txt", "Buy a kettle.");
    gateway.ok(&format!("tools add-mcp fs-server {} --args docs", *FILESYSTEM_SERVER));
    let (tool, path) =
        ("mcp_fs-server_read_text_file", json!({"path": gateway.path("docs/plan.txt")}));
    model.call(tool, path.clone()).call("use_skill", json!({"name": "mcp-fs-server"}));
    model.call(tool, path).say("A kettle.");
    let chat = gateway.spawn(CHAT);
    gateway.ok(&format!("approvals approve {}", await_approval(&gateway)));
    chat.wait().exited(0);

    let (first, results) = (model.requests()[0].body.to_string(), model.results());
    assert!(first.contains("- mcp-fs-server: ") && !first.contains(tool));
    assert!(results[0].contains("not among your tools") && is_offered(&model, tool));
    assert_eq!(results[2], "Buy a kettle.");
    let outside = by_hand(tool, json!({"path": "/etc/passwd"}));
    gateway.run(&format!("{outside} --yes")).exited(1).saying("Access denied");
    gateway.run(&by_hand(tool, json!({"path": 7}))).exited(1).saying("arguments of");
}

#[test]
fn a_server_starts_when_it_is_needed_and_ends_with_its_entry_or_the_gateway() {
    let (gateway, model) = agent();
    add_moody(&gateway, "--no-approval");
    model.say("Hello.");
    gateway.ok(CHAT);
    gateway.run("tools list").exited(0).saying("moody is not connected");
    assert_eq!(starts(&gateway).len(), 0);
    assert_eq!(gateway.json("tools list --server moody").as_array().unwrap().len(), 8);
    assert_eq!(gateway.ok(ECHO), "hello");
    gateway.ok("tools remove-mcp moody");
    await_end(&starts(&gateway)[0]);
    gateway.run(ECHO).exited(1).saying("there is no tool");

    add_moody(&gateway, "--no-approval");
    let _hanging = gateway.spawn("tools call mcp_moody_hang");
    gateway.await_file("hanging");
    gateway.process.end(Signal::TERM).exited(0);
    await_end(&starts(&gateway)[1]);
}

#[test]
fn the_two_settings_offer_a_servers_tools_with_no_skill() {
    let (mut gateway, model) = agent();
    add_moody(&gateway, "");
    gateway.ok("config set mcp.expose_unbound true");
    model.say("Hello.").say("Hello.");
    gateway.ok(CHAT);
    assert!(is_offered(&model, "mcp_moody_mutate"));
    gateway.ok("config unset mcp.expose_unbound");
    gateway.ok("config set mcp.skill_gated false");
    gateway.restart();
    wait_until("it to connect unasked", || (starts(&gateway).len() == 2).then_some(()));
    gateway.ok(CHAT);
    assert!(is_offered(&model, "mcp_moody_mutate"));
}

#[test]
fn a_server_gets_its_own_arguments_and_environment_and_the_machines_proxy_and_locale() {
    let mut machine = Machine::fresh();
    machine.set_env([("PRIVATE", "1"), ("PASSED", "2"), ("all_proxy", "socks://127.0.0.1:9")]);
    let of_machine = [
        ("https_proxy", "http://127.0.0.1:9"),
        ("NO_PROXY", ".lan"),
        ("NODE_EXTRA_CA_CERTS", "/ca.pem"),
        ("LC_TIME", "C"),
        ("TZ", "Asia/Tokyo"),
    ];
    machine.set_env(of_machine);
    let gateway = Gateway::start_on(machine, "");
    add_moody(&gateway, "'a b' --flag --env KEY=s3cret=x PASSED --no-approval -- --env");
    let seen: Value = serde_json::from_str(&gateway.ok("tools call mcp_moody_look")).unwrap();
    assert_eq!(
        (&seen["args"], &seen["capabilities"]),
        (&json!(["a b", "--flag", "--env"]), &json!({}))
    );
    let mut env = seen["env"].as_object().unwrap().clone();
    for (name, value) in of_machine {
        assert_eq!(env.remove(name), Some(json!(value)));
    }
    assert_eq!(env.remove("all_proxy"), Some(json!("socks5://127.0.0.1:9")));
    // Python sets LC_CTYPE itself.
    env.retain(|name, _| !["HOME", "PATH", "LC_CTYPE"].contains(&name.as_str()));
    assert_eq!(Value::from(env), json!({"KEY": "<redacted>", "PASSED": "2"}));
    for shown in ["tools status --json", "config show", "skills info mcp-moody"] {
        assert!(!gateway.ok(shown).contains("s3cret"));
    }
}

#[test]
fn a_tool_that_changes_loses_its_grants_and_a_waiting_approval() {
    let gateway = Gateway::start();
    add_moody(&gateway, "");
    assert!(!is_unasked(&gateway, ECHO));
    let waiting = gateway.spawn(&format!("{ECHO} --context voice"));
    let approval = await_approval(&gateway);
    for tool in ["echo", "look"] {
        gateway.ok(&format!("approvals grant mcp_moody_{tool}"));
    }
    assert!(is_unasked(&gateway, ECHO));

    gateway.ok("tools call mcp_moody_mutate --yes");
    wait_until("the change", || {
        gateway.ok("approvals grants").contains("has changed").then_some(())
    });
    gateway.ok(&format!("approvals approve {approval}"));
    waiting.wait().exited(1).saying("nothing was run");
    assert!(!is_unasked(&gateway, ECHO));
    assert!(is_unasked(&gateway, "tools call mcp_moody_look"));
    add_moody(&gateway, "another --replace");
    assert!(!is_unasked(&gateway, "tools call mcp_moody_look"));
}

#[test]
fn a_server_that_crashes_floods_or_hangs_costs_one_call() {
    let gateway = Gateway::start();
    add_moody(&gateway, "--no-approval");
    for (tool, why) in [("crash", "out of cheese"), ("flood", "limit"), ("chatter", "flood")] {
        gateway.run(&format!("tools call mcp_moody_{tool}")).exited(1).saying(why);
        assert_eq!(gateway.ok(ECHO), "hello");
    }
    for tool in ["ignore", "hang"] {
        gateway.ok("config set tools.timeout_s 3");
        gateway.run(&format!("tools call mcp_moody_{tool}")).exited(1).saying("no answer in 3 s");
        gateway.ok("config unset tools.timeout_s");
        assert_eq!(gateway.ok(ECHO), "hello");
    }
    let mut earlier = starts(&gateway);
    earlier.pop();
    assert!(earlier.len() >= 4);
    earlier.iter().for_each(|pid| await_end(pid));
}

#[test]
fn a_server_at_a_url_gets_its_headers_on_either_transport() {
    let gateway = Gateway::start();
    for start in [http_server, sse_server] {
        let (server, url) = start(&gateway);
        let add = format!("{} --yes", by_hand("mcp_sums_add", json!({"a": 2, "b": 3})));
        gateway.ok(&format!("tools add-mcp sums {url} --replace"));
        gateway.run(&add).exited(1).saying("403");
        gateway.ok(&format!("tools add-mcp sums {url} --header 'X-Key: sesame' --replace"));
        assert_eq!([gateway.ok(&add), gateway.ok(&add)], ["5", "5"]);
        server.end(Signal::KILL);
        gateway.run(&add).exited(1).saying("the MCP server sums");
    }
}

#[test]
fn a_server_that_cannot_work_is_refused_and_nothing_is_stored() {
    let machine = Machine::fresh();
    machine.ok("tools add-mcp a cat");
    for (rest, why) in [
        ("b 'npx -y server'", "apart from it. For --args"),
        ("a cat", "--replace"),
        ("a_b cat", "told apart"),
        ("b cat --header 'A: b'", "URL"),
        ("b http://127.0.0.1:1/mcp --env A=b", "--header"),
    ] {
        machine.run(&format!("tools add-mcp {rest}")).exited(1).saying(why);
    }
    machine.run("tools add-mcp ../b cat").exited(2);
    machine.run("tools remove-mcp b").exited(1).saying("no MCP server");
    assert_eq!(machine.json("tools status")["mcp_servers"].as_object().unwrap().len(), 1);
}
