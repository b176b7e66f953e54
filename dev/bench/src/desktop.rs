//! A click and the next capture, beside a capture alone.

use std::process::Stdio;

use hexis_testkit::display::Desktop;
use hexis_testkit::world::{Gateway, Node};

use crate::figure::{Figure, median, side_by_side};
use crate::ssh::succeed;

const ROUNDS: usize = 41;

pub fn measure() -> Vec<Figure> {
    [("X11", Desktop::x11 as fn() -> Desktop), ("sway", Desktop::wayland)]
        .into_iter()
        .flat_map(|(name, start)| on(name, &start()))
        .collect()
}

fn on(name: &str, desktop: &Desktop) -> [Figure; 3] {
    let (gateway, mut node) = (Gateway::start(), Node::init("desk"));
    node.set_env(desktop.env());
    node.ok("node enable screen.capture");
    node.ok("node enable screen.input --for 1h");
    node.join(&gateway);
    node.get_approved(&gateway, "screen.input");
    let run = |line: &str| {
        let mut command = gateway.command(&format!("node invoke desk --yes {line}"));
        command.stdout(Stdio::null());
        succeed(command);
    };
    let capture = || run("screen.capture --output shot.png --overwrite");
    let [both, alone] = side_by_side(
        ROUNDS,
        [
            &mut || {
                run("screen.input --x 100 --y 100");
                capture();
            },
            &mut || capture(),
        ],
    )
    .map(|times| median(&times));
    [
        Figure::ms(format!("On {name}, a click and then a capture, median"), both),
        Figure::ms("A capture alone", alone),
        Figure::ratio("  The two in the time of the one", both, alone).at_most(1.5),
    ]
}
