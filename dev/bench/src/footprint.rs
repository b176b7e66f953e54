//! What Hexis costs while it does nothing, and how soon a node is there.

use std::time::Duration;

use hexis_protocol::JobId;
use hexis_testkit::peer::{self, Peer};
use hexis_testkit::world::{Machine, Node, mesh};

use crate::figure::{Figure, median, runtime, sample, settle, time, until};

const JOBS: usize = 20;
const STARTS: usize = 21;
const IDLE: Duration = Duration::from_secs(10);

pub fn measure() -> Vec<Figure> {
    let (gateway, mut node) = mesh();
    node.ok("node allow nothing --slot s=regex:[a-z]+ -- true {s}");
    settle();
    for _ in 0..JOBS {
        gateway.ok("run desk nothing x");
    }
    std::thread::sleep(IDLE);
    let size = |program: String| std::fs::metadata(program).unwrap().len() >> 10;
    let mut figures = vec![
        Figure::mib("The executable `hexis`", size(Machine::hexis())).at_most(10.0),
        Figure::mib("The executable `hexis-gateway`", size(Machine::hexis() + "-gateway")),
        Figure::mib("Idle node, resident", node.daemon().memory("VmRSS")).at_most(10.0),
        Figure::mib("  of which no file backs", node.daemon().memory("RssAnon")),
        Figure::mib("Idle gateway, resident", gateway.process.memory("VmRSS")).at_most(30.0),
        Figure::mib("  of which no file backs", gateway.process.memory("RssAnon")),
    ];

    let arrivals = || gateway.process.said().matches("is online").count();
    let starts = sample(STARTS, || {
        node.stop();
        let before = arrivals();
        time(|| {
            node.start();
            until(|| arrivals() > before);
        })
    });
    let floor = sample(STARTS, || time(|| drop(node.command("--version").output().unwrap())));
    figures.extend([
        Figure::ms("From a paired node's start to online, median", median(&starts)).under(200.0),
        Figure::ms("  the slowest", starts[STARTS - 1]).under(200.0),
        Figure::new(
            "  in runs of `hexis --version`",
            median(&starts).div_duration_f64(median(&floor)),
            "×",
        ),
    ]);

    node.ok("node allow flood -- head -c 1G /dev/zero");
    let flood = gateway.command("run desk flood").stdout(std::process::Stdio::null()).status();
    assert!(flood.unwrap().success());
    figures.extend([
        Figure::mib("Node at its peak, passing 1 GiB of output", node.daemon().memory("VmHWM")),
        Figure::mib("Gateway at its peak, the same", gateway.process.memory("VmHWM")),
        Figure::mib("Node at its peak, under a gateway that only starts floods", besieged()),
    ]);
    figures
}

/// The gateway starts all the jobs that it can, each with more output than is kept, and takes no
/// result.
fn besieged() -> u64 {
    let mut node = Node::init("desk");
    node.allow_script("flood", "head -c 6M /dev/zero; head -c 6M /dev/zero >&2");
    let hash = node.rule_hash("flood");
    runtime().block_on(async {
        let gateway = std::sync::Arc::new(Peer::gateway(&mut node).await);
        let ask = |_| {
            let start = peer::start(JobId::random(), peer::call("system.run", "flood"), &hash);
            let gateway = gateway.clone();
            async move { gateway.ask(&start).await }
        };
        (0..1000).map(ask).collect::<tokio::task::JoinSet<_>>().join_all().await;
        node.daemon().memory("VmHWM")
    })
}
