//! Confinement that only some kernels give. Elsewhere these tests count as ignored, and say why.

#![allow(clippy::unwrap_used)]

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::process::{Command, ExitCode, Stdio};
use std::time::Duration;

use hexis_local::Workspace;
use hexis_local::shell::{self, Args, Options};
use libtest_mimic::{Arguments, Completion, Failed, Trial};

fn main() -> ExitCode {
    let tests = vec![
        Trial::ignorable_test("modes_owners_and_times_outside_cannot_be_changed", attributes),
        Trial::ignorable_test("another_process_of_the_account_cannot_be_signalled", signals),
    ];
    libtest_mimic::run(&Arguments::from_args(), tests).exit_code()
}

/// The command has to fail for lack of permission, and not through a slip in the test.
#[tokio::main(flavor = "current_thread")]
async fn assert_refused(home: &Path, command: &str) {
    let workspace = Workspace::open(&home.join("work"), &[]).unwrap();
    let options = Options {
        network: false,
        unconfined: false,
        timeout: Duration::from_secs(3600),
        limit: 4000,
    };
    let ran = shell::run(&workspace, Args { command: command.to_owned() }, &options).await.unwrap();
    let refused =
        ["Permission denied", "not permitted", "Read-only"].iter().any(|it| ran.text.contains(it));
    assert!(refused && ran.exit_code != Some(0), "{command}: {}", ran.text);
}

fn attributes() -> Result<Completion, Failed> {
    if !Command::new("unshare").args(["-Urm", "true"]).status().is_ok_and(|it| it.success()) {
        return Ok(Completion::ignored_with("this machine has no user namespaces"));
    }
    let home = tempfile::tempdir()?;
    let key = home.path().join("key");
    fs::write(&key, "")?;
    fs::set_permissions(&key, Permissions::from_mode(0o600))?;
    for command in [
        "chmod 644 ../key",
        "chmod 777 ..",
        "chgrp $(id -g) ../key",
        "touch -c ../key",
        "chmod 644 /proc/$PPID/root$HOME/../key",
    ] {
        assert_refused(home.path(), command);
    }
    assert_eq!(key.metadata()?.permissions().mode() & 0o7777, 0o600);
    Ok(Completion::Completed)
}

fn signals() -> Result<Completion, Failed> {
    if !landlock_stops_signals() {
        return Ok(Completion::ignored_with("Landlock stops signals since Linux 6.12"));
    }
    let mut other = Command::new("cat").stdin(Stdio::piped()).spawn()?;
    assert_refused(tempfile::tempdir()?.path(), &format!("kill {}", other.id()));
    assert!(other.wait()?.success());
    Ok(Completion::Completed)
}

#[cfg(target_os = "linux")]
fn landlock_stops_signals() -> bool {
    use landlock::{CompatLevel, Compatible, Ruleset, RulesetAttr, Scope};
    Ruleset::default().set_compatibility(CompatLevel::HardRequirement).scope(Scope::Signal).is_ok()
}

#[cfg(not(target_os = "linux"))]
fn landlock_stops_signals() -> bool {
    false
}
