//! One job through the API on a kept connection: beside the floor, and beside a flood.

use std::process::Stdio;

use hexis_testkit::world::{Api, mesh};
use serde_json::json;

use crate::figure::{Figure, median, sample, side_by_side, time, until};
use crate::floor;

const JOBS: usize = 1001;
/// The gateway's before it sends and after the result, and the node's before it spawns.
const COMMITS: u32 = 3;

/// Runs the alias `nothing` on `desk`, up to its committed result.
pub fn run(api: &Api) {
    let job = json!({"node": "desk", "capability": "system.run", "command": "nothing"});
    assert!(api.post_for_text("/jobs/stream", &job).contains(r#""state":"succeeded""#));
}

pub fn measure() -> Vec<Figure> {
    let (gateway, node) = mesh();
    node.ok("node allow nothing -- /usr/bin/true");
    let api = Api::of(&gateway);
    let (mut round_trip, mut commit) = (floor::round_trip(), floor::commit(&gateway));
    let [job, spawn, round_trip, commit] =
        side_by_side(JOBS, [&mut || run(&api), &mut floor::spawn, &mut round_trip, &mut commit])
            .map(|times| median(&times));

    node.ok("node allow flood -- cat /dev/zero");
    let mut flood =
        gateway.command("run --timeout 1h desk flood").stdout(Stdio::null()).spawn().unwrap();
    until(|| api.get("/status")["running_jobs"] == 1);
    let beside = sample(JOBS, || time(|| run(&api)));
    assert!(flood.try_wait().unwrap().is_none());
    flood.kill().unwrap();
    flood.wait().unwrap();
    vec![
        Figure::ms("A job through the API, median", job),
        Figure::ms("  A spawn of `true`", spawn),
        Figure::ms("  A QUIC round trip", round_trip),
        Figure::ms("  An SQLite commit", commit),
        Figure::ratio(
            "  The job in floors: a spawn, a round trip and 3 commits",
            job,
            spawn + round_trip + COMMITS * commit,
        )
        .at_most(1.4),
        Figure::ms("The same beside a flood from that node, median", median(&beside)),
        Figure::ms("  99th percentile", beside[JOBS * 99 / 100]),
    ]
}
