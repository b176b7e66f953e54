//! Hexis beside OpenSSH on a path with a round trip of 80 ms: from the gateway to the node, and from
//! an operator's laptop to the gateway.
//!
//! ssh's relay ends its TCP connection, so ssh has no slow start. QUIC's passes datagrams on.

use std::sync::Arc;
use std::time::Duration;

use hexis_testkit::distant;
use hexis_testkit::world::{Machine, Node, Relay, Weather, mesh, relayed_mesh};

use crate::figure::{Figure, median, side_by_side};
use crate::flood::Flood;
use crate::openssh::Ssh;
use crate::ssh::succeed;

const ONE_WAY: Duration = Duration::from_millis(40);
const COMMANDS: usize = 21;
const FLOODS: usize = 3;

pub fn measure() -> Vec<Figure> {
    let ssh = Ssh::start(|port| distant::port_to(port, Arc::new(ONE_WAY.into())));
    // The largest UDP payload under an MTU of 1,500.
    let weather = Weather { delay: ONE_WAY, largest: Some(1472), ..Weather::default() };

    let (gateway, node, relay) = relayed_mesh();
    relay.set_weather(weather, 0);
    let [trips, ssh_trips, rate] = compare(&gateway, &node, &ssh);
    let mut figures = vec![
        Figure::new("`true` through ssh, in round trips", ssh_trips, "×"),
        Figure::new("`true` on a far node, in round trips", trips, "×").at_most(2.3),
        Figure::new("  64 MiB from there, in ssh's rate", rate, "×"),
    ];

    let ((gateway, node), laptop) = (mesh(), Machine::fresh());
    let relay = Relay::to(gateway.listen());
    relay.set_weather(weather, 0);
    let invite = gateway.ok("operator invite laptop");
    let invite = invite.replace(&gateway.listen().to_string(), &relay.address().to_string());
    laptop.ok(&format!("login '{invite}'"));
    let [trips, _, rate] = compare(&laptop, &node, &ssh);
    figures.extend([
        Figure::new("`true` through a far gateway, in round trips", trips, "×").at_most(2.3),
        Figure::new("  64 MiB from there, in ssh's rate", rate, "×").at_least(0.9),
    ]);
    figures
}

/// The round trips that a command takes Hexis and ssh, and Hexis's rate of output in ssh's.
fn compare(caller: &Machine, node: &Node, ssh: &Ssh) -> [f64; 3] {
    node.ok("node allow nothing -- true");
    let [ours, theirs] = side_by_side(
        COMMANDS,
        [&mut || succeed(caller.command("run desk nothing")), &mut || succeed(ssh.command("true"))],
    )
    .map(|times| median(&times).div_duration_f64(2 * ONE_WAY));
    let flood = Flood::on(node, 64);
    let [our_flood, their_flood] = side_by_side(
        FLOODS,
        [&mut || flood.expect(caller.command("run desk flood")), &mut || {
            flood.expect(ssh.command(&flood.cat))
        }],
    )
    .map(|times| median(&times));
    [ours, theirs, their_flood.div_duration_f64(our_flood)]
}
