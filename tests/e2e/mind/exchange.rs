//! `hexis export` and `hexis import`.

use hexis_testkit::packages;
use hexis_testkit::postgres::Postgres;
use hexis_testkit::wait_until;
use hexis_testkit::world::Gateway;
use serde_json::{Value, json};

use super::{BELIEF, TEA, column, fern, file, memories, put, steps, told};
use crate::agent::agent;
use crate::deletion::holders;

const MOVE_IN: &str = "import in.json --mind --confirm-intent port";

/// By the Python Hexis's own reader, schema and digests.
pub fn validate(gateway: &Gateway, name: &str) {
    let check = "
import json, sys
from core.digest import protected_section_digest_v1 as digest
from core.memory_exchange import parse_hmx_jsonl, validate_hmx_document
text = open(sys.argv[1], encoding='utf-8')
file = parse_hmx_jsonl(text) if sys.argv[1].endswith('l') else json.load(text)
validate_hmx_document(file)
for name, declared in file.get('section_digests', {}).items():
    assert digest(name, file['sections'][name]) == declared, name";
    gateway.write("check.py", check);
    let [original, libraries] = [
        packages::pip(&["--no-deps", "hexis==1.0.13"]),
        packages::pip(&["jsonschema[format-nongpl]"]),
    ];
    let path = format!("PYTHONPATH=$(echo {}/lib/*/site-packages)", original.display());
    gateway.shell(&format!("{path} {}/bin/python check.py {name}", libraries.display()));
}

fn state(gateway: &Gateway) -> Value {
    json!([
        gateway.json("self"),
        gateway.json("memory list"),
        gateway.json("import-review list"),
        steps(gateway)
    ])
}

#[test]
fn a_mind_moves_in_as_its_dry_run_says_and_on_to_the_other_database() {
    let (gateway, model) = agent();
    put(&gateway, &fern());
    let before = state(&gateway);
    let mut forecast = gateway.json("import in.json --mind --dry-run");
    assert_eq!(state(&gateway), before);
    forecast["dry_run"] = false.into();
    assert_eq!(gateway.json(MOVE_IN), forecast);
    assert_eq!(forecast["verified"], fern()["section_digests"]);
    gateway.run(MOVE_IN).exited(1).saying("not an empty target");

    let said = told(&gateway, &model, "How does Zoë take her tea?");
    for words in ["You are Fern", BELIEF, "The first spring", "frost", TEA] {
        assert!(said.contains(words), "{words}: {said}");
    }
    assert_eq!(column(&gateway, "memory list", "foreign"), [true, true]);
    assert_eq!(column(&gateway, "memory list", "private"), [true, false]);
    assert_eq!(column(&gateway, "goals list", "priority"), ["active"]);

    let postgres = Postgres::start();
    for (format, database) in [("jsonl", postgres.url()), ("json", "sqlite".to_owned())] {
        let path = gateway.ok(&format!("export --mind --format {format}"));
        assert_eq!(gateway.shell(&format!("stat -c %a {path}")), "600\n");
        validate(&gateway, &path);
        let own = gateway.json(&format!(
            "import {path} --replace drives --replacement-rationale Same --dry-run"
        ));
        assert!(own["sections"].as_object().unwrap().values().all(|it| it["added"] == 0), "{own}");
        let next = Gateway::on_database(&database);
        let report = next.json(&format!("import {path} --mind --confirm-intent port"));
        assert_eq!(
            json!([report["verified"], report["lineage"]]),
            json!([forecast["verified"], "fern"])
        );
        assert_eq!(report["sections"], forecast["sections"]);
    }
}

#[test]
fn an_agent_that_grew_up_here_keeps_its_name_its_corrections_and_its_goals() {
    let (gateway, _model) = agent();
    gateway.ok("config set agent.character jarvis");
    let old = gateway.ok("memory add The bins go out on Monday");
    gateway.ok(&format!("memory correct {old} The bins go out on Tuesday"));
    let goal = gateway.json("goals create 'Watch the backups'")["id"].clone();
    gateway.ok(&format!("goals complete {goal} --reason 'They work'"));
    gateway.ok("export --intent duplicate --include-config -o out.jsonl");
    gateway.run("export --mind -o out.jsonl").exited(1).saying("--overwrite");
    gateway.run("export --mind --types semantic").exited(2);
    gateway
        .run("export --intent port --since 2030-01-02 --until 2030-01-01")
        .exited(1)
        .saying("ends before");
    gateway.ok("export --intent port --types semantic -o part.json");
    validate(&gateway, "out.jsonl");

    let next = Gateway::start();
    next.run(&format!("import {} --mind --dry-run", gateway.path("part.json").display()))
        .exited(1)
        .saying("no whole mind");
    let import =
        format!("import {} --confirm-intent duplicate", gateway.path("out.jsonl").display());
    next.run(&import).exited(0).saying("config_not_applied");
    assert_eq!(
        json!([next.json("self")["name"], next.ok("config get agent.character")]),
        json!(["Jarvis", "hexis"])
    );
    assert_eq!(column(&next, "memory list", "content"), ["The bins go out on Tuesday"]);
    assert_eq!(
        column(&next, "memory list --status superseded", "content"),
        ["The bins go out on Monday"]
    );
    assert_eq!(column(&next, "goals list", "priority"), ["completed"]);
}

#[test]
fn a_shared_file_has_nothing_private_or_protected_unasked_and_no_file_a_key_or_what_was_forgotten()
{
    let gateway = Gateway::start();
    put(&gateway, &fern());
    gateway.ok(MOVE_IN);
    gateway.ok(r#"config set keys.tavily 'tvly-"0123456789'"#);
    gateway.ok(r#"memory add The key is 'tvly-"0123456789'"#);
    let shared = gateway.ok("export --intent telepathy");
    assert!(
        shared.contains(TEA)
            && !["safe", BELIEF, "Fern", "tvly-"].iter().any(|it| shared.contains(it)),
        "{shared}"
    );
    let more =
        gateway.ok("export --intent analysis --include-sensitive --include-protected worldview");
    gateway.write("shared.json", &shared);
    gateway.ok("import shared.json --dry-run");
    gateway.run("export --intent telepathy --include-raw").exited(1).saying("whole conversations");
    assert!(more.contains("4711") && more.contains(BELIEF) && !more.contains("Fern"));
    assert!(!gateway.ok("export --intent telepathy --until 2020-01-01").contains(TEA));

    gateway.ok(&format!("memory forget {}", gateway.json("recall tea")[0]["id"]));
    assert_eq!(holders(&gateway, "without milk"), "");
    gateway.ok("export --mind -o out.json");
    Gateway::start().ok(&MOVE_IN.replace("in.json", gateway.path("out.json").to_str().unwrap()));
}

#[test]
fn a_bad_file_is_refused_with_its_cause_and_changes_nothing() {
    let gateway = Gateway::start();
    let (before, whole) = (state(&gateway), fern().to_string());
    let changed = |old: &str, new: &str| whole.replacen(old, new, 1);
    let hashed = format!(r#""content_hash_v1":"{}","content":"Zo"#, "0".repeat(64));
    for (text, cause) in [
        (changed("1.7", "2.0"), r#"HMX "2.0""#),
        (changed("2026-01-31T08:00:00Z", "yesterday"), "exported_at"),
        (changed(r#""port""#, r#""telepathy""#), "a mind is a port"),
        (
            changed(r#""confidence":1.0"#, r#""confidence":1"#),
            "worldview does not match its digest",
        ),
        (
            changed(r#""content":"Zo"#, &hashed),
            r#"memory 1 ("exp_0123456789abcdef:m1") does not match"#,
        ),
        (
            changed(r#":w1","edge"#, r#":w9","edge"#),
            r#"relationship 1 has "exp_0123456789abcdef:w9" in target_ref"#,
        ),
        (changed(r#""type":"semantic","#, ""), "type is missing. A mind is imported whole"),
        (changed(":m2", ":m1"), r#"two records have the ref "exp_0123456789abcdef:m1""#),
        (whole[..whole.len() / 2].to_owned(), "cut short"),
        (format!(r#"{{"sections":{{"memories":[{}"#, "[".repeat(20 << 20)), "nested without end"),
        ("PK\u{3}\u{4}".to_owned(), "not an HMX file"),
        (String::new(), "empty"),
    ] {
        gateway.write("in.json", text);
        gateway.run(MOVE_IN).exited(1).saying(cause).saying("Nothing was changed");
    }
    put(&gateway, &fern());
    gateway
        .run("import in.json --confirm-intent duplicate")
        .exited(1)
        .saying("is port, and not duplicate");
    gateway.run("import in.json").exited(2).saying("--confirm-intent");
    assert_eq!(state(&gateway), before);

    gateway.write("in.json", changed(r#":w1","edge"#, r#":w9","edge"#));
    gateway.run(&format!("{MOVE_IN} --drop-dangling")).exited(0).saying("orphaned_reference");
}

#[test]
fn an_additive_import_adds_each_thing_once_and_no_self_grant_or_setting() {
    let gateway = Gateway::start();
    gateway.ok("memory add 'zoë drinks her  TEA without milk'");
    let mut sections = fern()["sections"].take();
    sections
        .as_object_mut()
        .unwrap()
        .retain(|name, _| !["goals", "drives", "emotional_triggers"].contains(&&**name));
    sections["memories"].as_array_mut().unwrap().push(json!({"ref": "@m3", "type": "semantic"}));
    sections["config"] = json!({"shell.unconfined": true});
    sections["grants"] = json!([{"tool": "shell"}]);
    put(&gateway, &file("telepathy", sections));
    let import = "import in.json --strategy additive --confirm-intent telepathy";
    gateway.run(import).exited(1).saying("bootstrap_state_violation");
    let import = format!("{import} --skip-identity --skip-worldview --skip-narrative");
    let first = gateway.json(&import);
    assert_eq!(
        first["sections"]["memories"],
        json!({"added": 1, "duplicates": 1, "held": 0, "skipped": 1})
    );
    assert!(
        first["warnings"][0]["message"].as_str().unwrap().contains("m3\"): content is missing")
    );
    let again = &gateway.json(&import)["sections"];
    assert_eq!(json!([again["memories"]["added"], again["episodes"]["duplicates"]]), json!([0, 1]));
    assert_eq!(column(&gateway, "memory list", "foreign"), [true, false]);
    assert_eq!(
        json!([gateway.json("self")["name"], gateway.json("approvals grants")]),
        json!(["Hexis", []])
    );
    assert_eq!(gateway.ok("config get shell.unconfined"), "false");

    gateway.ok("goals create Mine");
    put(&gateway, &file("port", json!({"memories": memories()})));
    gateway
        .run("import in.json --strategy additive --confirm-intent port")
        .exited(1)
        .saying("lineage_mismatch");
}

#[test]
fn a_crash_in_the_middle_of_an_import_leaves_nothing() {
    let mut gateway = Gateway::start();
    let memory = |number| json!({"ref": format!("@m{number}"), "type": "semantic", "content": format!("Fact {number} {}", "x".repeat(500))});
    put(&gateway, &file("port", json!({"memories": Value::from_iter((0..40_000).map(memory))})));
    let import = gateway.spawn("import in.json --confirm-intent port");
    let logged = || {
        gateway.shell("cat .hexis/instances/default/*-wal | wc -c").trim().parse::<u64>().unwrap()
    };
    let before = logged();
    wait_until("rows that are not committed", || (logged() > before + (2 << 20)).then_some(()));
    gateway.kill();
    import.wait().exited(1);
    gateway.restart();
    assert_eq!(
        json!([gateway.json("memory list"), gateway.json("self")["lineage"]]),
        json!([[], null])
    );
}
