//! What earlier versions stored. Add a folder to `fixtures/` when a format changes, and never edit one.

use std::fs;
use std::path::{Path, PathBuf};

use hexis_testkit::postgres::Postgres;
use hexis_testkit::world::{Gateway, Machine};

use super::{await_online, column, up};

fn versions() -> Vec<PathBuf> {
    let all = fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures")).unwrap();
    let all: Vec<_> = all.map(|entry| entry.unwrap().path()).collect();
    assert!(!all.is_empty());
    all
}

/// Git keeps no modes.
fn lay_out(machine: &Machine, from: &Path, to: &str) {
    machine
        .shell(&format!("mkdir -p {to}; cp -r '{}'/. {to}; chmod -R go= .hexis", from.display()));
}

fn holds_everything(gateway: &Machine, version: &Path) {
    gateway.ok(&up());
    for (line, field, value) in [
        ("memory list", "content", "The spare key is under the blue flowerpot"),
        ("goals list", "title", "Watch the backups"),
        ("schedule list", "name", "far"),
        ("tokens list", "name", "script"),
        ("operator list", "name", "laptop"),
        ("skills list", "name", "notes"),
        ("conversations list", "title", "Hello"),
    ] {
        assert!(column(gateway, line, field).contains(&value.into()), "{line}");
    }
    assert!(gateway.ok("recall flowerpot").contains("spare key"));
    assert_eq!(gateway.json("memory list")[0]["status"], "active");
    let hello = column(gateway, "conversations list", "id").remove(0);
    assert_eq!(
        gateway.json(&format!("conversations show {hello}"))["messages"][0]["text"],
        "Hello"
    );
    assert_eq!(gateway.ok("config get agent.user_name"), "Owner");
    assert!(gateway.ok("config show --no-redact").contains("not-a-real-key"));
    let job = column(gateway, "node jobs list", "id").remove(0);
    assert_eq!(gateway.json(&format!("node jobs show {job}"))["stdout"], "count 7\n");

    let node = Machine::fresh();
    lay_out(&node, &version.join("node"), ".hexis/node");
    assert_eq!(column(&node, "node history", "statement")[0]["job"], job);
    let _daemon = node.spawn(&format!("node run --gateway {}", gateway.ok("gateway url")));
    await_online(gateway);
    assert_eq!(gateway.ok("run --tag attic count 8"), "desk | count 8");
    gateway.run("run desk count 99").exited(125);
    gateway.ok("audit verify");
}

#[test]
fn each_version_s_folders_open_whole() {
    for version in versions() {
        let gateway = Machine::fresh();
        lay_out(&gateway, &version.join("instance"), Gateway::FOLDER);
        holds_everything(&gateway, &version);
    }
}

#[test]
fn each_version_s_backup_is_restored_into_either_database() {
    for version in versions() {
        let postgres = Postgres::start();
        for database in ["sqlite".to_owned(), postgres.url()] {
            let (gateway, backup) = (Machine::fresh(), version.join("hexis.backup"));
            gateway.ok(&format!("restore '{}' --database {database}", backup.display()));
            holds_everything(&gateway, &version);
        }
    }
}

/// In that backup, a chat has run `say quince-marmalade` under a grant, and made a memory and a goal.
#[test]
fn an_old_chain_verifies_before_and_after_its_words_are_deleted() {
    let (version, postgres) = (versions().into_iter().min().unwrap(), Postgres::start());
    for database in ["sqlite".to_owned(), postgres.url()] {
        let (gateway, old) = (Machine::fresh(), version.join("audit.jsonl"));
        let chain = gateway.json(&format!("audit verify '{}'", old.display()))["chain"].take();
        assert_eq!((&chain["entries"], &chain["receipts"]), (&6.into(), &2.into()));
        let backup = version.join("approved.backup");
        gateway.ok(&format!("restore '{}' --database {database}", backup.display()));
        gateway.ok(&up());
        let before = fs::read_to_string(old).unwrap();
        assert!(gateway.ok("audit export").lines().take(6).eq(before.lines().take(6)));
        assert_eq!(column(&gateway, "audit list --kind job --node desk", "seq"), [5, 4]);
        assert_eq!(column(&gateway, "memory list", "foreign"), [true, false]);
        let goals = column(&gateway, "goals list", "history");
        assert_eq!([&goals[0][0]["foreign"], &goals[1][0]["foreign"]], [false, true]);

        gateway.ok(&format!(
            "conversations delete {}",
            column(&gateway, "conversations list", "id")[0]
        ));
        assert_eq!(crate::deletion::holders(&gateway, "quince"), "");
        let after = gateway.json("audit verify")["chain"].take();
        assert_eq!((&after["deleted"], &after["receipts"]), (&2.into(), &1.into()));
        assert!(gateway.ok("audit export").contains(chain["head"]["hash"].as_str().unwrap()));
    }
}
