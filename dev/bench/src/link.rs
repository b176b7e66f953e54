//! How long a network fault goes unnoticed, and how long its end does.

use std::time::Duration;

use hexis_testkit::world::relayed_mesh;

use crate::figure::{Figure, sample, time};

const OUTAGES: usize = 5;

pub fn measure() -> Vec<Figure> {
    let (gateway, mut node, relay) = relayed_mesh();
    node.ok("node allow nothing -- true");
    let mut noticed = Duration::ZERO;
    let mut lengths = (1..).map(|round| Duration::from_millis(round * 4300));
    let returns = sample(OUTAGES, || {
        relay.cut();
        noticed = noticed.max(time(|| drop(gateway.await_online("desk", false))));
        // Outages of several lengths meet the node at several points of its backoff.
        std::thread::sleep(lengths.next().unwrap());
        relay.mend();
        time(|| while !gateway.run("run desk nothing").status.success() {})
    });

    node.stop();
    relay.cut();
    let explained = time(|| drop(node.start().await_text("firewall blocks UDP")));
    vec![
        Figure::seconds("A silent node shows as offline, the slowest", noticed).under(30.0),
        Figure::seconds(
            "A call works after the network's return, the slowest",
            returns[OUTAGES - 1],
        )
        .under(10.0),
        Figure::seconds("A node says that UDP may be blocked", explained).under(15.0),
    ]
}
