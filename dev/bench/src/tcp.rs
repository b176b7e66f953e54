//! A node whose UDP is dropped, beside one whose UDP is not and beside ssh.

use std::time::Duration;

use hexis_testkit::world::{Gateway, Node, mesh};

use crate::figure::{Figure, median, sample, side_by_side, time, until};
use crate::flood::Flood;
use crate::network::{self, administer};
use crate::openssh::Ssh;
use crate::ssh::succeed;

const STARTS: usize = 11;
const COMMANDS: usize = 301;
const FLOODS: usize = 5;
const IDLE: Duration = Duration::from_secs(10);

pub fn measure() -> Vec<Figure> {
    let [start, idle, times @ ..] = network::in_own::<12>("tcp", inside);
    let mut figures = vec![
        Figure::new("From its start to online, the slowest", start, "s").under(1.0),
        Figure::mib("Idle node, resident", idle as u64).under(10.0),
    ];
    for (lossy, [command, on_udp, flood, flood_on_udp, ssh]) in
        [false, true].into_iter().zip(times.as_chunks().0)
    {
        let (loss, mib) = if lossy { ("With 1 % loss, ", 64) } else { ("", 256) };
        let slower = Figure::new("  in its time on UDP", command / on_udp, "×");
        let rate = Figure::new("  in ssh's rate", ssh / flood, "×");
        figures.extend([
            Figure::new(format!("{loss}`hexis run` of `true`, median"), command * 1000.0, "ms"),
            if lossy { slower } else { slower.at_most(1.5) },
            Figure::new(format!("{loss}{mib} MiB of output, median"), *flood, "s"),
            if lossy { rate } else { rate.at_least(0.6) },
            Figure::new("  UDP's rate in ssh's", ssh / flood_on_udp, "×"),
        ]);
    }
    figures
}

fn inside() -> [f64; 12] {
    let (gateway, mut node, udp, ssh) =
        (Gateway::start(), Node::init("desk"), mesh(), Ssh::start(|port| port));
    administer(&format!(
        "nft add table inet bench; nft add chain inet bench in '{{ type filter hook input priority 0; }}'
         nft add rule inet bench in ip daddr {} meta l4proto udp drop",
        gateway.listen().ip()
    ));
    node.join(&gateway);
    let arrivals = || gateway.process.said().matches("is online").count();
    let starts = sample(STARTS, || {
        node.stop();
        let before = arrivals();
        time(|| {
            node.start();
            until(|| arrivals() > before);
        })
    });
    for node in [&node, &udp.1] {
        node.ok("node allow nothing -- true");
    }
    (0..20).for_each(|_| succeed(gateway.command("run desk nothing")));
    std::thread::sleep(IDLE);
    let mut values = vec![starts[STARTS - 1].as_secs_f64(), node.daemon().memory("VmRSS") as f64];

    let tcp = (gateway, node);
    values.extend(compare(&tcp, &udp, &ssh, 256));
    // Each packet is then lost by itself, and not with the others of its batch.
    administer("ip link set lo gso_max_segs 1");
    // A command's own connection to its gateway's API crosses no network.
    for (gateway, _) in [&tcp, &udp] {
        let status = gateway.json("status");
        let port = status["api"].as_str().unwrap().rsplit(':').next().unwrap();
        administer(&format!(
            "for end in sport dport; do nft add rule inet bench in tcp $end {port} accept; done"
        ));
    }
    administer("nft add rule inet bench in numgen random mod 100 0 drop");
    values.extend(compare(&tcp, &udp, &ssh, 64));
    assert_eq!([&tcp, &udp].map(|mesh| mesh.0.nodes()[0]["carrier"].clone()), ["tcp", "udp"]);
    values.try_into().unwrap()
}

/// The seconds of a command on TCP and on UDP, and of a flood on TCP, on UDP and through ssh.
fn compare(tcp: &(Gateway, Node), udp: &(Gateway, Node), ssh: &Ssh, mib: usize) -> Vec<f64> {
    let run = |mesh: &(Gateway, Node), alias: &str| mesh.0.command(&format!("run desk {alias}"));
    let commands = side_by_side(
        COMMANDS,
        [&mut || succeed(run(tcp, "nothing")), &mut || succeed(run(udp, "nothing"))],
    );
    let (ours, other) = (Flood::on(&tcp.1, mib), Flood::on(&udp.1, mib));
    let floods = side_by_side(
        FLOODS,
        [
            &mut || ours.expect(run(tcp, "flood")),
            &mut || other.expect(run(udp, "flood")),
            &mut || ours.expect(ssh.command(&ours.cat)),
        ],
    );
    commands.iter().chain(&floods).map(|times| median(times).as_secs_f64()).collect()
}
