//! Receipts, the audit chain, and the node's own history.

use hexis_testkit::world::{Gateway, Machine, mesh};
use rustix::process::Signal;
use serde_json::json;
use sqlx::{Connection, SqliteConnection};

async fn tamper(gateway: &Gateway, sql: &'static str) {
    let url = format!("sqlite://{}/hexis.db", gateway.path(Gateway::FOLDER).display());
    let mut database = SqliteConnection::connect(&url).await.unwrap();
    assert_eq!(sqlx::query(sql).execute(&mut database).await.unwrap().rows_affected(), 1);
}

#[test]
fn a_receipt_covers_all_of_the_output_and_the_owner_reads_it_with_no_gateway() {
    let (gateway, node) = mesh();
    node.allow_script("count", "seq 500000; exit 3");
    gateway.run("run desk count").exited(3);
    let entry = &gateway.json(&format!("audit list --job {}", gateway.latest_job()))[0];
    let said = &entry["receipt"]["statement"];
    assert_eq!(said["stdout"]["blake3"], node.shell("seq 500000 | b3sum")[..64]);
    assert_eq!((&said["exit_code"], &said["argv"][1]), (&json!(3), &json!("-c")));
    assert_eq!(said["rule_hash"], node.rule_hash("count"));

    gateway.kill();
    node.stop();
    let mut kept = entry["receipt"].clone();
    kept["asked_by"] = json!("cli");
    assert_eq!(node.json("node history"), json!([kept]));
    assert!(node.ok("node history").contains("seq 500000"));
}

#[test]
fn a_job_that_the_daemon_died_in_is_in_the_history_once() {
    let (gateway, mut node) = mesh();
    node.allow_work();
    gateway.ok("run --detach desk work");
    node.await_work();
    gateway.kill();
    for _ in 0..2 {
        node.kill();
        node.start().await_text("is connecting");
    }
    let history = node.json("node history");
    assert_eq!(
        (history.as_array().unwrap().len(), &history[0]["statement"]["state"]),
        (1, &json!("unknown"))
    );
}

#[test]
fn a_receipt_that_only_the_journal_has_kept_is_put_into_the_history_once() {
    let (gateway, mut node) = mesh();
    node.allow_script("wait", "touch begun; until [ -e go ]; do sleep 0.05; done");
    gateway.ok("run --detach desk wait");
    hexis_testkit::wait_until("the job", || node.path("begun").exists().then_some(()));
    gateway.kill();
    node.write("go", "");
    let journaled =
        || node.shell("cat .hexis/node/journal/* | grep -ac succeeded || :").trim() != "0";
    hexis_testkit::wait_until("the result", || journaled().then_some(()));
    let mut history = node.json("node history");
    assert_eq!(history[0]["statement"]["state"], "succeeded");
    // It is no part of the receipt.
    history[0].as_object_mut().unwrap().remove("asked_by");

    node.kill();
    node.shell("rm .hexis/node/history/*");
    for _ in 0..2 {
        node.start().await_text("is connecting");
        assert_eq!(node.json("node history"), history);
        node.kill();
    }
}

#[test]
fn every_decision_is_in_a_chain_that_verifies_elsewhere() {
    let (gateway, node) = mesh();
    node.ok("node allow hello -- echo hello");
    gateway.ok("run desk hello");
    let call = r#"tools call node_invoke --args '{"node":"desk","action":"system.run","command":"hello"}'"#;
    gateway.ok(&format!("{call} --yes"));
    let grant = "approvals grant node_invoke --node desk --alias hello";
    hexis_testkit::wait_until("the alias", || gateway.run(grant).status.success().then_some(()));
    gateway.ok(call);
    gateway.ok(&format!("approvals revoke {}", gateway.json("approvals grants")[0]["id"]));
    gateway.ok("node tag desk home");
    gateway.ok("node revoke desk --yes");
    let entries = gateway.json("audit list");
    let kinds: Vec<_> =
        entries.as_array().unwrap().iter().rev().map(|it| it["kind"].as_str().unwrap()).collect();
    assert_eq!(
        kinds.join(" "),
        "pairing job approval job grant approval job grant_revocation label revocation"
    );
    assert!(!gateway.ok("audit list").contains("damaged"));

    let (export, auditor) = (gateway.ok("audit export"), Machine::fresh());
    let key = gateway.json("status")["fingerprint"].to_string();
    auditor.write("chain", &export);
    assert_eq!(auditor.json(&format!("audit verify chain --key {key}"))["chain"]["entries"], 10);
    auditor.run(&format!("audit verify chain --key {}", "0".repeat(64))).exited(1);
    auditor.write("chain", export.replace("home", "work"));
    assert!(auditor.run("audit verify chain").exited(1).text().contains("entry 9 was changed"));
}

#[tokio::test(flavor = "multi_thread")]
async fn the_first_entry_that_was_changed_or_removed_in_the_database_is_named() {
    let (mut gateway, node) = mesh();
    node.ok("node allow hello -- echo hello");
    (0..4).for_each(|_| drop(gateway.ok("run desk hello")));
    gateway.process.end(Signal::TERM);
    tamper(&gateway, "DELETE FROM audit WHERE seq = 5").await;
    gateway.restart();
    let verdict = || gateway.run("audit verify").exited(1).text();
    assert!(verdict().contains("entry 5 was removed"));
    let change =
        "UPDATE audit SET packed = CAST(replace(packed, 'hello', 'jello') AS BLOB) WHERE seq = 4";
    tamper(&gateway, change).await;
    assert!(verdict().contains("entry 4 was changed"));
    tamper(&gateway, "UPDATE audit SET entry = ' ' WHERE seq = 3").await;
    assert!(verdict().contains("entry 3 was changed"));
    tamper(&gateway, "DELETE FROM audit WHERE seq = 1").await;
    assert!(verdict().contains("entry 1 was removed"));
}

#[test]
fn old_stretches_are_archived_and_verify_apart_and_together() {
    let (mut gateway, node) = mesh();
    node.ok("node allow say --allow-args -- echo");
    let say = |gateway: &Gateway, word| {
        gateway.await_online("desk", true);
        gateway.ok(&format!("run desk say {word}"))
    };
    say(&gateway, "one");
    gateway.run("audit archive none").exited(0).saying("nothing was archived");
    for (days, file, word) in [("+2d", "first", "two"), ("+4d", "second", "three")] {
        gateway.set_clock(days);
        gateway.restart();
        say(&gateway, word);
        gateway.ok(&format!("audit archive {file} --older-than 1d"));
    }
    assert!(gateway.read("first").contains(r#"["one"]"#) && !gateway.path("none").exists());
    gateway.run("audit archive first").exited(1).saying("exists already");
    gateway.ok("audit export --output rest");
    assert!(!gateway.read("rest").contains(r#"["two"]"#));

    let live = gateway.json("audit verify")["chain"].take();
    assert_eq!(json!([live["archived"], live["entries"], live["jobs"]]), json!([4, 2, 1]));
    let whole = gateway.json("audit verify first second rest")["chain"].take();
    assert_eq!(
        json!([whole["archived"], whole["receipts"], whole["head"]]),
        json!([0, 3, live["head"]])
    );
    gateway.ok("audit verify second");
    assert!(
        gateway.run("audit verify first rest").exited(1).text().contains("entry 3 was removed")
    );
}
