//! A network namespace for a group, whose loopback has Ethernet's MTU.

use std::process::{Command, Stdio};

use serde_json::Value;

/// Set in the copy of this program that has a loopback of its own.
const INSIDE: &str = "HEXIS_BENCH_NETWORK";

/// The values that `measure` gives in such a copy, which runs `group` and ends there.
pub fn in_own<const N: usize>(group: &str, measure: impl FnOnce() -> [f64; N]) -> [f64; N] {
    if std::env::var_os(INSIDE).is_some() {
        administer("ip link set lo up mtu 1500");
        println!("{}", Value::from(&measure()[..]));
        std::process::exit(0);
    }
    let mut unshare = Command::new("unshare");
    // As root in a user namespace, sshd would find no account to drop its rights to.
    if !rustix::process::geteuid().is_root() {
        unshare.args(["--map-current-user", "--keep-caps"]);
    }
    unshare.arg("--net").arg(std::env::current_exe().unwrap()).arg(group);
    let said = unshare.env(INSIDE, "").stderr(Stdio::inherit()).output().unwrap().stdout;
    let said = String::from_utf8(said).unwrap();
    let values: Vec<f64> = serde_json::from_str(said.lines().last().unwrap()).unwrap();
    values.try_into().unwrap()
}

/// Runs a script that changes the namespace's network.
pub fn administer(script: &str) {
    assert!(std::env::var_os(INSIDE).is_some());
    let mut shell = Command::new("sh");
    assert!(
        shell.args(["-ec", &format!("PATH=$PATH:/usr/sbin; {script}")]).status().unwrap().success()
    );
}
