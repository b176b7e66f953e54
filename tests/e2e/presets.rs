//! `node preset`.

use hexis_testkit::world::mesh;

#[test]
fn the_health_preset_runs_and_adding_it_again_or_over_an_alias_loses_nothing() {
    let (gateway, node) = mesh();
    node.ok("node allow disk -- echo mine");
    node.run("node preset add health").exited(1).saying("add --replace");
    gateway.run("run desk uptime").exited(125);
    node.ok("node preset add health --replace");
    node.ok("node preset add health");
    for (alias, word) in [
        ("uptime", "load average"),
        ("disk", "Mounted on"),
        ("memory", "Swap"),
        ("processes", "%CPU"),
    ] {
        assert!(gateway.ok(&format!("run desk {alias}")).contains(word), "{alias}");
    }
    node.run("node preset add helth").exited(1).saying("hexis node preset list");
    node.run("node preset add reminders").exited(1).saying("for another system");
    assert_eq!(node.json("node preset list").as_array().unwrap().len(), 12);
}

#[test]
fn installing_takes_one_plain_name_and_waits_for_the_owner() {
    let (gateway, node) = mesh();
    // An account that is not root gets no such rule without sudo.
    node.shell("mkdir bin && ln -s /bin/false bin/sudo");
    node.spawn_script("PATH=$PATH:~/bin hexis node preset add packages services camera")
        .wait()
        .exited(0);
    for call in
        ["install curl-", "install ./x.deb", "install 'a b'", "install -y", "service-restart '*'"]
    {
        gateway.run(&format!("run desk {call}")).exited(125).saying("the slot");
    }
    for call in ["install g++", "service-restart ssh", "camera"] {
        let caller = gateway.spawn(&format!("run desk {call}"));
        node.ok(&format!(
            "node confirm deny {}",
            node.await_confirmation()["id"].as_str().unwrap()
        ));
        caller.wait().exited(125).saying("denied");
    }
}
