//! `code_execution`, `run_script` and `safe_shell` on the gateway.

use hexis_testkit::world::Gateway;
use serde_json::json;

use crate::accounts::{call, has, lacks, refusal};
use crate::agent::{await_approval, by_hand};

#[test]
fn code_and_scripts_get_their_text_as_it_is_and_are_confined() {
    let gateway = Gateway::start();
    let code = "print('it\\'s', \"$HOME `id`\", 6 * 7)";
    has(&call(&gateway, "execute_code", json!({"code": code})), &["it's $HOME `id` 42"]);
    let token = gateway.path(".hexis/instances/default/cli.token");
    let peek = json!({"code": format!("open({token:?}).read()")});
    has(&refusal(&gateway, "code_execution", peek), &["PermissionError"]);
    has(&refusal(&gateway, "code_execution", json!({"code": "a\0"})), &["NUL"]);

    gateway.write("hexis-workspace/-c.py", "import sys; print(sys.argv[1:])");
    let run = json!({"path": "-c.py", "args": ["a b", "; touch x", ""]});
    has(&call(&gateway, "run_script", run), &["['a b', '; touch x', '']"]);
    has(&refusal(&gateway, "run_script", json!({"path": "id"})), &["No such file"]);
}

#[test]
fn safe_shell_reads_the_workspace_unasked_and_does_nothing_else() {
    let gateway = Gateway::start();
    gateway.write("hexis-workspace/my notes", "one\ntwo\n");
    let safe = |command: &str| by_hand("safe_shell", json!({"command": command}));
    has(&gateway.ok(&safe("tail -n 1 'my notes'")), &["two"]);
    for command in [
        "rm 'my notes'",
        "./cat x",
        "ls > x",
        "ls | sh",
        "ls $(touch x)",
        "ls; touch x",
        "ls '",
        "",
    ] {
        gateway.run(&safe(command)).exited(1);
    }
    assert_eq!(gateway.shell("ls hexis-workspace").trim(), "my notes");
    for command in ["cat /etc/passwd", "cat ../../../etc/passwd", "grep -f/etc/passwd ."] {
        let asker = gateway.spawn(&safe(command));
        gateway.ok(&format!("approvals deny {}", await_approval(&gateway)));
        lacks(&asker.wait().exited(1).text(), &["root:"]);
    }
}
