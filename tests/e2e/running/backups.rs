use std::fs;
use std::os::unix::fs::PermissionsExt;

use hexis_testkit::postgres::Postgres;
use hexis_testkit::wait_until;
use hexis_testkit::world::{Gateway, Machine, Node, mesh};
use serde_json::{Value, json};

use super::{await_online, column, up};
use crate::agent::{CHAT, agent_with_node, await_approval, run};

const LISTS: [&str; 7] = [
    "memory list",
    "goals list",
    "schedule list",
    "conversations list",
    "node jobs list",
    "approvals grants",
    "tools log",
];

fn contents(machine: &Machine) -> [Value; 7] {
    LISTS.map(|line| machine.json(line))
}

/// Another machine, with the backup that `from` has made.
fn moved(from: &Machine, flags: &str) -> (Machine, String) {
    let machine = Machine::fresh();
    let said = machine.ok(&format!("restore {} --yes {flags}", from.path("copy").display()));
    (machine, said)
}

#[test]
fn an_instance_moves_to_postgresql_and_back_and_its_node_follows_with_no_pairing() {
    let ((gateway, model, _node), postgres) = (agent_with_node(), Postgres::start());
    gateway.give_model();
    gateway.ok("memory add 'Der Schlüssel is under the flowerpot'");
    gateway.ok("goals create 'Watch the backups'");
    gateway.ok(r#"schedule create far --kind once --schedule '{"run_at": "2099-01-01T00:00Z"}' --action queue_user_message --payload '{"message": "Hi"}'"#);
    gateway.ok("approvals grant node_invoke --node desk --alias note");
    gateway.write("tea/SKILL.md", "---\nname: tea\ndescription: Brews tea.\n---\nWarm the pot.\n");
    gateway.ok("skills install tea");
    model.call("node_invoke", run("note", &["one"])).say("Done.");
    gateway.ok(CHAT);
    let (before, listen) = (contents(&gateway), gateway.listen());
    let flags = format!("--listen {listen} --api {}:0", listen.ip());
    gateway.ok("backup copy");
    assert_eq!(gateway.path("copy").metadata().unwrap().permissions().mode() & 0o777, 0o600);
    gateway.kill();

    let mut last = None;
    for database in [postgres.url(), "sqlite".to_owned()] {
        let (machine, said) =
            moved(last.as_ref().unwrap_or(&gateway), &format!("--database {database}"));
        assert!(said.contains("desk") && said.contains("node_invoke"), "{said}");
        machine.give_model();
        machine.ok(&format!("up {flags}"));
        await_online(&machine);
        if last.is_none() {
            assert_eq!(contents(&machine), before);
        }
        assert!(machine.ok("recall 'where is the plant container?'").contains("Schlüssel"));
        assert!(machine.ok("skills info tea").contains("Warm the pot."));
        // Each of these takes the next number in its table.
        model.call("node_invoke", run("note", &["two"])).say("Done.");
        machine.ok(CHAT);
        assert_eq!(model.results().len(), 1);
        machine.ok(&format!("memory add 'Moved to {}'", &database[..6]));
        machine.ok("audit verify");
        machine.ok("backup copy");
        let kept = contents(&machine);
        machine.ok("down");
        assert_eq!(kept[4][0]["state"], "succeeded");
        last = Some(machine);
    }
}

#[test]
fn a_restore_runs_nothing_again_and_lets_nobody_in_twice() {
    let (mut gateway, model, node) = agent_with_node();
    let invite = gateway.ok("node invite");
    let running = gateway.ok("run --detach desk work");
    node.await_work();
    model.call("node_invoke", run("note", &["asked"]));
    let chat = gateway.spawn(CHAT);
    let approval = await_approval(&gateway);
    node.ok("node allow queued -- touch queued");
    let mut away = Node::init("away");
    away.allow_work();
    away.join(&gateway);
    away.stop();
    gateway.await_online("away", false);
    let queued = gateway.ok("run --detach --queue away work");
    gateway.ok("backup copy");
    drop(chat);

    gateway.run("restore copy").exited(1).saying("--yes");
    assert!(gateway.process.is_running());
    assert!(gateway.ok("restore copy --yes").contains("away"));
    gateway.restart();
    assert_eq!(gateway.job(&queued)["state"], "unknown");
    assert_eq!(gateway.job(&running)["state"], "unknown");
    gateway.run(&format!("approvals approve {approval}")).exited(1).saying("withdrawn");
    Node::init("late").dial(&invite).await_text("invite");
    away.start();
    gateway.await_online("away", true);
    gateway.await_online("desk", true);
    gateway.ok("run desk note after");
    assert_eq!((node.runs(), away.runs(), node.read("notes").as_str()), (1, 0, "after\n"));
    assert_eq!(gateway.nodes().len(), 2);
    gateway.ok("audit verify");
    assert!(column(&gateway, "audit list", "kind").contains(&json!("restoration")));
}

#[test]
fn a_backup_amid_work_is_of_one_moment() {
    let (gateway, node) = mesh();
    node.ok("node allow hello -- echo hello");
    let mut shell = gateway.program("sh");
    shell.args(["-c", r#"while "$0" run desk hello; do :; done"#, &Machine::hexis()]);
    let work = hexis_testkit::world::Process::spawn(shell);
    work.await_times("hello", 20);
    gateway.ok("backup copy");
    drop(work);

    let (machine, _) = moved(&gateway, "");
    machine.ok(&up());
    machine.ok("audit verify");
    let jobs = column(&machine, "node jobs list --limit 500", "id");
    assert!(jobs.len() >= 20);
    assert_eq!(jobs.len(), column(&machine, "audit list --kind job --limit 500", "seq").len());
}

#[test]
fn a_damaged_backup_is_refused_before_anything_changes() {
    let gateway = Gateway::start();
    gateway.ok("backup copy");
    gateway.run("backup copy").exited(1).saying("--overwrite");
    gateway.ok("memory add 'Made after the backup'");
    let sound = fs::read(gateway.path("copy")).unwrap();
    let flipped = |place: usize| {
        let mut bytes = sound.clone();
        bytes[place] ^= 1;
        bytes
    };
    let edited = |script: &str| {
        gateway.shell(&format!("gzip -d < copy | sed '{script}' | gzip > edited"));
        fs::read(gateway.path("edited")).unwrap()
    };
    for (bytes, why) in [
        (Vec::new(), "no sound backup"),
        (b"SQLite format 3\0".to_vec(), "no sound backup"),
        (sound[..sound.len() - 4].to_vec(), "no sound backup"),
        (flipped(sound.len() / 2), "no sound backup"),
        (flipped(sound.len() - 6), "no sound backup"),
        (edited("$d"), "cut short"),
        (edited(r#"s|"gateway.key"|"skills/../../key"|"#), "not Hexis's"),
        (edited(r#"s/"hexis_backup":1/"hexis_backup":2/"#), "newer Hexis"),
    ] {
        gateway.write("bad", bytes);
        gateway.run("restore bad --yes").exited(1).saying(why);
    }
    assert!(gateway.process.is_running());
    assert_eq!(column(&gateway, "memory list", "content"), ["Made after the backup"]);
}

#[test]
fn a_restore_mends_a_ruined_database_and_leaves_one_that_a_gateway_uses() {
    let postgres = Postgres::start();
    let (mut gateway, _other) = (Gateway::start(), Gateway::on_database(&postgres.url()));
    gateway.ok("memory add 'Kept'");
    gateway.kill();
    gateway.ok("backup copy");
    gateway
        .run(&format!("restore copy --yes --database {}", postgres.url()))
        .exited(1)
        .saying("gateway");

    gateway.write(&format!("{}/hexis.db", Gateway::FOLDER), "ruined");
    gateway.ok("restore copy --yes");
    gateway.restart();
    assert_eq!(column(&gateway, "memory list", "content"), ["Kept"]);
}

#[test]
fn a_backup_passes_through_a_pipe_and_leaves_no_copy() {
    let (gateway, machine, hexis) = (Gateway::start(), Machine::fresh(), Machine::hexis());
    gateway.ok("memory add 'Piped'");
    gateway.shell(&format!("{hexis} backup - | cat > copy; test ! -e ./-"));
    let copy = gateway.path("copy").display().to_string();
    let said = machine.shell(&format!("head -c 99 {copy} | {hexis} restore - --yes 2>&1 || :"));
    assert!(said.contains("- is no sound backup"), "{said}");
    for name in ["-", "/dev/stdin"] {
        machine.shell(&format!("cat {copy} | {hexis} restore {name} --yes"));
    }
    let killed = machine.spawn("restore - --yes");
    wait_until("its copy", || {
        machine
            .shell(&format!("ls -l /proc/{}/fd", killed.pid()))
            .contains("/.hexis/")
            .then_some(())
    });
    drop(killed);
    machine.ok(&up());
    assert_eq!(column(&machine, "memory list", "content"), ["Piped"]);
    for machine in [&*gateway, &machine] {
        assert_eq!(machine.shell("ls -A .hexis"), "instances\n");
    }
}

#[test]
fn a_file_that_is_not_hexis_s_is_never_taken_for_its_database() {
    let gateway = Gateway::start();
    gateway.ok("backup copy");
    let other = format!("--database sqlite:{}", gateway.path("other").display());
    gateway.run(&format!("backup second {other}")).exited(1).saying("the running gateway uses");
    gateway.ok("down");
    let photos = "import sqlite3; sqlite3.connect('other').execute('CREATE TABLE photos (name)')";
    for (make, why) in [
        ("echo 'My thesis, in which it is shown' > other".to_owned(), "not a database"),
        (format!("rm other; python3 -c \"{photos}\""), "another program"),
    ] {
        gateway.shell(&make);
        let before = fs::read(gateway.path("other")).unwrap();
        for command in ["restore copy --yes", "reset --yes", &up()] {
            gateway.run(&format!("{command} {other}")).exited(1).saying(why);
        }
        assert_eq!(fs::read(gateway.path("other")).unwrap(), before);
    }
    gateway.shell(&format!("mv other {}/hexis.db", Gateway::FOLDER));
    gateway.run("reset --yes").exited(1).saying("another program");
}

#[test]
fn what_a_backup_leaves_out_of_a_skill_outlasts_the_restore() {
    let (gateway, skill) = (Gateway::start(), format!("{}/skills/tea", Gateway::FOLDER));
    gateway.write(&format!("{skill}/SKILL.md"), "---\nname: tea\ndescription: Brews.\n---\n");
    gateway.write(&format!("{skill}/.git/HEAD"), "history");
    gateway.shell(&format!("ln -s nowhere {skill}/dangling"));
    gateway.ok("backup copy");
    gateway.ok("restore copy --yes");
    assert_eq!(gateway.read(&format!("{skill}/.git/HEAD")), "history");
}

#[test]
fn skills_on_a_disk_that_is_gone_are_not_left_out_in_silence() {
    let gateway = Gateway::start();
    gateway.shell(&format!("ln -s /nowhere {}/skills", Gateway::FOLDER));
    gateway.run("backup copy").exited(1).saying("skills");
    assert!(!gateway.path("copy").exists());
}

#[test]
fn a_backup_can_be_tried_beside_the_instance_that_it_is_of() {
    for flags in ["", "--listen 127.0.0.1:0 --api 127.0.0.1:0"] {
        let machine = Machine::with_own_network();
        machine.ok(&format!("up {flags}"));
        machine.ok("memory add 'Kept'");
        machine.ok("backup copy");
        let listen = machine.json("status")["listen"].take();
        machine.ok("down");
        machine.ok("instance create trial");
        machine.ok("-i trial restore copy --yes");
        machine.ok("-i trial up");
        assert_eq!(column(&machine, "-i trial memory list", "content"), ["Kept"]);
        machine.ok("up");
        assert_eq!(machine.json("status")["listen"], listen);
    }
}
