//! One gateway with 500 and with 5,000 nodes.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::time::Duration;

use hexis_testkit::postgres::Postgres;
use hexis_testkit::wait_until;
use hexis_testkit::world::{Api, Gateway};
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
use serde_json::json;

use crate::figure::{Figure, median, runtime, sample, settle, time, until};
use crate::load;

const SIZES: [usize; 2] = [500, 5000];
const IDLE: Duration = Duration::from_secs(10);
/// What counts as no faster than the work, on a machine whose times drift.
pub const LINEAR: f64 = 1.25;

pub fn measure() -> Vec<Figure> {
    let mut figures = Vec::new();
    for engine in ["SQLite", "PostgreSQL"] {
        let [small, large] = SIZES.map(|nodes| {
            let postgres = (engine != "SQLite").then(Postgres::start_durable);
            let url = postgres.as_ref().map_or("sqlite".to_owned(), Postgres::url);
            measure_with(&format!("{engine}, {nodes} nodes"), &url, nodes, &mut figures)
        });
        for (what, small, large) in [("a job", small.0, large.0), ("a return", small.1, large.1)] {
            let what = format!("{engine}: {what} for each of 5,000 nodes, in one of 500");
            figures.push(Figure::ratio(what, large, 10 * small).at_most(LINEAR));
        }
    }
    figures
}

/// Returns the time of a job on all nodes, and of their return.
fn measure_with(
    what: &str,
    url: &str,
    nodes: usize,
    figures: &mut Vec<Figure>,
) -> (Duration, Duration) {
    let mut gateway = Gateway::on_database(url);
    settle();
    let (runtime, empty) = (runtime(), gateway.process.memory("VmRSS"));
    let await_all = connect(&gateway, &runtime, nodes);

    let run = median(&sample(if nodes == SIZES[0] { 5 } else { 1 }, || {
        time(|| {
            let ended = gateway.command("run --all uptime").output().unwrap();
            assert!(ended.status.success(), "{}", String::from_utf8_lossy(&ended.stderr));
            assert_eq!(ended.stdout.iter().filter(|byte| **byte == b'\n').count(), nodes);
        })
    }));
    std::thread::sleep(IDLE);
    let each = (gateway.process.memory("VmRSS") - empty) as f64 / nodes as f64;
    let each = Figure::new(format!("{what}: the gateway's memory for each"), each, "KiB");

    let returned = time(|| {
        gateway.restart();
        await_all(2);
    });
    std::thread::sleep(IDLE);
    let recovered = time(|| {
        gateway.kill();
        gateway.restart();
        await_all(3);
    });
    figures.extend([
        if nodes == SIZES[1] { each.under(100.0) } else { each },
        Figure::seconds("  `hexis run --all`", run),
        Figure::seconds("  From a restart until all are back", returned),
        Figure::seconds("  The same after `kill -9`", recovered),
    ]);
    (run, returned)
}

/// Brings `nodes` nodes online. The function that it returns waits for their `round`th arrival.
pub fn connect(
    gateway: &Gateway,
    runtime: &tokio::runtime::Runtime,
    nodes: usize,
) -> impl Fn(usize) + use<> {
    let most = getrlimit(Resource::Nofile).maximum;
    setrlimit(Resource::Nofile, Rlimit { current: most, maximum: most }).unwrap();
    let (api, welcomes) = (Api::of(gateway), Arc::new(AtomicUsize::new(0)));
    for index in 0..nodes {
        let invite = api.post("/invites", &json!({}))["url"].as_str().unwrap().to_owned();
        runtime.spawn(load::node(invite, format!("node{index}"), Arc::clone(&welcomes)));
    }
    let await_all = move |round: usize| {
        until(|| welcomes.load(SeqCst) >= round * nodes);
        wait_until("every node", || (api.get("/status")["nodes_online"] == nodes).then_some(()));
    };
    await_all(1);
    await_all
}
