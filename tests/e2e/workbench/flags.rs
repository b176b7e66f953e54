//! `--dsn`, `init --wait-seconds` and `status --raw`.

use hexis_testkit::postgres::Postgres;
use hexis_testkit::world::{Gateway, Machine};

use crate::accounts::{has, lacks};

#[test]
fn a_database_names_the_instance_that_uses_it() {
    let (machine, postgres) = (Machine::fresh(), Postgres::start());
    let init =
        format!("init --provider ollama --model m --name Jo --no-pull --dsn {}", postgres.url());
    let password = postgres.url().split([':', '@']).nth(2).unwrap().to_owned();
    for line in [
        &init,
        &format!("chat -m Hi --dsn {}", postgres.url()),
        &format!("mcp --dsn {}", postgres.url()),
    ] {
        lacks(&machine.run(line).exited(1).saying("no instance here uses").stderr, &[&password]);
    }
    drop(Gateway::start_on(Machine::fresh(), &format!("--database {}", postgres.url())));
    machine.ok(&format!("instance import work --database {}", postgres.url()));
    machine.run(&format!("-i default {init}")).exited(1).saying("belongs to the instance work");
    machine.ok(&init.replace(&format!(":{password}"), ""));
    has(&machine.ok("-i work config get agent.user_name"), &["Jo"]);
    lacks(&machine.ok("config get agent.user_name"), &["Jo"]);
}

#[test]
fn the_raw_status_has_a_line_for_each_field() {
    assert_eq!(Machine::fresh().run("status --raw").exited(1).text(), "running=false\n");
    has(
        &Gateway::start().ok("status --raw"),
        &["running=true\n", "\nnodes_online=0\n", "\nheartbeat.enabled=false\n"],
    );
}

#[test]
fn init_waits_for_a_database_that_is_starting() {
    let init = "init --provider ollama --model m --no-pull --wait-seconds";
    Machine::fresh().ok(&format!("{init} 0"));
    let mut postgres = Postgres::start();
    drop(Gateway::on_database(&postgres.url()));
    let (gateway, mut waiting) = (Machine::fresh(), None);
    gateway.ok(&format!("instance import work --database {}", postgres.url()));
    gateway.ok("instance use work");
    postgres.crash(|| {
        gateway.run(&format!("{init} 1")).exited(1).saying("did not answer within 1 s");
        waiting = Some(gateway.spawn(&format!("{init} 60")));
    });
    waiting.unwrap().wait().exited(0);
}
