//! One call, one approval and one grant for many nodes.

use hexis_testkit::mcp::Client;
use hexis_testkit::postgres::Postgres;
use hexis_testkit::wait_until;
use hexis_testkit::world::{Gateway, Node};
use serde_json::{Value, json};

use super::grants::is_unasked;
use super::{CHAT, agent, await_approval, by_hand};

pub const CHECKS: [&str; 3] = ["disk", "load", "updates"];

/// A node with the tag `lab` and the alias `work`. Each of its [`CHECKS`] prints its own name and
/// the node's, and adds that to the file `checks`.
pub fn lab_node(gateway: &Gateway, name: &str) -> Node {
    let mut node = Node::init(name);
    for alias in CHECKS {
        node.allow_script(alias, &format!("echo {alias} of {name} | tee -a checks"));
    }
    node.allow_work();
    node.join(gateway);
    wait_until("its aliases", || {
        let offers = |it: &Value| it["name"] == name && it["aliases"].get(CHECKS.len()).is_some();
        gateway.nodes().into_iter().find(offers)
    });
    gateway.ok(&format!("node tag {name} lab"));
    node
}

pub fn lab(gateway: &Gateway) -> [Node; 3] {
    ["attic", "desk", "nas"].map(|name| lab_node(gateway, name))
}

pub fn on_lab(alias: &str) -> Value {
    json!({"tag": "lab", "action": "system.run", "command": alias})
}

fn call_lab(alias: &str) -> String {
    by_hand("node_invoke", on_lab(alias))
}

#[test]
fn one_approval_shows_each_argv_and_runs_on_the_nodes_that_had_the_tag_then() {
    let (gateway, model) = agent();
    let nodes = lab(&gateway);
    model.call("node_invoke", on_lab("disk")).say("All is well.");
    let chat = gateway.spawn(CHAT);
    let approval = await_approval(&gateway);
    for shown in [chat.await_text("To decide"), gateway.ok("approvals"), gateway.ok("inbox")] {
        for name in ["attic", "desk", "nas"] {
            let argv = format!(r#""-c", "echo disk of {name} | tee -a checks"]"#);
            let is_it =
                |line: &str| line.contains(&format!("on {name} (")) && line.ends_with(&argv);
            assert!(shown.lines().any(is_it), "{shown}");
        }
    }
    let late = lab_node(&gateway, "late");
    let call = gateway.json(&format!("approvals approve {approval}"));
    chat.wait().exited(0);

    assert!(call["node"].is_null() && call["argv"].is_null(), "{call}");
    for job in call["jobs"].as_array().unwrap() {
        let ran = gateway.job(job["job"].as_str().unwrap());
        assert_eq!((&ran["node"], &ran["argv"]), (&job["node"], &job["argv"]));
        let name = job["node"].as_str().unwrap();
        assert!(model.results()[0].contains(&format!("  | disk of {name}")));
        assert_eq!(
            gateway.json(&format!("audit list --kind approval --node {name}"))[0]["argv"],
            job["argv"]
        );
    }
    assert!(nodes.iter().all(|node| node.read("checks").lines().count() == 1));
    assert_eq!((late.read("checks").as_str(), gateway.jobs().len()), ("", 3));
    gateway.ok("audit verify");
}

#[test]
fn the_jobs_run_side_by_side_and_a_cancel_ends_them_all() {
    let (gateway, model) = agent();
    let nodes = lab(&gateway);
    gateway.ok("approvals grant --tag lab --alias work");
    model.call("node_invoke", on_lab("work"));
    let chat = gateway.spawn(CHAT);
    nodes.iter().for_each(|node| drop(node.await_work()));
    chat.end(rustix::process::Signal::INT).exited(130);
    for job in gateway.jobs() {
        gateway.await_state(job["id"].as_str().unwrap(), "cancelled");
    }
}

#[test]
fn an_offline_a_refusing_and_a_failing_node_are_reported_and_stop_no_other() {
    let gateway = Gateway::start();
    let ([attic, desk, nas], shed) = (lab(&gateway), lab_node(&gateway, "shed"));
    attic.stop();
    desk.ok("node disallow disk");
    shed.allow_script("disk", "echo 'nas: failed'; echo full >&2; exit 3");
    let caller = gateway.spawn(&call_lab("disk"));
    let shown = caller.await_text("To decide");
    assert!(shown.contains("nothing on attic: it is offline"), "{shown}");
    gateway.ok(&format!("approvals approve {}", await_approval(&gateway)));
    let said = caller.wait().exited(0).text();
    for part in [
        "4 nodes: 1 succeeded, 1 failed, 2 not run.",
        "\nattic: not run, it is offline",
        "\ndesk: not run, it refused: ",
        "\nnas: succeeded",
        "\nshed: failed, exit code 3",
        "\n  | nas: failed\n  | stderr: full",
    ] {
        assert!(said.contains(part), "{part}: {said}");
    }
    assert_eq!(nas.read("checks"), "disk of nas\n");

    let named = |nodes: Value| json!({"nodes": nodes, "action": "system.run", "command": "disk"});
    for (arguments, why) in [
        (named(json!(["attic", "desk"])), "no node takes it"),
        (named(json!(["nas", "nowhere"])), "there is no node"),
        (named(json!([])), "one of node, nodes and tag"),
        (json!({"tag": "lab", "node": "nas", "action": "system.run", "command": "disk"}), "one of"),
        (json!({"tag": "lap", "action": "system.run", "command": "disk"}), "Tags in use: lab"),
        (json!({"tag": "lab", "action": "screen.capture"}), "takes one node"),
    ] {
        gateway.run(&format!("{} --yes", by_hand("node_invoke", arguments))).exited(1).saying(why);
    }
    gateway.ok(&format!("{} --yes", by_hand("node_invoke", named(json!(["nas", "NAS"])))));
    assert_eq!(nas.read("checks").lines().count(), 2);
}

#[test]
fn long_outputs_share_the_limit_and_each_can_be_had_afterwards() {
    let gateway = Gateway::start();
    let nodes = lab(&gateway);
    for (number, node) in nodes.iter().enumerate() {
        node.allow_script("disk", &format!("echo first{number}; seq 5000; echo last{number}"));
    }
    gateway.ok("config set tools.max_output_bytes 1500");
    let said = gateway.ok(&format!("{} --yes", call_lab("disk")));
    assert!(said.len() <= 1500 && !said.contains("too long"), "{said}");
    assert!(
        (0..3)
            .all(|it| said.contains(&format!("first{it}")) && said.contains(&format!("last{it}")))
    );
    let id = said.split(r#"{"id":""#).nth(1).unwrap()[..8].to_owned();
    let one = gateway.ok(&by_hand("node_job", json!({"id": id, "node": "desk"})));
    assert!(one.contains("first1\n1\n2\n") && one.contains("\n100\n"), "{one}");
    let states = gateway.ok(&by_hand("node_job", json!({"id": id, "from": 2})));
    assert_eq!(states, "desk: succeeded\nnas: succeeded");
}

#[test]
fn without_an_approval_each_job_needs_some_grant_and_always_grants_them_all() {
    let (gateway, model) = agent();
    let nodes = lab(&gateway);
    gateway.ok("approvals grant --node attic,desk --alias disk");
    assert!(!is_unasked(&gateway, &call_lab("disk")));
    assert_eq!(gateway.jobs().len(), 0);
    gateway.ok("approvals grant --node nas --alias disk,load");
    assert!(is_unasked(&gateway, &call_lab("disk")));
    assert!(gateway.json("tools log")[0]["reason"].as_str().unwrap().starts_with("by the grants "));

    model
        .call("node_invoke", on_lab("updates"))
        .call("node_invoke", on_lab("updates"))
        .say("Twice.");
    let chat = gateway.spawn_on_terminal(CHAT);
    chat.await_text("[y/N]");
    chat.type_keys("a\r");
    chat.wait().exited(0);
    assert!(nodes.iter().all(|node| node.read("checks").matches("updates").count() == 2));
    assert_eq!(gateway.json("approvals grants")[2]["covers"].as_array().unwrap().len(), 3);
}

#[test]
fn a_tag_grant_binds_each_node_and_rule_as_they_stood_until_one_revoke() {
    let postgres = Postgres::start();
    for gateway in [Gateway::start(), Gateway::on_database(&postgres.url())] {
        let [_attic, desk, nas] = lab(&gateway);
        desk.ok("node disallow load");
        let granting = gateway.run("approvals grant --tag lab --alias disk --alias load --json");
        let granting =
            granting.exited(0).saying("load is not offered, and so not granted, on: desk");
        let grant: Value = serde_json::from_str(&granting.text()).unwrap();
        assert_eq!((&grant["tag"], grant["covers"].as_array().unwrap().len()), (&json!("lab"), 5));
        assert!(is_unasked(&gateway, &call_lab("disk")) && is_unasked(&gateway, &call_lab("load")));
        assert!(!is_unasked(&gateway, &call_lab("updates")));

        let _late = lab_node(&gateway, "late");
        assert!(!is_unasked(&gateway, &call_lab("disk")));
        gateway.ok("node untag late lab");
        nas.allow_script("disk", "echo changed");
        assert!(
            !is_unasked(&gateway, &call_lab("disk")) && is_unasked(&gateway, &call_lab("load"))
        );
        let listed = wait_until("one rule to be outdated", || {
            Some(gateway.ok("approvals grants")).filter(|it| it.contains("5, of which 1 outdated"))
        });
        let is_it = |line: &str| line.contains("nas") && line.contains("nothing: disk has changed");
        assert!(listed.lines().any(is_it) && listed.contains("tag lab"), "{listed}");
        assert_eq!(gateway.json("approvals grants")[0]["outdated"], false);
        assert!(gateway.run("doctor").text().contains("no longer covers 1 of its 5 rules"));

        gateway.ok(&format!("approvals revoke {}", grant["id"]));
        assert!(!is_unasked(&gateway, &call_lab("load")));
        gateway.ok("audit verify");
    }
}

#[test]
fn a_grant_for_many_that_would_miss_what_it_names_is_refused() {
    let gateway = Gateway::start();
    let (_desk, nas) = (lab_node(&gateway, "desk"), lab_node(&gateway, "nas"));
    nas.ok("node disallow load");
    for (rest, code, why) in [
        ("--tag lap --alias disk", 1, "no node has the tag lap"),
        ("--tag lab --alias disk,dusk", 1, "offers the alias dusk"),
        ("--tag lab", 1, "one alias"),
        ("--node desk,nas --alias load", 1, "nas offered no alias"),
        ("--node desk --tag lab --alias disk", 2, "cannot be used with"),
        ("shell --tag lab", 1, "reaches no node"),
    ] {
        gateway.run(&format!("approvals grant {rest}")).exited(code).saying(why);
    }
    assert_eq!(gateway.json("approvals grants"), json!([]));
}

#[test]
fn a_tag_grant_outlasts_a_backup_and_serves_an_mcp_client() {
    let mut gateway = Gateway::start();
    let _nodes = lab(&gateway);
    gateway.ok("mcp open-nodes");
    let grant = gateway.json("approvals grant --tag lab --alias disk,load --context mcp");
    gateway.ok("backup copy");
    gateway.process.end(rustix::process::Signal::TERM);
    let restored = gateway.ok("restore copy --yes");
    assert_eq!(restored.matches(r#""load" on "#).count(), 3, "{restored}");
    gateway.restart();
    for name in ["attic", "desk", "nas"] {
        gateway.await_online(name, true);
    }
    assert_eq!(gateway.json("approvals grants"), json!([grant]));
    let result = Client::on_stdio(&gateway, "auto").call("node_invoke", on_lab("load"));
    assert!(result["content"][0]["text"].as_str().unwrap().starts_with("3 nodes: 3 succeeded."));
}
