//! Deleted means gone, from every file of the instance and from a new backup, while the gateway runs.

use hexis_testkit::postgres::Postgres;
use hexis_testkit::provider::{Provider, Wire};
use hexis_testkit::wait_until;
use hexis_testkit::world::{Gateway, Machine, Node};
use serde_json::json;

use crate::agent::{agent, agent_with_node, await_approval, by_hand, run};

/// The files that have `text`, a new backup among them.
pub fn holders(gateway: &Machine, text: &str) -> String {
    gateway.ok("backup copy --overwrite");
    gateway.shell(&format!("gzip -d < copy > backup; grep -rlai -e '{text}' backup .hexis || :"))
}

fn latest(gateway: &Machine) -> String {
    gateway.json("conversations list")[0]["id"].to_string()
}

#[test]
fn a_deleted_conversation_is_in_no_file_and_the_chain_still_verifies() {
    let postgres = Postgres::start();
    for database in ["sqlite".to_owned(), postgres.url()] {
        let (gateway, mut node) = (Gateway::on_database(&database), Node::init("desk"));
        let model = Provider::start(Wire::OpenAi);
        gateway.ok(&model.init("openai-compatible"));
        node.ok("node allow say --allow-args -- echo");
        node.write("secret", "Zanzibar, says the node");
        node.ok("node allow tell -- cat secret");
        node.join(&gateway);
        gateway.ok("run desk say kept");

        model.call("node_invoke", run("say", &["zanzibar"])).call("node_invoke", run("tell", &[]));
        model.call("shell", json!({"command": "echo zanzibar"})).call("zanzibar_search", json!({}));
        model.call("recall", json!({"query": "zanzibar"})).say("Zanzibar it is.");
        let chat = gateway.spawn_on_terminal("chat");
        chat.await_text("> ");
        chat.type_keys("We are off to Zanzibar\r");
        for decision in ["approve", "approve", "deny --note 'not Zanzibar'"] {
            gateway.ok(&format!("approvals {decision} {}", await_approval(&gateway)));
        }
        chat.await_text("Zanzibar it is.");
        assert!(holders(&gateway, "zanzibar").contains("backup"));

        gateway.ok(&format!("conversations delete {}", latest(&gateway)));
        assert_eq!(holders(&gateway, "zanzibar"), "");
        let chain = &gateway.json("audit verify")["chain"];
        assert_eq!(json!([chain["jobs"], chain["receipts"], chain["deleted"]]), json!([3, 2, 4]));
        assert_eq!(gateway.json("tools log").as_array().unwrap().len(), 5);
        let list = gateway.ok("audit list");
        assert!(list.contains("kept") && list.contains("approved by cli: [deleted]"), "{list}");
    }
}

#[test]
fn a_conversation_that_is_deleted_in_mid_job_leaves_nothing_when_the_result_comes() {
    let (gateway, model, mut node) = agent_with_node();
    node.ok("node allow slow --allow-args -- sh -c 'echo $1; echo > began; sleep 600' sh");
    model.call("node_invoke", run("slow", &["zanzibar"]));
    let chat = gateway.spawn("chat --message Go");
    gateway.ok(&format!("approvals approve {}", await_approval(&gateway)));
    node.await_file("began");
    let job = gateway.latest_job();
    node.kill();
    gateway.ok(&format!("conversations delete {}", latest(&gateway)));
    drop(chat);

    node.start();
    wait_until("the job's end", || (gateway.job(&job)["state"] != "running").then_some(()));
    let mut gateway = gateway;
    gateway.restart();
    wait_until("the words to go", || holders(&gateway, "zanzibar").is_empty().then_some(()));
    gateway.ok("audit verify");
}

#[test]
fn a_deleted_beat_takes_its_note_and_its_approval_with_it() {
    let (gateway, model, node) = agent_with_node();
    model.call("node_invoke", run("note", &["zanzibar"]));
    let beat = gateway.json("heartbeat now")["id"].to_string();
    let approval = await_approval(&gateway);
    gateway.ok(&format!("conversations delete {beat}"));
    gateway.run(&format!("approvals approve {approval}")).exited(1).saying("withdrawn");

    model.say("Zanzibar needs nothing.");
    gateway.ok(&format!("conversations delete {}", gateway.json("heartbeat now")["id"]));
    assert_eq!((holders(&gateway, "zanzibar"), node.read("notes")), Default::default());
}

#[test]
fn a_forgotten_memory_is_in_no_file_and_its_conversations_go_on() {
    const FACT: &str = "The \"zanzibar\" safe opens with 4711.";
    let (gateway, model, _node) = agent_with_node();
    model.call("remember", json!({"content": FACT})).say("Noted.");
    gateway.ok(r#"chat --message 'the "Zanzibar" safe opens with 4711, so note that'"#);
    model.call("recall", json!({"query": "safe"})).say(&format!("I recall:\n{FACT}"));
    gateway.ok("chat --message 'How does the safe open?'");
    gateway.ok(&format!("{} --yes", by_hand("node_invoke", run("note", &[FACT]))));
    gateway.ok(&format!("run desk note '{FACT}'"));

    gateway.ok(&format!("memory forget {}", gateway.json("memory list")[0]["id"]));
    assert_eq!(holders(&gateway, "zanzibar"), "");
    assert_eq!(gateway.json("conversations list")[1]["title"], "[forgotten], so note that");
    model.say("I no longer know.");
    gateway.ok("chat --resume --message 'Again?'");
    assert!(model.last().to_string().contains("How does the safe open?"));
    gateway.ok("audit verify");
}

#[test]
fn a_stray_copy_goes_from_a_large_database_too() {
    let gateway = Gateway::start();
    let id = &gateway.json("memory add 'The safe is in Zanzibar'")["id"];
    gateway.write(
        "grow.sql",
        "PRAGMA secure_delete = OFF; CREATE TABLE ballast AS SELECT zeroblob(300000000); \
         CREATE TABLE stray AS SELECT content FROM memories; DROP TABLE stray",
    );
    let database = format!("sqlite3.connect('{}/hexis.db', timeout=60)", Gateway::FOLDER);
    gateway.shell(&format!(
        "python3 -c \"import sqlite3; {database}.executescript(open('grow.sql').read())\""
    ));

    gateway.ok(&format!("memory forget {id}"));
    assert_eq!(gateway.shell("grep -rlai zanzibar .hexis || :"), "");
}

#[test]
fn a_memory_is_forgotten_in_any_alphabet_and_in_what_a_node_printed() {
    let (gateway, model, node) = agent_with_node();
    node.ok("node allow tell -- cat secret");
    for (memory, said, trace) in [
        ("Сейф стоит в Занзибаре!", "сейф стоит в занзибаре", "анзибаре"),
        ("PIN zanz1bar", "pin ZANZ1BAR", "zanz1bar"),
    ] {
        node.write("secret", format!("Well, {said}, I hear"));
        gateway.ok("run desk tell");
        model.say("Yes.");
        gateway.ok(&format!("chat --message 'So, {said}?'"));
        let id = &gateway.json(&format!("memory add '{memory}'"))["id"];
        gateway.ok(&format!("memory forget {id}"));
        assert_eq!(holders(&gateway, trace), "");
        let shown = gateway.ok(&format!("node jobs show {}", gateway.latest_job()));
        assert!(shown.contains(&format!("Well, {}, I hear", "*".repeat(said.len()))), "{shown}");
    }
}

#[test]
fn a_short_memory_takes_nothing_out_of_a_conversation_that_only_shares_its_word() {
    let (gateway, model) = agent();
    model.say("It is sunny.").call("remember", json!({"content": "Berlin"})).say("Noted.");
    gateway.ok("chat --message 'The weather in Berlin?'");
    gateway.ok("chat --message 'Remember Berlin, and no Berliner'");
    gateway.ok(&format!("memory forget {}", gateway.json("memory list")[0]["id"]));
    let titles = gateway.json("conversations list");
    assert_eq!(titles[0]["title"], "Remember [forgotten], and no Berliner");
    assert_eq!(titles[1]["title"], "The weather in Berlin?");
    assert!(!gateway.ok("tools log --json").contains("Berlin"));
}

#[test]
fn the_up_arrow_brings_back_what_was_typed_until_its_conversation_is_deleted() {
    let (gateway, model) = agent();
    for message in ["First", "Second"] {
        model.say("Yes.");
        gateway.ok(&format!("chat --message {message}"));
    }
    gateway.ok(&format!("conversations delete {}", latest(&gateway)));
    let history = format!("{}/chat-history", Gateway::FOLDER);
    gateway.write(&history, "#V2\nSecond\n");
    let chat = gateway.spawn_on_terminal("chat");
    chat.await_text("> ");
    chat.type_keys("\x1b[A");
    assert!(!chat.await_text("First").contains("Second") && !gateway.path(&history).exists());
}
