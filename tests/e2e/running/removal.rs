use hexis_testkit::postgres::Postgres;
use hexis_testkit::world::{Machine, Node, Process};
use serde_json::json;

use super::up;

#[test]
fn a_reset_empties_either_database_and_keeps_the_key_and_the_settings() {
    let postgres = Postgres::start();
    for database in ["sqlite".to_owned(), postgres.url()] {
        let (machine, mut node) = (Machine::fresh(), Node::init("desk"));
        machine.ok(&format!("{} --database {database}", up()));
        node.dial(&machine.ok("node invite"));
        super::await_online(&machine);
        machine.ok("memory add 'Doomed'");
        machine.ok("config set agent.user_name Owner");
        let url = machine.ok("gateway url");

        machine.run("reset").exited(1).saying("memories").saying("--yes");
        assert_ne!(machine.json("memory list"), json!([]));
        machine.ok("reset --yes");
        assert_eq!(machine.json("memory list"), json!([]));
        assert_eq!(machine.json("node status")["nodes"], json!([]));
        assert_eq!(machine.ok("gateway url"), url);
        assert_eq!(machine.ok("config get agent.user_name"), "Owner");
        machine.ok("audit verify");
        node.daemon().await_text("pairing approve");
    }
}

#[test]
fn uninstalling_deletes_what_it_names_and_nothing_of_the_user_s() {
    let machine = Machine::fresh();
    let install = || {
        machine.shell(&format!(
            "mkdir -p bin; cp {} bin; touch bin/hexis-gateway bin/hexis-voice",
            Machine::hexis()
        ))
    };
    let installed = |words: &[&str]| {
        let mut command = machine.program(machine.path("bin/hexis").to_str().unwrap());
        command.args(words);
        Process::spawn(command).wait()
    };
    let files = || machine.shell("find . -type f | sort");
    install();
    machine.ok(&format!("{} --node", up()));
    let mine = [".cache/hexis/mine", ".hexis/mine", "bin/other", "hexis-workspace/notes"];
    mine.iter().for_each(|name| machine.write(name, ""));
    machine.write(".cache/hexis/models/model/weights", "");

    installed(&["uninstall", "--purge"]).exited(1).saying("instances/default").saying("--yes");
    assert_eq!(machine.json("ps").as_array().unwrap().len(), 2);
    installed(&["uninstall", "--yes"]).exited(0).saying("bin/hexis-voice");
    assert_eq!(machine.json("ps"), json!([]));
    assert!(files().contains("gateway.key") && !files().contains("bin/hexis"));

    install();
    installed(&["uninstall", "--purge", "--yes"]).exited(0);
    assert_eq!(files(), mine.map(|name| format!("./{name}\n")).concat());
}

#[test]
fn a_purge_knows_other_people_s_folders_and_says_what_a_link_leaves() {
    let mut machine = Machine::fresh();
    machine.write("project/instances/prod/main.tf", "mine");
    machine.write(".cache/hexis/captures/shot.png", "another installation's");
    machine.set_env([("HEXIS_HOME", machine.path("project").to_str().unwrap())]);
    machine.ok("instance create work");
    assert_eq!(super::column(&machine, "instance list", "name"), ["default", "work"]);
    let hexis = Machine::hexis();
    machine.shell(&format!(
        "cp {hexis} .; mv project/instances/work disk; ln -s \"$PWD/disk\" project/instances/work"
    ));
    let said = machine.shell("./hexis uninstall --purge --yes 2>&1");
    assert!(said.contains("only the link"), "{said}");
    assert_eq!(
        machine.shell("ls project/instances .cache/hexis/captures/*"),
        ".cache/hexis/captures/shot.png\n\nproject/instances:\nprod\n"
    );
}
