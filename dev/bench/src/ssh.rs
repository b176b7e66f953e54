//! Hexis beside OpenSSH on loopback, each as the whole process that a user starts.

use std::process::{Command, Stdio};

use hexis_testkit::world::{Gateway, Node, mesh};
use serde_json::Value;

use crate::figure::{Figure, median, side_by_side};
use crate::flood::Flood;
use crate::openssh::Ssh;

const COMMANDS: usize = 301;
const FLOODS: usize = 9;
/// Set in the copy of this program that has a loopback of its own.
const INSIDE: &str = "HEXIS_BENCH_MTU";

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
    figures.extend(floods(&gateway, &node, &ssh));
    figures.extend([
        Figure::mib("  The node at its peak", node.daemon().memory("VmHWM")),
        Figure::mib("  The gateway at its peak", gateway.process.memory("VmHWM")),
    ]);
    figures
}

/// The floods again, in a network namespace whose loopback has Ethernet's MTU.
pub fn measure_with_small_packets() -> Vec<Figure> {
    if std::env::var_os(INSIDE).is_some() {
        let ((gateway, node), ssh) = (mesh(), Ssh::start(|port| port));
        return floods(&gateway, &node, &ssh).into();
    }
    let mut unshare = Command::new("unshare");
    // As root in a user namespace, sshd would find no account to drop its rights to.
    if !rustix::process::geteuid().is_root() {
        unshare.args(["--map-current-user", "--keep-caps"]);
    }
    let script = r#"PATH=$PATH:/usr/sbin ip link set lo up mtu 1500 && exec "$0" mtu"#;
    unshare.args(["--net", "sh", "-c", script]).arg(std::env::current_exe().unwrap());
    let said = unshare.env(INSIDE, "").stderr(Stdio::inherit()).output().unwrap().stdout;
    let said = String::from_utf8(said).unwrap();
    let figures: Value = serde_json::from_str(said.lines().last().unwrap()).unwrap();
    let [ours, theirs] = [0, 1].map(|place| figures[place]["value"].as_f64().unwrap());
    rates(ours, theirs).into()
}

fn floods(gateway: &Gateway, node: &Node, ssh: &Ssh) -> [Figure; 3] {
    let flood = Flood::on(node, 256);
    let [ours, theirs] = side_by_side(
        FLOODS,
        [&mut || flood.expect(gateway.command("run desk flood")), &mut || {
            flood.expect(ssh.command(&flood.cat))
        }],
    )
    .map(|times| median(&times).as_secs_f64());
    rates(ours, theirs)
}

fn rates(ours: f64, theirs: f64) -> [Figure; 3] {
    [
        Figure::new("256 MiB of output through Hexis, median", ours, "s"),
        Figure::new("The same through ssh", theirs, "s"),
        Figure::new("  Hexis's rate in ssh's", theirs / ours, "×").at_least(1.0),
    ]
}
