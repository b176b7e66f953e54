//! What a command cannot do. This process stands in for the gateway.

use std::fs;
use std::net::TcpListener;
use std::os::fd::AsRawFd;
use std::os::unix::net::UnixListener;

use hexis_local::shell::{self, Options};
use hexis_local::{Error, Workspace};
use landlock::{ABI, Access, AccessFs, CompatLevel, Compatible, Ruleset, RulesetAttr};
use seccompiler::{BpfProgram, SeccompAction, SeccompFilter};

use crate::assert_has;
use crate::home::{Home, SECRET};
use crate::shell::OPTIONS;

impl Home {
    /// Each command has to fail for lack of permission, and not through a slip in the test.
    async fn assert_refused(&self, commands: &[&str], options: &Options) {
        for command in commands {
            let ran = self.run_with(command, options).await.unwrap();
            let reasons = ["Permission denied", "not permitted", "Read-only", "cross-device"];
            let refused = reasons.iter().any(|reason| ran.text.contains(reason));
            assert!(refused && ran.exit_code != Some(0), "{command}: {}", ran.text);
            assert!(!ran.text.contains(SECRET), "{command}");
        }
    }

    async fn assert_files_outside_are_safe(&self) {
        self.put("diary", SECRET);
        let commands = [
            "cat ../.hexis/key",
            "cat ../diary",
            "ls ..",
            "ln -s ../.hexis/key soft && cat soft",
            "ln ../.hexis/key hard",
            "echo x > ../new",
            "echo x >> ../diary",
            "mv ../diary .",
            "rm -f ../diary",
            &python("os.truncate('../diary', 0)"),
            &python("os.open('../diary', os.O_ACCMODE | os.O_TRUNC)"),
        ];
        self.assert_refused(&commands, &OPTIONS).await;
        assert_eq!(self.get("diary"), SECRET);
    }

    async fn assert_no_capabilities(&self) {
        let commands =
            ["echo x > shut && chmod 0 shut && cat shut", "mknod device c 1 3", "unshare -U true"];
        self.assert_refused(&commands, &OPTIONS).await;
    }
}

fn python(code: &str) -> String {
    format!("python3 - <<'END'\nimport ctypes, os\nfrom socket import *\n{code}\nEND")
}

fn system_call(number: libc::c_long, arguments: &str) -> String {
    python(&format!(
        "if ctypes.CDLL(None, use_errno=True).syscall({number}, {arguments}) < 0:\n    \
         exit(os.strerror(ctypes.get_errno()))"
    ))
}

/// Makes the kernel look like one without `call`, to this test's thread and all that it starts.
#[allow(clippy::useless_conversion, reason = "a long has 32 bits on some machines")]
fn take_away(call: libc::c_long) {
    let missing = SeccompAction::Errno(libc::ENOSYS.cast_unsigned());
    let architecture = std::env::consts::ARCH.try_into().unwrap();
    let rules = [(call.into(), Vec::new())].into();
    let filter = SeccompFilter::new(rules, SeccompAction::Allow, missing, architecture).unwrap();
    seccompiler::apply_filter(&BpfProgram::try_from(filter).unwrap()).unwrap();
}

fn has_landlock(version: ABI) -> bool {
    let ruleset = Ruleset::default().set_compatibility(CompatLevel::HardRequirement);
    ruleset.handle_access(AccessFs::from_all(version)).is_ok()
}

#[tokio::test]
async fn files_outside_the_workspace_can_be_neither_read_nor_written() {
    Home::new().assert_files_outside_are_safe().await;
}

#[tokio::test]
async fn not_even_root_keeps_a_capability() {
    Home::new().assert_no_capabilities().await;
}

#[tokio::test]
async fn landlock_alone_guards_the_files_where_there_are_no_namespaces() {
    take_away(libc::SYS_unshare);
    if !has_landlock(ABI::V3) {
        return assert_has(shell::obstacle().unwrap(), "user namespaces");
    }
    let home = Home::new();
    home.assert_files_outside_are_safe().await;
    home.assert_no_capabilities().await;
    let environment = format!("cat /proc/{}/environ", std::process::id());
    home.assert_refused(&[&environment], &OPTIONS).await;
}

#[tokio::test]
async fn without_namespaces_a_mode_changes_inside_the_workspace_alone() {
    take_away(libc::SYS_unshare);
    let home = Home::new();
    home.set_mode(".hexis/key", 0o600);
    // Landlock lets a file be opened for neither reading nor writing.
    let key = "os.open('../.hexis/key', os.O_ACCMODE)";
    let commands = [
        "chmod 644 ../.hexis/key",
        "chmod 777 ..",
        "ln -s ../.hexis/key soft && chmod 644 soft",
        "chgrp $(id -g) ../.hexis/key",
        &python(&format!("os.fchmod({key}, 0o644)")),
        &python(&format!("os.chmod('/proc/self/fd/%d' % {key}, 0o644)")),
        &python("os.chmod('key', 0o644, dir_fd=os.open('../.hexis', os.O_PATH))"),
    ];
    home.assert_refused(&commands, &OPTIONS).await;
    assert_has(home.run("setfacl -m o::r,u:1:r ../.hexis/key").await.text, "not supported");
    assert_eq!(home.mode(".hexis/key"), 0o600);

    let usual = "git init -q repo && echo 'echo ran' > run && chmod 750 run && ./run && cp -p run copy \
                 && tar c copy | tar xp --no-same-owner -C $TMPDIR && stat -c %a $TMPDIR/copy";
    assert_eq!(home.run(usual).await.text, "ran\n750\n[exit code 0]");
}

#[tokio::test]
async fn the_gateway_process_gives_nothing_away() {
    let home = Home::new();
    let inherited = rustix::io::dup(fs::File::open(home.at(".hexis/key")).unwrap()).unwrap();
    let (gateway, key) = (std::process::id(), inherited.as_raw_fd());
    let commands: [&str; _] = [
        &format!("wc -c < /proc/{gateway}/environ"),
        &format!("wc -c < /proc/{gateway}/cmdline"),
        &format!("cat /proc/{gateway}/fd/{key}"),
        &format!("cat /proc/{gateway}/root$HOME/../.hexis/key"),
        &system_call(libc::SYS_ptrace, &format!("{}, {gateway}, 0, 0", libc::PTRACE_SEIZE)),
        &format!("kill -0 {gateway}"),
        &format!("prlimit --pid {gateway} --core=0:"),
    ];
    home.assert_refused(&commands, &OPTIONS).await;
    assert_has(home.run(&format!("cat <&{key}")).await.text, "Bad file descriptor");
}

#[tokio::test]
async fn no_socket_opens_by_default() {
    let commands: [&str; _] = [
        &python("socket(AF_INET)"),
        &python("socket(AF_INET6, SOCK_DGRAM)"),
        &python("socket(AF_UNIX)"),
        &python("socket(AF_NETLINK, SOCK_RAW)"),
        &python("socketpair(AF_UNIX, SOCK_DGRAM)"),
        &python("socketpair(AF_UNIX, SOCK_RAW)"),
        &system_call(libc::SYS_io_uring_setup, "1, ctypes.create_string_buffer(120)"),
    ];
    Home::new().assert_refused(&commands, &OPTIONS).await;
}

#[tokio::test]
async fn the_network_option_allows_ip_and_nothing_else() {
    let home = Home::new();
    let options = Options { network: true, ..OPTIONS };
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = listener.local_addr().unwrap().port();
    let connect = python(&format!("create_connection(('localhost', {port}))"));
    assert_eq!(home.run_with(&connect, &options).await.unwrap().text, "[exit code 0]");
    listener.accept().unwrap();

    let _listener = UnixListener::bind(home.at("work/socket")).unwrap();
    let commands: [&str; _] = [
        &python("socket(AF_UNIX).connect('socket')"),
        &python("socketpair(AF_UNIX, SOCK_DGRAM)"),
        &system_call(libc::SYS_io_uring_setup, "1, ctypes.create_string_buffer(120)"),
    ];
    home.assert_refused(&commands, &options).await;
}

#[tokio::test]
async fn a_workspace_that_holds_the_state_or_a_way_to_it_runs_nothing() {
    let around = Home::with_workspace("");
    let hard_linked = Home::new();
    fs::hard_link(hard_linked.at(".hexis/key"), hard_linked.at("work/key")).unwrap();
    let mut linked = Home::new();
    linked.link("work/state", "../.hexis");
    linked.workspace = Workspace::open(&linked.at("work"), &[linked.at("work/state")]).unwrap();

    for home in [around, hard_linked, linked] {
        let error =
            home.run_with("true", &Options { unconfined: true, ..OPTIONS }).await.unwrap_err();
        assert!(matches!(error, Error::StateInWorkspace(_)), "{error}");
        assert_has(error, "tools.workspace_path");
    }
}

#[tokio::test]
async fn unconfined_takes_effect_only_where_confinement_is_impossible() {
    let (home, unconfined) = (Home::new(), Options { unconfined: true, ..OPTIONS });
    assert_eq!(shell::obstacle(), None);
    home.assert_refused(&["cat ../.hexis/key"], &unconfined).await;
}

#[tokio::test]
async fn without_landlock_the_shell_is_off_until_the_operator_says_otherwise() {
    take_away(libc::SYS_landlock_create_ruleset);
    let home = Home::new();
    assert_has(shell::obstacle().unwrap(), "Landlock");
    let error = home.run_with("touch ../ran", &OPTIONS).await.unwrap_err();
    assert_has(error, "hexis config set shell.unconfined true");
    assert!(!home.at("ran").exists());

    home.run_with("touch ../ran", &Options { unconfined: true, ..OPTIONS }).await.unwrap();
    assert!(home.at("ran").exists());
}
