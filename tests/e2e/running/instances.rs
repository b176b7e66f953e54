use hexis_testkit::postgres::Postgres;
use hexis_testkit::world::{Gateway, Machine, Node, mesh};
use serde_json::json;

use super::{column, up};

#[test]
fn two_instances_run_at_once_and_share_nothing() {
    let machine = Machine::with_own_network();
    machine.ok("instance create work -d 'For the office'");
    machine.ok("up");
    machine.ok("-i work up --node");
    machine.ok("memory add 'At home'");
    machine.ok("memory add 'At work' -i work");
    let (home, work) = (machine.json("status"), machine.json("-i work status"));
    for field in ["fingerprint", "listen", "api", "pid", "database"] {
        assert_ne!(home[field], work[field], "{field}");
    }
    assert_eq!(column(&machine, "instance list", "running"), [true, true]);

    machine.ok("instance use work");
    assert_eq!(machine.ok("instance current"), "work");
    assert_eq!(column(&machine, "memory list", "content"), ["At work"]);
    machine.ok("-i default down");
    assert_eq!(machine.json("node status")["nodes"][0]["online"], true);

    machine.run("instance delete work").exited(1).saying("--force");
    machine.ok("instance delete work --force --reason 'Left the job'");
    assert_eq!(machine.ok("instance current"), "default");
    assert_eq!(machine.json("ps"), json!([]));
    assert!(machine.read(".hexis/instances.log").contains("Left the job"));
    assert!(machine.path(".hexis/node/node.key").exists());
    machine.ok("up");
    assert_eq!(column(&machine, "memory list", "content"), ["At home"]);
}

#[test]
fn a_wrong_name_makes_and_deletes_nothing() {
    let machine = Machine::fresh();
    machine.ok("instance create work");
    machine.run("instance create work").exited(1).saying("exists already");
    machine.run("-i wrok up").exited(1).saying("`work`");
    machine.run("instance use wrok").exited(1).saying("no instance");
    machine.run("instance clone work copy").exited(1).saying("no gateway has run");
    for name in ["..", "a/b", "''"] {
        machine.run(&format!("instance delete {name} --force")).exited(2);
    }
    assert_eq!(machine.shell("ls .hexis/instances"), "work\n");
}

#[test]
fn a_clone_remembers_and_lets_nobody_in() {
    let (gateway, _node) = mesh();
    gateway.ok("memory add 'Kept'");
    gateway.ok("tokens create script --scope admin");
    gateway.ok("config set agent.user_name Owner");
    gateway.ok("instance clone default copy");
    gateway.ok("-i copy up");
    assert_ne!(
        gateway.json("-i copy status")["fingerprint"],
        gateway.json("status")["fingerprint"]
    );
    assert_eq!(column(&gateway, "-i copy memory list", "content"), ["Kept"]);
    assert_eq!(column(&gateway, "-i copy tokens list", "name"), ["cli"]);
    assert_eq!(gateway.ok("-i copy config get agent.user_name"), "Owner");
    assert_eq!(gateway.json("-i copy node status")["nodes"], json!([]));
    gateway.ok("-i copy audit verify");
}

#[test]
fn an_imported_database_is_used_where_it_is_and_outlasts_its_instance() {
    let (mut node, gateway, machine) = (Node::init("desk"), Gateway::start(), Machine::fresh());
    node.join(&gateway);
    let fingerprint = gateway.json("status")["fingerprint"].clone();
    gateway.ok("down");
    let [file, key] =
        ["hexis.db", "gateway.key"].map(|name| gateway.path(Gateway::FOLDER).join(name));
    let import = format!("--database {} --key {}", file.display(), key.display());
    machine.run("instance import old --database missing.db").exited(1).saying("missing.db");
    machine.ok(&format!("instance import old {import}"));
    machine.run(&format!("instance import again {import}")).exited(1).saying("belongs to");
    machine.ok("-i old up");
    assert_eq!(machine.json("-i old status")["fingerprint"], fingerprint);
    assert_eq!(machine.json("-i old node status")["nodes"][0]["name"], "desk");
    machine.run("instance delete old --force").exited(0).saying("stays");
    assert!(file.exists());
}

#[test]
fn one_instance_neither_uses_nor_deletes_another_s_file() {
    let gateway = Gateway::start();
    gateway.ok("instance create work");
    let file = gateway.path(Gateway::FOLDER).join("hexis.db");
    gateway.shell(&format!("ln -s {} link", Gateway::FOLDER));
    let folder = gateway.path(Gateway::FOLDER);
    for spelt in [&file, &gateway.path("link/hexis.db"), &folder.join("../default/.//hexis.db")] {
        let taken = format!("-i work up --database sqlite:{}", spelt.display());
        gateway.run(&taken).exited(1).saying("belongs to the instance default");
    }
    gateway.ok("down");
    gateway.shell(&format!("cp {} .hexis/instances/work/old.db", file.display()));
    gateway.ok("instance import old --database .hexis/instances/work/old.db");
    gateway.run("instance delete work --force").exited(1).saying("the instance old");
    let asked = gateway.run("uninstall --purge").exited(1).saying("instances/work");
    assert!(!asked.stderr.contains("stays"), "{asked:?}");
}

#[test]
fn choosing_an_instance_mends_a_damaged_choice() {
    let machine = Machine::fresh();
    machine.write(".hexis/instance.toml", "current =");
    machine.run("instance current").exited(1).saying("instance.toml");
    machine.ok("instance use default");
    assert_eq!(machine.ok("instance current"), "default");
}

#[test]
fn a_postgresql_database_is_one_instance_s_however_it_is_spelt() {
    let (machine, postgres) = (Machine::fresh(), Postgres::start());
    machine.ok(&format!("{} --database {}", up(), postgres.url()));
    machine.ok("instance create work");
    let spelt = postgres.url().replacen("postgres:", "postgresql:", 1);
    assert_ne!(spelt, postgres.url());
    machine.ok(&format!("backup copy --database {spelt}"));
    let restore = format!("-i work restore copy --yes --database {spelt}");
    machine.run(&restore).exited(1).saying("belongs to the instance default");
}
