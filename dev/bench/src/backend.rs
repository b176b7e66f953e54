//! A call of `shell` on an SSH backend, beside ssh's own on a kept connection.

use std::thread::sleep;
use std::time::{Duration, Instant};

use hexis_testkit::world::{Api, Gateway};
use serde_json::json;

use crate::figure::{Figure, median, side_by_side};
use crate::openssh::Ssh;

const ROUNDS: usize = 201;
/// Long enough for the next call's shell to start, and far shorter than a model's answer.
const PAUSE: Duration = Duration::from_millis(50);

pub fn measure() -> Vec<Figure> {
    let (ssh, gateway) = (Ssh::start(|port| port), Gateway::start());
    gateway.ok(&ssh.machine.add_ssh("lab"));
    gateway.ok("execution use lab");
    gateway.ok("approvals grant shell");
    let api = Api::of(&gateway);
    let ours = || {
        let call = json!({"arguments": {"command": "echo hello"}});
        let said = api.post_for_text("/tools/shell/call", &call);
        assert!(said.contains(r"hello\n[on lab: exit code 0]"), "{said}");
    };
    let own = || assert_eq!(ssh.command("echo hello").output().unwrap().stdout, b"hello\n");
    let timed = |pause: Duration, work: &dyn Fn()| {
        sleep(pause);
        let start = Instant::now();
        work();
        start.elapsed()
    };
    let (mut apart, mut theirs): (Vec<_>, Vec<_>) =
        (0..ROUNDS).map(|_| (timed(PAUSE, &ours), timed(PAUSE, &own))).unzip();
    apart.sort();
    theirs.sort();
    let [in_a_row] = side_by_side(ROUNDS, [&mut &ours]);
    let [theirs_in_a_row] = side_by_side(ROUNDS, [&mut &own]);
    vec![
        Figure::ms("A call after a pause of 50 ms, median", median(&apart)),
        Figure::ratio("  of ssh's own", median(&apart), median(&theirs)).at_most(1.3),
        Figure::ms("Calls with no pause, median", median(&in_a_row)),
        Figure::ratio("  of ssh's own", median(&in_a_row), median(&theirs_in_a_row)).at_most(1.3),
    ]
}
