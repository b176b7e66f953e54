//! Hexis beside OpenSSH on loopback, each as the whole process that a user starts.

use std::process::Command;

use hexis_testkit::world::{Gateway, Node, mesh};

use crate::figure::{Figure, median, side_by_side};
use crate::flood::Flood;
use crate::network;
use crate::openssh::Ssh;

const COMMANDS: usize = 301;
const FLOODS: usize = 9;

pub fn succeed(mut command: Command) {
    assert!(command.status().unwrap().success());
}

pub fn measure() -> Vec<Figure> {
    let ((gateway, node), ssh) = (mesh(), Ssh::start(|port| port));
    node.ok("node allow nothing -- true");
    let [ours, theirs] = side_by_side(
        COMMANDS,
        [&mut || succeed(gateway.command("run desk nothing")), &mut || {
            succeed(ssh.command("true"))
        }],
    )
    .map(|times| median(&times));
    let mut figures = vec![
        Figure::ms("`hexis run` of `true`, median", ours),
        Figure::ms("`ssh host true` over a ControlMaster connection, median", theirs),
        Figure::ratio("  Hexis's time in ssh's", ours, theirs).at_most(0.6),
    ];
    figures.extend(rates(floods(&gateway, &node, &ssh)));
    figures.extend([
        Figure::mib("  The node at its peak", node.daemon().memory("VmHWM")),
        Figure::mib("  The gateway at its peak", gateway.process.memory("VmHWM")),
    ]);
    figures
}

/// The floods again, in a network namespace whose loopback has Ethernet's MTU.
pub fn measure_with_small_packets() -> Vec<Figure> {
    let inside = || {
        let ((gateway, node), ssh) = (mesh(), Ssh::start(|port| port));
        floods(&gateway, &node, &ssh)
    };
    rates(network::in_own("mtu", inside)).into()
}

fn floods(gateway: &Gateway, node: &Node, ssh: &Ssh) -> [f64; 2] {
    let flood = Flood::on(node, 256);
    side_by_side(
        FLOODS,
        [&mut || flood.expect(gateway.command("run desk flood")), &mut || {
            flood.expect(ssh.command(&flood.cat))
        }],
    )
    .map(|times| median(&times).as_secs_f64())
}

fn rates([ours, theirs]: [f64; 2]) -> [Figure; 3] {
    [
        Figure::new("256 MiB of output through Hexis, median", ours, "s"),
        Figure::new("The same through ssh", theirs, "s"),
        Figure::new("  Hexis's rate in ssh's", theirs / ours, "×").at_least(1.0),
    ]
}
