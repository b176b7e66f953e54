//! `hexis cp` beside `scp` on loopback, to a node and from it.

use std::process::Command;

use hexis_testkit::world::{Machine, mesh};

use crate::figure::{Figure, median, time};
use crate::openssh::Ssh;
use crate::ssh::succeed;

const ROUNDS: usize = 5;
const SMALL_FILES: usize = 10_000;

pub fn measure() -> Vec<Figure> {
    let ((gateway, node), ssh) = (mesh(), Ssh::start(|port| port));
    node.share(&gateway, "s", "--write");
    node.shell("head -c 1073741824 /dev/urandom > s/big");
    for number in 0..SMALL_FILES {
        let size = 100 + number * 7919 % 8000;
        node.write(&format!("s/tree/{}/{number}", number / 100), vec![number as u8; size]);
    }
    let path = |name: &str| node.path(name).display().to_string();
    let (mut figures, copy) = (Vec::new(), path("s/copy"));
    for (name, what) in [("big", "1 GiB"), ("tree", "10,000 small files")] {
        let original = path(&format!("s/{name}"));
        let ways = [
            (
                "to a node",
                format!("{original} desk:s/copy"),
                [original.clone(), format!("host:{copy}")],
            ),
            (
                "from a node",
                format!("desk:s/{name} {copy}"),
                [format!("host:{original}"), copy.clone()],
            ),
        ];
        for (way, places, [from, to]) in ways {
            let commands =
                [&|| gateway.command(&format!("cp -q -r {places}")), &|| ssh.scp(&from, &to)]
                    as [&dyn Fn() -> Command; 2];
            let mut times = [Vec::new(), Vec::new()];
            for _ in 0..ROUNDS {
                commands
                    .iter()
                    .zip(&mut times)
                    .for_each(|(command, times)| times.push(checked(&node, command(), name)));
            }
            times.iter_mut().for_each(|times| times.sort());
            let [ours, theirs] = times.map(|times| median(&times));
            figures.extend([
                Figure::seconds(format!("{what} {way} with `hexis cp`, median"), ours),
                Figure::seconds("The same with scp", theirs),
                Figure::ratio("  Hexis's time in scp's", ours, theirs).at_most(1.0),
            ]);
        }
    }
    figures.extend([
        Figure::mib("The node at its peak", node.daemon().memory("VmHWM")).under(40.0),
        Figure::mib("The gateway at its peak", gateway.process.memory("VmHWM")),
    ]);
    figures
}

/// The time of one copy, which begins with nothing left to write of an earlier one.
fn checked(node: &Machine, command: Command, original: &str) -> std::time::Duration {
    node.shell("sync");
    let took = time(|| succeed(command));
    node.shell(&format!("diff -r s/{original} s/copy && rm -r s/copy"));
    took
}
