//! Self-patching.

use hexis_testkit::browser::Dashboard;
use hexis_testkit::world::Gateway;
use serde_json::{Value, json};

use crate::accounts::{call, has, lacks, refusal};

const PLUGIN: &str = ".hexis/instances/default/plugins/greet/greet.py";
const SOURCE: &str = "def register(api):\r\n    api.register_tool(name='greet', description='Greets.',\r\n        \
    func=lambda **_: 'Helo', input_schema={'type': 'object'})\r\n";

fn with_plugin() -> Gateway {
    let gateway = Gateway::start();
    gateway.write(PLUGIN, SOURCE);
    gateway.ok("plugins reload");
    gateway
}

fn change(old: &str, new: &str) -> Value {
    json!({"kind": "plugin", "name": "greet", "old_text": old, "new_text": new, "reason": "A slip \u{1b}[2J"})
}

fn propose(gateway: &Gateway, change: Value) -> String {
    call(gateway, "propose_patch", change);
    gateway.json("patches list")[0]["id"].as_str().unwrap().to_owned()
}

#[test]
fn a_patch_changes_nothing_until_an_operator_has_seen_it_and_can_be_undone() {
    let gateway = with_plugin();
    has(&call(&gateway, "read_extension", json!({"kind": "plugin"})), &["greet"]);
    has(
        &call(&gateway, "read_extension", json!({"kind": "plugin", "name": "greet"})),
        &["[greet.py]", "'Helo'"],
    );
    let mend = change(
        "'Greets.',\n        func=lambda **_: 'Helo'",
        "'Greets.',\n        func=lambda **_: 'Hello'",
    );
    let id = propose(&gateway, mend.clone());
    assert_eq!(propose(&gateway, mend), id);
    has(&gateway.ok("inbox"), &[&format!("hexis patches show {id:.8}")]);
    let shown = gateway.run(&format!("patches apply {id:.8}")).exited(1).text();
    has(
        &shown,
        &[
            "+++ plugins/greet/greet.py",
            "-        func=lambda **_: 'Helo'",
            "+        func=lambda **_: 'Hello'",
        ],
    );
    lacks(&shown, &["\u{1b}"]);
    assert_eq!(gateway.read(PLUGIN), SOURCE);

    gateway.ok(&format!("patches apply {id} --yes"));
    assert_eq!(gateway.read(PLUGIN), SOURCE.replace("Helo", "Hello"));
    has(&gateway.ok("tools call greet"), &["Hello"]);
    gateway.run(&format!("patches apply {id} --yes")).exited(1).saying("applied already");
    gateway.ok(&format!("patches revert {id}"));
    has(&gateway.ok("tools call greet"), &["Helo"]);
    has(&gateway.ok("audit list --kind patch"), &["greet.py was applied", "greet.py was reverted"]);
    gateway.ok("audit verify");
}

#[test]
fn one_that_breaks_its_plugin_or_meets_a_changed_file_leaves_the_file_as_it_was() {
    let gateway = with_plugin();
    let (breaks, late) =
        (propose(&gateway, change("def ", "deff ")), propose(&gateway, change("Helo", "Hi")));
    gateway
        .run(&format!("patches apply {breaks} -y"))
        .exited(1)
        .saying("changed back")
        .saying("SyntaxError");
    assert_eq!(
        (gateway.read(PLUGIN).as_str(), &gateway.json("plugins list")[0]["error"]),
        (SOURCE, &Value::Null)
    );
    gateway.write(PLUGIN, format!("{SOURCE}# Mine\r\n"));
    gateway.run(&format!("patches apply {late} -y")).exited(1).saying("has changed meanwhile");
    gateway.ok(&format!("patches reject {late}"));
    gateway.run(&format!("patches show {late}")).exited(1).saying("there is no patch");

    let elsewhere = |name: &str, path: &str| json!({"kind": "plugin", "name": name, "path": path});
    for asked in [
        elsewhere("greet", "../../cli.token"),
        elsewhere("..", "cli.token"),
        elsewhere("greet", "/etc/passwd"),
    ] {
        lacks(&refusal(&gateway, "read_extension", asked), &["root:"]);
    }
    for (wrong, why) in [
        (change("Helo", "Hello\u{202e}"), "would not see"),
        (change("Helo", "a\r# b"), "would not see"),
        (change("Howdy", "Hi"), "is not in the file"),
        (change("'", "\""), "more than once"),
    ] {
        has(&refusal(&gateway, "propose_patch", wrong), &[why]);
    }
}

#[test]
fn a_skill_is_patched_in_the_dashboard_and_never_into_one_that_is_broken() {
    let gateway = Gateway::start();
    gateway.write(
        "tea/SKILL.md",
        "---\nname: tea\ndescription: Making tea.\n---\nBoil for ten minutes.\n",
    );
    gateway.ok("skills install tea");
    let change = |old, new| json!({"kind": "skill", "name": "tea", "old_text": old, "new_text": new, "reason": "Bitter"});
    has(
        &refusal(&gateway, "self_patch_code", change("name: tea", "name: coffee")),
        &["another name"],
    );
    has(&refusal(&gateway, "propose_patch", change("description", "about")), &["no description"]);
    propose(&gateway, change("ten", "<b>three</b>"));
    let page = Dashboard::of(&gateway);
    page.open("settings/extensions");
    page.await_element("ins:has-text('+Boil for <b>three</b> minutes.')");
    page.click("button", "Apply the patch of skills/tea/SKILL.md");
    page.see("Revert");
    has(&call(&gateway, "use_skill", json!({"name": "tea"})), &["<b>three</b>"]);
    page.assert_calm();
}

#[test]
fn a_patch_cannot_test_guesses_at_a_secret_and_goes_with_a_forgotten_memory() {
    let gateway = with_plugin();
    gateway.ok("tools set-api-key tavily tvly-zanzibar");
    gateway.write(PLUGIN, format!("KEY = 'tvly-zanzibar'\r\n{SOURCE}"));
    let [right, wrong] =
        ["tvly-z", "tvly-y"].map(|guess| refusal(&gateway, "propose_patch", change(guess, "x")));
    assert_eq!(right, wrong);
    let id = propose(&gateway, change("def ", "# The door code is 4711.\ndef "));
    has(&gateway.ok(&format!("patches show {id}")), &[" KEY = '<redacted>'"]);
    let memory = gateway.json("memory add 'The door code is 4711.'")["id"].clone();
    gateway.ok(&format!("memory forget {memory}"));
    assert_eq!(crate::deletion::holders(&gateway, "code is 4711"), "");
}
