//! Operating a gateway from another machine.

use hexis_protocol::quic::Close;
use hexis_testkit::browser::Dashboard;
use hexis_testkit::mcp::{Client, moody_server};
use hexis_testkit::peer::Peer;
use hexis_testkit::postgres::Postgres;
use hexis_testkit::provider::{Provider, Wire};
use hexis_testkit::world::{Gateway, Machine, Node, mesh};
use serde_json::json;

use crate::agent::{CHAT, await_approval, run};

pub fn laptop(gateway: &Gateway) -> Machine {
    let laptop = Machine::fresh();
    laptop.ok(&format!("login '{}'", gateway.ok("operator invite laptop")));
    laptop
}

#[test]
fn an_operator_pairs_runs_and_revokes_from_afar_and_the_record_names_them() {
    let postgres = Postgres::start();
    let (gateway, mut node) = (Gateway::on_database(&postgres.url()), Node::init("desk"));
    node.allow_script("flood", "head -c 20M /dev/urandom | tee sent; exit 3");
    let laptop = laptop(&gateway);
    node.dial(&laptop.ok("gateway url"));
    laptop.ok(&format!("node pairing approve {}", gateway.await_code(1)));
    assert!(
        laptop.run("run desk flood").exited(3).stdout == std::fs::read(node.path("sent")).unwrap()
    );
    laptop.ok("node tag desk attic");
    assert!(laptop.ok("logs gateway").contains("Approved desk"));
    laptop.ok("node revoke desk --yes");
    laptop.ok("audit verify");
    let entries = gateway.json("audit");
    let named: Vec<_> =
        entries.as_array().unwrap().iter().rev().map(|it| json!([it["kind"], it["by"]])).collect();
    let by = "operator:laptop";
    assert_eq!(
        json!(named),
        json!([
            ["operator", "cli"],
            ["pairing", by],
            ["job", by],
            ["label", by],
            ["revocation", by]
        ])
    );
    laptop.run("up").exited(1).saying("hexis logout");
}

#[test]
fn the_agent_is_set_up_and_used_from_afar_and_nothing_of_it_stays_on_the_laptop() {
    let ((gateway, node), model) = (mesh(), Provider::start(Wire::OpenAi));
    node.ok("node allow note --allow-args -- touch");
    let laptop = laptop(&gateway);
    laptop.ok(&model.init("openai"));
    laptop.ok("config set agent.user_name Ada");
    laptop.run("config set chat.max_steps many").exited(1).saying("left as it is");
    laptop.ok("tools set-cost recall 7");
    assert_eq!(laptop.json("config show"), gateway.json("config show"));
    assert_eq!(gateway.ok("config get tools.costs.recall"), "7");

    laptop.write("tea/SKILL.md", "---\nname: tea\ndescription: Brews tea.\n---\nWarm the pot.\n");
    laptop.write("tea/scripts/brew", "#!/bin/sh\n");
    laptop.shell("chmod +x tea/scripts/brew");
    laptop.ok("skills install tea");
    gateway.shell("test -x .hexis/instances/default/skills/tea/scripts/brew");
    assert!(laptop.ok("skills info tea").contains("Warm the pot."));
    laptop.ok("skills uninstall tea");
    let [python, script] = moody_server(&gateway);
    laptop.ok(&format!("tools add-mcp moody {python} --args {script}"));
    assert!(laptop.ok("tools list --server moody").contains("mcp_moody_echo"));
    laptop.ok("tools remove-mcp moody");
    laptop.ok("plugins new hello");
    assert_eq!(laptop.json("plugins list")[0]["tools"], json!(["hello"]));

    model.call("node_invoke", run("note", &["made"])).say("Done.");
    let chat = laptop.spawn(CHAT);
    laptop.ok(&format!("approvals approve {}", await_approval(&gateway)));
    assert!(chat.wait().exited(0).text().contains("Done.") && node.path("made").exists());
    laptop.ok("mcp open-nodes");
    assert!(
        Client::on_stdio(&laptop, "legacy")
            .call("node_list", json!({}))
            .to_string()
            .contains("desk")
    );
    assert_eq!(laptop.shell("ls .hexis/instances/default"), "login.toml\noperator.key\n");
}

#[test]
fn the_dashboard_on_a_laptop_outlasts_a_restart_and_not_a_revocation() {
    let (mut gateway, node) = mesh();
    node.allow_work();
    let laptop = laptop(&gateway);
    let page = Dashboard::of(&laptop);
    let following = laptop.spawn("run desk work");
    following.await_text("begun");
    gateway.restart();
    node.release();
    assert_eq!(following.wait().exited(0).text(), "begun\ndone\n");
    page.open("nodes");
    page.see("desk");

    assert_eq!(gateway.json("operator list")[0]["name"], "laptop");
    gateway.ok("operator revoke laptop --yes");
    page.see("this operator was revoked");
    laptop.run("status").exited(1).saying("revoked");
    laptop
        .run(&format!("login '{}'", gateway.ok("operator invite again")))
        .exited(1)
        .saying("hexis logout");
}

#[test]
fn an_invite_enrols_once_and_never_crosses_between_nodes_and_operators() {
    let (gateway, node) = mesh();
    let (invite, machine) = (gateway.ok("operator invite laptop"), Machine::fresh());
    let login = |machine: &Machine, url: &str| machine.run(&format!("login '{url}'"));
    login(&machine, &gateway.ok("node invite")).exited(1).saying("no operator's invite");
    login(&machine, &gateway.url()).exited(1).saying("no operator's");
    let fingerprint = gateway.json("status")["fingerprint"].as_str().unwrap().to_owned();
    login(&machine, &invite.replace(&fingerprint, &"ab".repeat(32)))
        .exited(1)
        .saying("another key");
    Node::init("other").dial(&invite).await_text("not one of this gateway's");
    node.shell("mkdir -p .hexis/instances/default; cp -p .hexis/node/node.key .hexis/instances/default/operator.key");
    login(&node, &invite).exited(1).saying("never an operator's");
    login(&gateway, &invite).exited(1).saying("hexis instance create");

    login(&machine, &format!(" {invite}\r\n")).exited(0);
    login(&Machine::fresh(), &invite).exited(1).saying("was used");
    let mut twin = Node::init_on(machine, "twin");
    twin.shell("cp -p .hexis/instances/default/operator.key .hexis/node/node.key");
    twin.dial(&gateway.url()).await_text("never a node's");

    let leaked = gateway.ok("operator invite leaked");
    gateway.ok("operator revoke leaked --yes");
    login(&Machine::fresh(), &leaked).exited(1).saying("no operator's invite");
    let spare = twin.ok("operator invite spare");
    gateway.ok("operator revoke laptop --yes");
    login(&Machine::fresh(), &spare).exited(1).saying("no operator's invite");
}

#[test]
fn the_port_that_a_command_opens_on_the_laptop_serves_no_other_program() {
    let gateway = Gateway::start();
    let laptop = laptop(&gateway);
    let following = laptop.spawn("logs -f");
    following.await_text("Join URL");
    let address =
        laptop.shell(&format!("ss -Hltnp | awk '/pid={},/ {{print $4}}'", following.pid()));
    let agent =
        ureq::Agent::config_builder().proxy(None).http_status_as_error(false).build().new_agent();
    for token in ["guess", gateway.read(".hexis/instances/default/cli.token").trim()] {
        let request = agent.get(format!("http://{}/api/status", address.trim()));
        assert_eq!(
            request.header("Authorization", format!("Bearer {token}")).call().unwrap().status(),
            401
        );
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_stranger_that_calls_itself_an_operator_is_turned_away() {
    let gateway = Gateway::start();
    let mut peer = Peer::node(&gateway.url()).await;
    peer.greet(&gateway.url(), "operator", "").await;
    assert_eq!(peer.closed().await.0, Close::Rejected);
    assert!(gateway.requests().is_empty());
}

#[test]
fn the_request_that_travels_with_a_revoked_key_s_hello_is_not_served() {
    let (gateway, node) = mesh();
    node.allow_work();
    node.release();
    let laptop = laptop(&gateway);
    laptop.ok("run desk work");
    gateway.ok("operator revoke laptop --yes");
    laptop.run("run desk work").exited(125).saying("revoked");
    assert_eq!((gateway.jobs().len(), node.runs()), (1, 1));
}
