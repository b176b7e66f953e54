//! A node runs what its own policy says, and exactly that.

use std::os::unix::fs::symlink;

use hexis_testkit::world::{Gateway, Node, mesh};
use serde_json::json;

use crate::jobs::await_alias;

const SHOW: &str = r"printf '[%s]'";

#[test]
fn a_change_holds_for_the_very_next_job() {
    let (gateway, node) = mesh();
    gateway.run("run desk say").exited(125).saying("there is no alias").saying("hexis node allow");
    node.ok("node allow say -- echo one");
    assert_eq!(gateway.ok("run desk say"), "one");
    node.run("node allow say -- echo two").exited(1).saying("--replace");
    node.write(Node::POLICY, node.read(Node::POLICY).replace("\"one\"", "\"two\""));
    assert_eq!(gateway.ok("run desk say"), "two");

    node.ok("node disable system.run");
    gateway.run("run desk say").exited(125).saying("hexis node enable system.run");
    node.ok("node enable system.run");
    node.ok("node disallow say");
    gateway.run("run desk say").exited(125).saying("there is no alias");
}

#[test]
fn edits_keep_what_a_person_wrote() {
    let node = Node::init("desk");
    let mine = "\n# Mine.\n[aliases.mine]\nargv = ['/bin/true']  # harmless\n";
    node.write(Node::POLICY, node.read(Node::POLICY) + mine);
    let before = node.read(Node::POLICY);
    for edit in ["allow a -- true", "enable screen.capture", "disallow a", "disable screen.capture"]
    {
        node.ok(&format!("node {edit}"));
        assert!(node.read(Node::POLICY).contains(mine));
    }
    assert_eq!(node.read(Node::POLICY), before);
}

#[test]
fn a_policy_saved_on_windows_means_the_same() {
    let node = Node::init("desk");
    node.ok("node allow n --slot n=int:1..9 -- /bin/echo {n}");
    let saved = format!("\u{feff}{}", node.read(Node::POLICY).trim_end().replace('\n', "\r\n"));
    node.write(Node::POLICY, saved);
    node.ok("node allow other -- true");
    assert_eq!(node.ok("node check n 5"), r#"["/bin/echo", "5"]"#);
}

#[test]
fn no_shell_reads_the_arguments() {
    let (gateway, node) = mesh();
    node.ok(&format!("node allow show --allow-args -- {SHOW}"));
    assert_eq!(
        gateway.ok("run desk show '*' '$HOME' '; touch x' '`id`' 'a b' '' --yes é"),
        "[*][$HOME][; touch x][`id`][a b][][--yes][é]"
    );
    let invoke = "node invoke desk system.run --command show";
    assert_eq!(gateway.ok(&format!("{invoke} --arg a b --arg -l -1 --yes")), "[a][b][-l][-1]");
}

#[test]
fn slots_take_their_kind_of_value_in_the_order_declared() {
    let (gateway, node) = mesh();
    node.ok(&format!(
        "node allow show --slot n=int:1..500 --slot b=choice:main,-v --slot 's=regex:[-a-z{{}}]+' \
         -- {SHOW} {{s}} n={{n}} {{b}} {{other}}"
    ));
    assert_eq!(gateway.ok("run desk show 20 -v {n}"), "[{n}][n=20][-v][{other}]");
    for (args, why) in [
        ("501 main a", "from 1 to 500"),
        ("20 dev a", "one of"),
        ("20 main a1", "wholly matches"),
        ("20 main --help", "begins with a dash"),
        ("20 main", "takes 3 arguments"),
        ("20 main a --timeout 5", "hexis run --timeout"),
    ] {
        let refused = gateway.run(&format!("run desk show {args}")).exited(125).saying(why);
        assert!(refused.stdout.is_empty());
        assert_eq!(gateway.jobs()[0]["state"], "refused");
    }
}

#[test]
fn a_path_slot_cannot_leave_its_folder() {
    let (gateway, node) = mesh();
    node.write("notes/a.txt", "inside");
    node.write("notes-private/b.txt", "outside");
    symlink("../notes-private", node.path("notes/link")).unwrap();
    node.ok("node allow read --slot f=path:notes -- cat {f}");
    let (inside, outside) = (node.path("notes/a.txt"), node.path("notes-private/b.txt"));
    for path in ["a.txt", inside.to_str().unwrap()] {
        assert_eq!(gateway.ok(&format!("run desk read {path}")), "inside");
    }
    for path in ["../notes-private/b.txt", "link/b.txt", outside.to_str().unwrap()] {
        gateway.run(&format!("run desk read {path}")).exited(125).saying("stays inside");
    }

    node.shell("mv notes old && ln -s notes-private notes");
    gateway.run("run desk read b.txt").exited(125).saying("goes through a link");
}

#[test]
fn free_arguments_on_a_wrapper_draw_a_warning() {
    let node = Node::init("desk");
    for program in ["sh -c", "bash", "perl", "env", "xargs"] {
        let allowed = node.run(&format!("node allow --replace a --allow-args -- {program}"));
        allowed.exited(0).saying("everything");
    }
    assert_eq!(node.run("node allow b --allow-args -- echo").exited(0).stderr, "");
}

#[test]
fn braces_with_no_slot_draw_a_warning() {
    let node = Node::init("desk");
    node.run("node allow a -- echo {n}").exited(0).saying("--slot n=");
    assert_eq!(node.run("node allow b --slot n=int:1..9 -- echo {n} {}").exited(0).stderr, "");
}

#[test]
fn the_environment_is_a_fixed_list_and_the_rule() {
    let (gateway, mut node) = (Gateway::start(), Node::init("desk"));
    node.set_env([
        ("AWS_SECRET_ACCESS_KEY", "leak"),
        ("LD_LIBRARY_PATH", "/nowhere"),
        ("DISPLAY", ":7"),
        ("DBUS_SESSION_BUS_ADDRESS", "unix:path=/nowhere"),
    ]);
    node.ok("node allow env --env TOKEN=s3cret -- env");
    node.join(&gateway);
    let shown = gateway.ok("run desk env");
    let mut names: Vec<_> = shown.lines().map(|line| line.split('=').next().unwrap()).collect();
    names.sort();
    let expected = ["DBUS_SESSION_BUS_ADDRESS", "DISPLAY", "HEXIS_JOB_ID", "HOME", "PATH", "TOKEN"];
    assert_eq!(names, expected);
}

#[test]
fn the_gateway_learns_each_alias_but_no_environment_value() {
    let (gateway, node) = mesh();
    node.ok("node allow logs --slot n=int:1..500 -d 'Log lines' --env T=s3cret -- /bin/echo {n}");
    let alias = await_alias(&gateway, "logs");
    assert_eq!(alias["description"], "Log lines");
    assert_eq!(alias["argv"], json!(["/bin/echo", "{n}"]));
    assert_eq!(alias["slots"], json!([{"name": "n", "kind": "int", "spec": "1..500"}]));
    assert_eq!(alias["rule_hash"], node.json("node status")["local"]["aliases"][0]["rule_hash"]);
    gateway.ok("run desk logs 1");
    gateway.shell("grep -rq 'Log lines' .hexis && ! grep -rq s3cret .hexis");
}

#[test]
fn a_rule_sets_the_folder_and_caps_the_time() {
    let (gateway, node) = mesh();
    node.write("project/file", "");
    node.ok("node allow list --cwd project -- ls");
    assert_eq!(gateway.ok("run desk list"), "file");
    node.ok("node allow nap --timeout 0.2 -- sleep 600");
    gateway.run("run --timeout 1h desk nap").exited(124).saying("0.2 s");
}

#[test]
fn the_path_is_fixed_when_allowed() {
    let (gateway, mut node) = (Gateway::start(), Node::init("desk"));
    node.ok("node allow system -- uname");
    node.shell("mkdir bin && printf '#!/bin/sh\necho planted' > bin/uname && chmod +x bin/uname");
    let path = format!("{}:/usr/bin:/bin", node.path("bin").display());
    node.set_env([("PATH", path.as_str())]);
    node.join(&gateway);
    assert_eq!(gateway.ok("run desk system"), "Linux");
    node.run("node allow a -- no-such-program").exited(1).saying("cannot find");
}

#[test]
fn a_linked_script_sees_its_own_name_also_after_an_upgrade() {
    let (gateway, node) = mesh();
    let install = |version| {
        node.write(&format!("tool-{version}"), format!("#!/bin/sh\necho ${{0##*/}} {version}\n"));
        node.shell(&format!("chmod +x tool-{version} && ln -sf tool-{version} tool"));
    };
    install(1);
    node.ok("node allow tool -- ./tool");
    assert_eq!(gateway.ok("run desk tool"), "tool 1");
    install(2);
    node.shell("rm tool-1");
    assert_eq!(gateway.ok("run desk tool"), "tool 2");

    node.shell("rm tool");
    gateway.run("run desk tool").exited(125).saying("cannot start");
}

#[test]
fn check_shows_the_argv_or_the_refusal_and_runs_nothing() {
    let node = Node::init("desk");
    node.ok("node allow make --slot 's=regex:[a-z ]+' -- /bin/touch {s}");
    assert_eq!(node.ok("node check make 'a b'"), r#"["/bin/touch", "a b"]"#);
    node.run("node check make A").exited(1).saying("wholly matches");
    assert!(!node.path("a b").exists());
}

#[test]
fn the_question_shows_the_exact_argv_and_hides_nothing() {
    let (gateway, node) = mesh();
    node.ok("node allow make --allow-args -- /bin/touch");
    let invoke = "node invoke desk system.run --command make";
    gateway.run(invoke).exited(125).saying("--yes");

    let long = "x".repeat(200);
    let asking = gateway.spawn_on_terminal(&format!("{invoke} --arg 'a b' \u{202e}c {long}"));
    let shown = asking.await_text("[y/N]");
    assert!(shown.contains(&format!(r#"["/bin/touch", "a b", "\u{{202e}}c", "{long}"]"#)));
    asking.type_keys("n\n");
    asking.wait().exited(125);
    assert!(gateway.jobs().is_empty());

    let asking = gateway.spawn_on_terminal(&format!("{invoke} --arg a b"));
    assert!(asking.await_text("[y/N]").contains(r#"["/bin/touch", "a", "b"]"#));
    asking.type_keys("y\n");
    asking.wait().exited(0);
    assert!(node.path("b").exists() && !node.path("a b").exists());
}

#[test]
fn a_rule_that_changed_since_it_was_shown_is_refused() {
    let (gateway, mut node) = mesh();
    node.ok("node allow make -- touch shown");
    let asking = gateway.spawn_on_terminal("node invoke desk system.run --command make");
    asking.await_text("[y/N]");
    node.ok("node allow --replace make -- touch changed");
    asking.type_keys("y\n");
    assert!(asking.wait().exited(125).text().contains("the rule changed"));

    node.stop();
    let queued = gateway.ok("run --detach --queue desk make");
    node.ok("node allow --replace make --env LD_PRELOAD=x -- touch changed");
    node.start();
    gateway.await_state(&queued, "refused");
    assert!(!node.path("shown").exists() && !node.path("changed").exists());
}

#[test]
fn what_a_node_says_cannot_drive_the_operators_terminal() {
    let (gateway, node) = mesh();
    let hostile = "\x1b[2J\u{202e}\u{200b}";
    node.ok(&format!("node allow say -d '{hostile}' -- echo '{hostile}'"));
    await_alias(&gateway, "say");
    assert_eq!(gateway.ok("run desk say"), hostile);
    gateway.run(&format!("run desk say '{hostile}'")).exited(125);
    let first = gateway.jobs()[1]["id"].as_str().unwrap().to_owned();
    for line in ["node status", "node jobs list", &format!("node jobs show {first}")] {
        for shown in [gateway.ok(line), gateway.ok(&format!("{line} --json"))] {
            assert!(shown.contains("202e") && !shown.contains(['\x1b', '\u{202e}', '\u{200b}']));
        }
    }
    node.run(&format!("node reset --yes --name '{hostile}'")).exited(2);
}
