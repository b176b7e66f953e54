//! The gateway on Arm.

use std::fs;

use hexis_testkit::world::{Gateway, Machine, Node};

use crate::system::{QEMU, built};

#[test]
#[ignore = "`make cross` runs it"]
fn a_gateway_pairs_a_node_runs_a_job_and_keeps_it() {
    // `hexis` runs the gateway that is beside it, and qemu starts no program for Arm by itself.
    let (mut machine, program) =
        (Machine::fresh(), built("aarch64-unknown-linux-gnu", "hexis-gateway"));
    machine.write("script", format!("#!/bin/sh\nexec {} '{program}' \"$@\"\n", QEMU.join(" ")));
    machine.shell(&format!("install -D script bin/hexis-gateway && cp '{}' bin", Machine::hexis()));
    machine.set_hexis(vec![machine.path("bin/hexis").to_str().unwrap()]);

    let (mut gateway, mut node) = (Gateway::start_on(machine, ""), Node::init("desk"));
    assert!(
        fs::read_link(format!("/proc/{}/exe", gateway.process.pid())).unwrap().ends_with(QEMU[0])
    );
    node.join(&gateway);
    node.allow_script("hello", "echo hello");
    assert_eq!(gateway.ok("run desk hello"), "hello");
    gateway.restart();
    assert_eq!(gateway.job(&gateway.latest_job())["stdout"], "hello\n");
    gateway.ok("audit verify");
}
