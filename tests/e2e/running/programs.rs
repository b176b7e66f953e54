//! `hexis` on a machine that has no `hexis-gateway`.

use hexis_testkit::world::{Ended, Gateway, Machine, Process};

fn alone(machine: &Machine, words: &[&str]) -> Ended {
    if !machine.path("bin/hexis").exists() {
        machine.shell(&format!("mkdir bin; cp {} bin", Machine::hexis()));
    }
    let mut command = machine.program(machine.path("bin/hexis").to_str().unwrap());
    command.args(words).env("PATH", "/usr/sbin");
    Process::spawn(command).wait()
}

#[test]
fn a_command_that_needs_the_gateway_says_what_to_install_and_changes_nothing() {
    let machine = Machine::fresh();
    for line in [
        "up",
        "gateway run",
        "config show",
        "demo",
        "restore a.backup",
        "memory pull",
        "backup",
        "inbox",
    ] {
        let words: Vec<_> = line.split(' ').collect();
        alone(&machine, &words).exited(1).saying("Install the package hexis");
    }
    assert!(!machine.path(".hexis").exists());
}

#[test]
fn no_advice_is_given_that_hexis_alone_cannot_follow() {
    let machine = Machine::fresh();
    for (command, advice) in
        [("status", "hexis login"), ("doctor", "hexis node init"), ("backup", "hexis login")]
    {
        let ended = alone(&machine, &[command]).exited(1);
        let said = format!("{}{}", String::from_utf8_lossy(&ended.stdout), ended.stderr);
        assert!(said.contains(advice), "{said}");
        assert!(!said.contains("hexis up") && !said.contains("--no-encrypt"), "{said}");
    }
}

#[test]
fn a_laptop_operates_and_backs_up_with_hexis_alone() {
    let (gateway, laptop) = (Gateway::start(), Machine::fresh());
    alone(&laptop, &["login", &gateway.ok("operator invite laptop")]).exited(0);
    alone(&laptop, &["config", "set", "agent.user_name", "Owner"]).exited(0);
    assert_eq!(gateway.ok("config get agent.user_name"), "Owner");
    alone(&laptop, &["backup", "copy", "--no-encrypt"]).exited(0);
    alone(&laptop, &["audit", "verify"]).exited(0);
    alone(&laptop, &["doctor"]).exited(0);
}

#[test]
fn the_gateway_s_program_takes_tasks_only_from_its_own_version() {
    let machine = Machine::fresh();
    let program = || machine.program(&(Machine::hexis() + "-gateway"));
    Process::spawn(program()).wait().exited(2).saying("hexis gateway run");

    let mut command = program();
    command.env("HEXIS_HOME", machine.path(".hexis")).env("HEXIS_INSTANCE", "default");
    command.env("HEXIS_TASK", r#"{"version": "0.0.1", "task": "OpenApi"}"#);
    Process::spawn(command).wait().exited(2).saying("hexis 0.0.1 cannot work with");
}
