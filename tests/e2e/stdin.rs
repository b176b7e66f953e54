//! Input that is piped into a command is never dropped in silence, and a pipe with none holds nothing up.

use hexis_testkit::world::mesh;

use crate::agent::agent;

#[test]
fn input_for_a_job_is_refused_before_anything_runs() {
    let (gateway, node) = mesh();
    node.write("kept", "old");
    node.ok("node allow put -- tee kept");
    gateway.write("file", "new");
    for script in [
        "echo new | hexis run desk put",
        "hexis run desk put < file",
        "hexis run desk put <<< new",
        "echo new | hexis run --json desk put",
        "echo new | hexis run --detach desk put",
        "echo new | hexis run --all put",
        "echo new | hexis node invoke desk system.run --command put --yes",
        "echo 'echo new | (hexis run desk put; exit $?)' | bash",
        "(sleep 6; echo new) | hexis run desk put",
        "(sleep 1; echo new) | timeout 60 hexis run desk put",
        "(sleep 1; echo new) | sh -c 'hexis run desk put; exit $?'",
    ] {
        gateway.spawn_script(script).wait().exited(125).saying("add -n");
    }
    assert_eq!((node.read("kept").as_str(), gateway.jobs().len()), ("old", 0));
}

#[test]
fn a_job_runs_when_stdin_has_nothing_for_it() {
    let (gateway, node) = mesh();
    node.ok("node allow hello -- echo hello");
    gateway.write("empty", "");
    gateway.write("list", "desk\ndesk\n");
    for (script, runs) in [
        // The test's own pipe stays open and silent, as that of ssh or a supervisor does.
        ("exec hexis run desk hello", 1),
        ("hexis run desk hello; hexis run desk hello; true", 2),
        ("hexis run desk hello < /dev/null", 1),
        ("hexis run desk hello < empty", 1),
        ("hexis run desk hello <&-", 1),
        ("sleep 0.3 | hexis run desk hello", 1),
        ("exec < <(sleep 600); hexis run desk hello; hexis run desk hello; kill $!", 2),
        ("while read node; do hexis run $node hello; done < list", 2),
        ("cat list | while read node; do hexis run -n $node hello; done", 2),
        ("printf 'hexis run desk hello\\n%.0s' 1 2 3 | bash", 3),
        ("echo new | hexis run desk -n hello", 1),
    ] {
        let ended = gateway.spawn_script(script).wait().exited(0);
        assert_eq!(ended.text(), "hello\n".repeat(runs), "{script}");
    }
}

#[test]
fn chat_takes_piped_text_as_part_of_the_message() {
    let (gateway, model) = agent();
    for (script, sent) in [
        ("printf 'one\\ntwo\\n' | hexis chat -m Count", "Count\n\none\ntwo"),
        ("(sleep 1; echo late) | hexis chat -m Count", "Count\n\nlate"),
        ("echo unwanted | hexis chat -n -m Count", "Count"),
        ("hexis chat -m Count", "Count"),
    ] {
        model.say("Done.");
        gateway.spawn_script(script).wait().exited(0);
        let id = gateway.json("conversations list")[0]["id"].as_str().unwrap().to_owned();
        assert_eq!(gateway.json(&format!("conversations show {id}"))["messages"][0]["text"], sent);
    }
    gateway.spawn_script("yes | hexis chat -m Count").wait().exited(1).saying("256 KiB");
    gateway
        .spawn_script("printf 'a\\0b' | hexis chat -m Count")
        .wait()
        .exited(1)
        .saying("not text");
}
