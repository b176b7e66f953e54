//! What a node and an operator's client do on every system.

use std::net::{TcpListener, TcpStream};
use std::process::Stdio;
use std::{fs, io, thread};

use hexis_testkit::wait_until;
use hexis_testkit::world::{Gateway, Node, mesh, own_address, quote};

use crate::system::System;
use crate::watcher::Watcher;

macro_rules! on_each_system {
    ($($test:ident),+ $(,)?) => {
        on_each_system!(arm: $($test),+);
        on_each_system!(windows: $($test),+);
    };
    ($system:ident: $($test:ident),+) => {
        mod $system {$(
            #[test]
            #[ignore = "`make cross` runs it"]
            fn $test() {
                super::$test(&super::System::$system());
            }
        )+}
    };
}

on_each_system!(
    a_node_pairs_by_its_code_runs_a_job_and_stops,
    a_node_that_has_only_tcp_pairs_and_runs_a_job,
    arguments_arrive_as_typed,
    what_the_policy_does_not_allow_is_refused,
    a_timeout_ends_the_whole_tree,
    what_a_job_leaves_running_outlives_the_daemon,
    a_node_that_is_killed_in_mid_job_leaves_nothing_and_repeats_nothing,
    input_passes_whole,
    input_that_a_killed_daemon_breaks_off_has_no_end,
    a_folder_is_copied_there_and_back,
    the_owner_confirms_and_cancels,
    an_operator_runs_and_copies_from_there,
);

/// Every value of a byte, line ends and Ctrl+Z among them.
pub fn bytes(count: usize) -> Vec<u8> {
    (0..count).map(|place| (place % 257 + place / 65_521) as u8).collect()
}

fn a_node_pairs_by_its_code_runs_a_job_and_stops(system: &System) {
    let (gateway, mut node) = (Gateway::start(), Node::init_on(system.machine(), "desk"));
    node.dial(&gateway.url());
    let code = gateway.await_code(1);
    node.daemon().await_text(&code);
    let expected = if matches!(system, System::Arm) { "linux aarch64" } else { "windows x86_64" };
    assert_eq!(gateway.requests()[0]["system"], expected);
    gateway.ok(&format!("node pairing approve {code}"));
    gateway.await_online("desk", true);

    system.allow(&node, "fail", "exit 3");
    assert_eq!(gateway.run("run desk fail").exited(3).stderr, "leaving\n");
    node.await_empty_journal();
    assert!(node.ok("node history").contains("failed"));
    gateway.ok("audit verify");
    node.ok("doctor");

    node.ok("node stop");
    node.daemon().wait().exited(0);
}

fn a_node_that_has_only_tcp_pairs_and_runs_a_job(system: &System) {
    let (gateway, mut node) = (Gateway::start(), Node::init_on(system.machine(), "desk"));
    let (tunnel, behind) = (TcpListener::bind((own_address(), 0)).unwrap(), gateway.listen());
    let invite = gateway.invite_at(tunnel.local_addr().unwrap());
    thread::spawn(move || {
        for near in tunnel.incoming().flatten() {
            let Ok(far) = TcpStream::connect(behind) else { return };
            for (from, to) in [(&near, &far), (&far, &near)] {
                let (mut from, mut to) = (from.try_clone().unwrap(), to.try_clone().unwrap());
                thread::spawn(move || io::copy(&mut from, &mut to));
            }
        }
    });
    node.dial(&invite);
    gateway.await_node("desk", "carrier", "tcp");
    system.allow(&node, "hello", "args hello");
    assert_eq!(gateway.ok("run desk hello"), r#"["hello"]"#);
}

fn arguments_arrive_as_typed(system: &System) {
    let (gateway, node) = system.mesh();
    system.allow(&node, "show --allow-args", "args");
    let typed = [
        "a b",
        "",
        "\"",
        r#"a\"b"#,
        r"C:\a b\",
        r"\\",
        "%PATH%",
        "$HOME",
        "*",
        "a&b|c>d^e",
        "書斎 é",
        "a\tb\nc",
    ];
    let line = typed.map(quote).join(" ");
    assert_eq!(gateway.ok(&format!("run desk show {line}")), format!("{typed:?}"));
}

fn what_the_policy_does_not_allow_is_refused(system: &System) {
    let (gateway, node) = system.mesh();
    node.write("notes/today", "inside");
    node.write("secret", "outside");
    system.allow(&node, "note --slot f=path:notes", "read {f}");
    assert_eq!(gateway.ok("run desk note today"), "inside");
    gateway.run("run desk note ../secret").exited(125).saying("stays inside");
    gateway.run("run desk note -f").exited(125).saying("begins with a dash");
    gateway.run("run desk other").exited(125).saying("no alias");
    node.ok("node disallow note");
    gateway.run("run desk note today").exited(125).saying("no alias");
}

fn a_timeout_ends_the_whole_tree(system: &System) {
    let ((gateway, node), watcher) = (system.mesh(), Watcher::new());
    system.allow(&node, "tree --timeout 15", &format!("tree {}", watcher.address()));
    let caller = gateway.spawn("run desk tree");
    let tree = watcher.await_processes::<3>();
    caller.wait().exited(124);
    assert!(!tree.iter().any(|process| process.lives()));
}

fn what_a_job_leaves_running_outlives_the_daemon(system: &System) {
    let ((gateway, node), watcher) = (system.mesh(), Watcher::new());
    system.allow(&node, "leave", &format!("leave {}", watcher.address()));
    system.allow(&node, "open --launch", &format!("stay {}", watcher.address()));
    gateway.run("run desk leave").exited(0).saying("left a process running");
    gateway.ok("run desk open");
    let left = watcher.await_processes::<2>();
    node.kill();
    node.run("node activity");
    assert!(left.iter().all(|process| process.lives()));
}

fn a_node_that_is_killed_in_mid_job_leaves_nothing_and_repeats_nothing(system: &System) {
    let ((gateway, mut node), watcher) = (system.mesh(), Watcher::new());
    system.allow(&node, "tree", &format!("tree {}", watcher.address()));
    let id = gateway.ok("run --detach --timeout 1h desk tree");
    let tree = watcher.await_processes::<3>();
    node.kill();
    node.start();
    let job = gateway.await_state(&id, "unknown");
    assert!(job["reason"].as_str().unwrap().contains("daemon died"), "{job}");
    node.await_empty_journal();
    assert!(!tree.iter().any(|process| process.lives()));
    assert!(watcher.next().is_none());
}

fn input_passes_whole(system: &System) {
    let ((gateway, node), sent) = (system.mesh(), bytes(3 << 20));
    system.allow(&node, "cat --stdin", "cat");
    gateway.write("sent", &sent);
    let input = Stdio::from(fs::File::open(gateway.path("sent")).unwrap());
    let ended = gateway.command("run desk cat").stdin(input).output().unwrap();
    assert!(
        ended.status.success() && ended.stdout == sent,
        "{}",
        String::from_utf8_lossy(&ended.stderr)
    );
}

fn input_that_a_killed_daemon_breaks_off_has_no_end(system: &System) {
    let ((gateway, mut node), watcher) = (system.mesh(), Watcher::new());
    system.allow(&node, "store --stdin", &format!("store ended {}", watcher.address()));
    let caller = gateway.spawn("run desk store");
    caller.type_keys("the first half");
    let [program] = watcher.await_processes();
    node.kill();
    node.start();
    program.await_end();
    assert!(!node.path("ended").exists());

    gateway.await_state(&gateway.latest_job(), "unknown");
    gateway.ok("run -n desk store");
    assert!(node.path("ended").exists());
}

fn a_folder_is_copied_there_and_back(system: &System) {
    let (gateway, node) = system.mesh();
    node.share(&gateway, "inbox", "--write");
    let files = [("large", bytes(3 << 20)), ("empty", Vec::new()), ("a b/書斎.txt", bytes(9))];
    files.iter().for_each(|(name, contents)| gateway.write(&format!("sent/{name}"), contents));
    gateway.shell("touch -d 2001-02-03T04:05:06Z sent/large");
    gateway.ok("cp -r sent desk:inbox/");
    gateway.ok("cp -r desk:inbox/sent back");
    let modified = |path: std::path::PathBuf| path.metadata().unwrap().modified().unwrap();
    for (name, contents) in &files {
        assert!(fs::read(node.path("inbox/sent").join(name)).unwrap() == *contents, "{name}");
        assert!(fs::read(gateway.path("back").join(name)).unwrap() == *contents, "{name}");
    }
    assert_eq!(modified(gateway.path("back/large")), modified(gateway.path("sent/large")));
    assert_eq!(gateway.json("ls desk:inbox/sent").as_array().unwrap().len(), 3);
    assert_eq!(gateway.json("ls desk:inbox/sent/large")[0]["bytes"], 3 << 20);

    gateway.write("empty", "new");
    gateway.run("cp empty desk:inbox/sent/").exited(1).saying("exists already");
    gateway.ok("cp --overwrite empty desk:inbox/sent/");
    assert_eq!(node.read("inbox/sent/empty"), "new");
    assert_eq!(fs::read_dir(node.path("inbox/sent")).unwrap().count(), 3);
}

fn the_owner_confirms_and_cancels(system: &System) {
    let ((gateway, node), watcher) = (system.mesh(), Watcher::new());
    system.allow(&node, "stay --confirm", &format!("stay {}", watcher.address()));
    let id = gateway.ok("run --detach --timeout 1h desk stay");
    assert_eq!(node.await_confirmation()["id"], *id);
    assert!(watcher.next().is_none());
    let following = node.spawn("node activity -f");
    following.await_text(&id[..8]);
    node.ok(&format!("node confirm approve {id}"));
    let [program] = watcher.await_processes();
    node.ok(&format!("node cancel {id}"));
    assert!(!program.lives());
    gateway.await_state(&id, "cancelled");
    wait_until("the owner to see the end", || following.said().contains("cancelled").then_some(()));
}

fn an_operator_runs_and_copies_from_there(system: &System) {
    let ((gateway, node), laptop, sent) = (mesh(), system.machine(), bytes(1 << 20));
    node.ok("node allow cat --stdin -- cat");
    node.allow_script("fail", "exit 7");
    node.share(&gateway, "inbox", "--write");
    laptop.ok(&format!("login {}", quote(&gateway.ok("operator invite laptop"))));
    laptop.run("run -n desk fail").exited(7);

    laptop.write("out/sent", &sent);
    let input = || Stdio::from(fs::File::open(laptop.path("out/sent")).unwrap());
    assert!(laptop.command("run desk cat").stdin(input()).output().unwrap().stdout == sent);
    assert_eq!(
        laptop.command("run desk fail").stdin(input()).output().unwrap().status.code(),
        Some(125)
    );

    let whole = |name| quote(&system.path(&laptop.path(name)));
    laptop.ok(&format!("cp {} desk:inbox/", whole("out/sent")));
    laptop.ok(&format!("cp desk:inbox/sent {}", whole("new/folder/back")));
    assert!(fs::read(laptop.path("new/folder/back")).unwrap() == sent);
}
