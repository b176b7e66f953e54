//! Execution backends, against a real sshd and podman.

use hexis_testkit::browser::Dashboard;
use hexis_testkit::sshd::Sshd;
use hexis_testkit::wait_until;
use hexis_testkit::world::{Gateway, Machine, quote};
use rustix::process::Signal;
use serde_json::{Value, json};

use crate::accounts::{call, has, lacks, refusal};
use crate::agent::{await_approval, by_hand};

fn with_lab() -> (Gateway, Sshd) {
    let (gateway, sshd) = (Gateway::start(), Sshd::start());
    gateway.ok(&sshd.add_ssh("lab"));
    gateway.ok("execution use lab");
    (gateway, sshd)
}

fn line(command: &str) -> Value {
    json!({"command": command})
}

/// Starts processes that ignore TERM or have a group of their own, and notes their ids.
const STUBBORN: &str = "(trap '' TERM HUP; exec sleep 900) & echo $! >ids; \
                        timeout 900 sleep 900 & echo $! >>ids; mv ids pids";

fn await_end(pids: &str) {
    for pid in pids.lines() {
        let stat = || std::fs::read_to_string(format!("/proc/{pid}/stat"));
        wait_until("a process to end", || {
            stat().map_or(true, |it| it.contains(") Z ")).then_some(())
        });
    }
}

fn await_their_end(sshd: &Sshd) {
    await_end(&sshd.await_file("work/pids"));
    sshd.shell("rm work/pids");
}

#[test]
fn a_profile_is_saved_tested_chosen_and_removed_with_no_gateway() {
    let (machine, sshd) = (Machine::fresh(), Sshd::start());
    machine.ok(&sshd.add_ssh("Lab"));
    machine.run(&sshd.add_ssh("lab")).exited(1).saying("--replace");
    machine.ok(&(sshd.add_ssh("lab") + " --replace"));
    let status = machine.json("execution status");
    assert_eq!(json!([status[0]["in_use"], status[1]["name"]]), json!([true, "lab"]));
    lacks(&sshd.process.said(), &["Accepted"]);
    has(&machine.ok("execution test lab"), &["lab works", "Python 3"]);
    assert_eq!(machine.json("execution test")["name"], "local");
    machine.run("execution use lap").exited(1).saying("no backend lap");
    machine.ok("execution use lab");
    machine.run("execution remove lab").exited(1).saying("is in use");
    machine.ok("execution use local");
    machine.ok("execution remove lab");
    assert_eq!(machine.json("execution status").as_array().unwrap().len(), 1);
}

#[test]
fn a_profile_that_ssh_would_misread_is_refused() {
    let (machine, sshd) = (Machine::fresh(), Sshd::start());
    let (add, key) = (sshd.add_ssh("lab"), sshd.path("user").display().to_string());
    machine.write("hexis-workspace/key", "");
    for (old, new, why) in [
        ("--host 127.0.0.1", "--host=-oProxyCommand=true", "is not a host"),
        ("--host 127.0.0.1", "--host 127.0.0.1:22", "--port"),
        ("--user ", "--user=-", "is not a user"),
        ("--workspace /", "--workspace ~", "absolute path"),
        (&key, "missing", "cannot be read"),
        (&key, "'${HOME}/key'", "a character"),
        (&key, "hexis-workspace/key", "in the workspace"),
        ("add-ssh lab", "add-ssh local", "the gateway itself"),
    ] {
        machine.run(&add.replace(old, new)).exited(1).saying(why);
    }
    let docker = sshd.add_docker("box", "a");
    machine.run(&docker.replace("ssh://", "tcp://")).exited(1).saying("ssh://USER@HOST");
    machine
        .run(&docker.replace("--image a", "--image=--privileged"))
        .exited(1)
        .saying("not an image");
}

#[test]
fn commands_arrive_as_typed_on_one_connection_with_only_the_profiles_files() {
    let (gateway, sshd) = (Gateway::start(), Sshd::start());
    gateway.write(".ssh/config", "ProxyCommand false\n");
    sshd.shell("mkdir 'a %d b' \"it's here\" && cp -p user known_hosts 'a %d b'");
    let path = |name: &str| sshd.path(name).display().to_string();
    let moved =
        [("work", "it's here"), ("user", "a %d b/user"), ("known_hosts", "a %d b/known_hosts")];
    let add = moved
        .iter()
        .fold(sshd.add_ssh("lab"), |add, (old, new)| add.replace(&path(old), &quote(&path(new))));
    gateway.ok(&add);
    gateway.ok("execution use lab");

    let text = "it's \"$HOME\" `id` \\n ! % é\n}\n~.\n";
    call(&gateway, "shell", line(&format!("cat >said <<'END'\n{text}END\ncat")));
    assert_eq!(sshd.read("it's here/said"), text);
    let code = json!({"code": "import os; print(os.environ.get('SSH_AUTH_SOCK'), os.listdir())"});
    assert_eq!(call(&gateway, "code_execution", code), "None ['said']\n[on lab: exit code 0]");
    let failed = refusal(&gateway, "shell", line("printf oops >&2; exit 255"));
    has(&failed, &["[stderr]\noops\n[on lab: exit code 255]"]);
    let long = refusal(&gateway, "shell", line("seq 300000 >&2; exit 3"));
    has(&long, &["Cut from 1988895 bytes", "300000\n[on lab: exit code 3]"]);
    assert_eq!(sshd.process.said().matches("Accepted publickey").count(), 1);
    has(&gateway.run("doctor").text(), &["lab: a shell runs"]);
}

#[test]
fn no_process_outlives_its_command_its_time_its_caller_or_the_gateway() {
    let (gateway, sshd) = with_lab();
    call(&gateway, "shell", line(STUBBORN));
    await_their_end(&sshd);

    call(
        &gateway,
        "shell",
        line(
            "(while :; do sleep 900 & echo $! >>pids; sleep .005; done) & until [ -s pids ]; do sleep .2; done",
        ),
    );
    await_their_end(&sshd);
    has(&refusal(&gateway, "shell", line(&format!("{STUBBORN}; kill 0"))), &["exit code 143"]);
    await_their_end(&sshd);
    has(&call(&gateway, "shell", line("sh -c 'kill -INT $$; echo ignored'; echo $?")), &["130"]);

    let endless = by_hand("shell", line(&format!("{STUBBORN}; wait"))) + " --yes";
    gateway.ok("config set tools.timeout_s 3");
    gateway.run(&endless).exited(1).saying("timed out after 3s, and was ended");
    await_their_end(&sshd);

    gateway.ok("config set tools.timeout_s 600");
    let caller = gateway.spawn(&endless);
    sshd.await_file("work/pids");
    caller.end(Signal::INT);
    await_their_end(&sshd);

    let _caller = gateway.spawn(&endless);
    sshd.await_file("work/pids");
    gateway.process.signal(Signal::KILL);
    await_their_end(&sshd);
    let clients = format!("pgrep -f '[I]dentityFile=.{}' | wc -l", sshd.path("user").display());
    wait_until("ssh to end", || (sshd.shell(&clients).trim() == "0").then_some(()));
}

#[test]
fn a_killed_gateway_leaves_no_process_here_and_its_temporary_folders_go_at_the_next_start() {
    let (mut gateway, sshd) = (Gateway::start(), Sshd::start());
    let tmp = gateway.path("tmp");
    std::fs::create_dir(&tmp).unwrap();
    gateway.set_env([("TMPDIR", tmp.to_str().unwrap())]);
    gateway.restart();
    let left = || tmp.read_dir().unwrap().count();
    let waits = format!("rm -f $TMPDIR/../.lock; touch $TMPDIR/secret; {STUBBORN}; wait");
    let _caller = gateway.spawn(&(by_hand("shell", line(&waits)) + " --yes"));
    let pids = gateway.await_file("hexis-workspace/pids");
    gateway.ok(&sshd.add_ssh("lab"));
    gateway.ok("execution use lab");
    call(&gateway, "shell", line("true"));
    gateway.kill();
    await_end(&pids);
    assert_eq!(left(), 2);

    gateway.restart();
    assert_eq!(left(), 0);
}

#[test]
fn a_failure_is_named_and_nothing_runs_here_instead() {
    let (gateway, sshd) = with_lab();
    let fails = |why: &str| {
        has(&refusal(&gateway, "shell", line("touch made")), &[why]);
        gateway.run("execution test --timeout 3").exited(1);
        assert!(!gateway.path("hexis-workspace/made").exists() && !sshd.path("work/made").exists());
    };
    let (known, allowed) = (sshd.read("known_hosts"), sshd.read("user.pub"));
    sshd.write("known_hosts", format!("[127.0.0.1]:{} {allowed}", sshd.port));
    fails("may be posing as it");
    sshd.write("known_hosts", "");
    fails("has no key for it");
    assert_eq!(sshd.read("known_hosts"), "");
    sshd.write("known_hosts", known);
    sshd.write("user.pub", "");
    fails("did not take");
    sshd.write("user.pub", allowed);

    gateway.ok("config set tools.timeout_s 3");
    sshd.process.freeze();
    fails("did not answer within 3s");
    sshd.process.signal(Signal::CONT);
    gateway.ok("config unset tools.timeout_s");
    sshd.shell("rmdir work");
    fails("work");
    gateway.ok("config set shell.backend gone");
    fails("there is no backend gone");
}

#[test]
fn an_approval_and_a_grant_stay_with_the_backend_that_they_name() {
    let (gateway, sshd) = with_lab();
    let touch = |name: &str| by_hand("shell", line(&format!("touch {name}")));
    let asker = gateway.spawn(&touch("first"));
    let id = await_approval(&gateway);
    has(&gateway.ok("approvals list"), &["on the backend lab (", "@127.0.0.1"]);
    gateway.ok("execution use local");
    gateway.ok(&format!("approvals approve {id}"));
    asker.wait().exited(0);
    assert!(sshd.path("work/first").exists() && !gateway.path("hexis-workspace/first").exists());

    let asks = |call: &str| {
        let asker = gateway.spawn(call);
        gateway.ok(&format!("approvals deny {}", await_approval(&gateway)));
        asker.wait().exited(1);
    };
    gateway.ok("approvals grant shell");
    gateway.ok("execution use lab");
    asks(&touch("second"));
    asks(&by_hand("safe_shell", line("ls")));
    gateway.ok("approvals grant shell");
    gateway.ok(&touch("third"));
    lacks(&gateway.json("approvals grants").to_string(), &["\"outdated\":true"]);
    gateway.ok(&(sshd.add_ssh("lab").replace("work --identity", "bin --identity") + " --replace"));
    asks(&touch("fourth"));
    has(&gateway.json("approvals grants").to_string(), &["\"outdated\":true"]);
}

#[test]
fn a_container_has_the_workspace_alone_pulls_nothing_and_is_removed() {
    let (gateway, sshd) = (Gateway::start(), Sshd::start().with_containers());
    gateway.ok(&sshd.add_docker("box", "localhost/absent"));
    has(&gateway.run("execution test box").exited(1).text(), &["image not known"]);
    gateway.ok(&(sshd.add_docker("box", Sshd::IMAGE) + " --replace"));
    has(&gateway.ok("execution test box"), &["has no python3"]);
    gateway.ok("execution use box");

    let key = sshd.path("user").display().to_string();
    let look = format!(
        "echo \"it's $PWD\" >made; ls /sys/class/net; grep CapEff /proc/self/status; test ! -e {key}"
    );
    let seen = call(&gateway, "shell", line(&look));
    assert_eq!(seen, "lo\nCapEff:\t0000000000000000\n[on box: exit code 0]");
    assert_eq!(sshd.read("work/made"), "it's /workspace\n");

    let endless = line("trap '' TERM; touch begun; sleep 900");
    let caller = gateway.spawn(&(by_hand("shell", endless) + " --yes"));
    wait_until("the container", || sshd.path("work/begun").exists().then_some(()));
    caller.end(Signal::INT);
    wait_until("its removal", || {
        sshd.shell("bin/docker ps --all --quiet").is_empty().then_some(())
    });
}

#[test]
fn the_dashboard_adds_tests_and_chooses_a_backend_and_names_it_in_an_approval() {
    let (gateway, sshd) = (Gateway::start(), Sshd::start());
    let (page, path) = (Dashboard::of(&gateway), |name| sshd.path(name).display().to_string());
    page.open("settings/backends");
    for (label, value) in [
        ("Its name", "lab".to_owned()),
        ("Host", "127.0.0.1".to_owned()),
        ("Port", sshd.port.to_string()),
        ("User", sshd.shell("id -un")),
        ("Folder there", path("work")),
        ("Private key on the gateway", path("user")),
        ("Known-hosts file on the gateway", path("known_hosts")),
    ] {
        page.fill(label, value.trim());
    }
    page.click("button", "Save");
    page.click("button", "Test lab");
    page.see("can write in the workspace");
    page.click("button", "Use lab");
    wait_until("the choice", || {
        (gateway.json("execution status")[1]["in_use"] == true).then_some(())
    });
    let _asker = gateway.spawn(&by_hand("shell", line("true")));
    page.open("inbox");
    page.see("on the backend lab");
}
