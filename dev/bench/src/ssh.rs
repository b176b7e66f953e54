//! Hexis beside OpenSSH on loopback, each as the whole process that a user starts.

use std::io::Read;
use std::net::{Ipv4Addr, TcpListener};
use std::process::{Command, Stdio};

use hexis_testkit::world::{Machine, Process, mesh};

use crate::figure::{Figure, median, side_by_side};

const COMMANDS: usize = 301;
const FLOODS: usize = 9;
const FLOOD_BYTES: usize = 256 << 20;

/// An sshd of its own, with a master connection to it.
struct Ssh {
    _master: Process,
    _server: Process,
    machine: Machine,
}

pub fn measure() -> Vec<Figure> {
    let ((gateway, node), ssh) = (mesh(), Ssh::start());
    node.ok("node allow nothing -- true");
    let invoke = |alias: &str| {
        gateway.command(&format!("node invoke desk system.run --yes --command {alias}"))
    };
    let succeed = |mut command: Command| assert!(command.status().unwrap().success());
    let [ours, theirs] = side_by_side(
        COMMANDS,
        [&mut || succeed(invoke("nothing")), &mut || succeed(ssh.command("true"))],
    )
    .map(|times| median(&times));

    node.shell(&format!("head -c {FLOOD_BYTES} /dev/urandom > flood && sync"));
    let (bytes, cat) = (
        std::fs::read(node.path("flood")).unwrap(),
        format!("cat {}", node.path("flood").display()),
    );
    node.ok(&format!("node allow flood -- {cat}"));
    let [our_flood, their_flood] = side_by_side(
        FLOODS,
        [&mut || expect(invoke("flood"), &bytes), &mut || expect(ssh.command(&cat), &bytes)],
    )
    .map(|times| median(&times));
    vec![
        Figure::ms("`hexis node invoke` of `true`, median", ours),
        Figure::ms("`ssh host true` over a ControlMaster connection, median", theirs),
        Figure::ratio("  Hexis's time in ssh's", ours, theirs).at_most(0.7),
        Figure::seconds("256 MiB of output through Hexis, median", our_flood),
        Figure::seconds("The same through ssh", their_flood),
        Figure::ratio("  Hexis's rate in ssh's", their_flood, our_flood).at_least(0.6),
        Figure::mib("  The node at its peak", node.daemon().memory("VmHWM")),
        Figure::mib("  The gateway at its peak", gateway.process.memory("VmHWM")),
    ]
}

/// Compares every byte of the command's output.
fn expect(mut command: Command, mut rest: &[u8]) {
    let mut child = command.stdout(Stdio::piped()).spawn().unwrap();
    let (mut output, mut piece) = (child.stdout.take().unwrap(), vec![0; 1 << 16]);
    while let count @ 1.. = output.read(&mut piece).unwrap() {
        rest = rest.strip_prefix(&piece[..count]).expect("the output is whole");
    }
    assert!(child.wait().unwrap().success() && rest.is_empty());
}

impl Ssh {
    fn start() -> Self {
        let machine = Machine::fresh();
        let home = machine.path("").display().to_string();
        let port =
            TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).unwrap().local_addr().unwrap().port();
        machine.shell("for key in host user; do ssh-keygen -q -t ed25519 -N '' -f $key; done");
        // As root, sshd wants this folder. With an empty home, no shell profile slows ssh down.
        let _ = std::fs::create_dir("/run/sshd");
        machine.write(
            "sshd_config",
            format!(
                "ListenAddress 127.0.0.1:{port}\nHostKey {home}host\nAuthorizedKeysFile {home}user.pub\n\
                 AuthenticationMethods publickey\nStrictModes no\nUsePAM no\nPidFile none\nSetEnv HOME={home}\n"
            ),
        );
        machine.write("known_hosts", format!("[127.0.0.1]:{port} {}", machine.read("host.pub")));
        machine.write(
            "ssh_config",
            format!(
                "HostName 127.0.0.1\nPort {port}\nIdentityFile {home}user\nIdentitiesOnly yes\nBatchMode yes\n\
                 UserKnownHostsFile {home}known_hosts\nControlPath {home}control\n"
            ),
        );
        let spawn = |program: &str, args: &[&str]| {
            let mut command = machine.program(program);
            command.args(args);
            Process::spawn(command)
        };
        let server = spawn("/usr/sbin/sshd", &["-D", "-e", "-f", &format!("{home}sshd_config")]);
        server.await_text("Server listening");
        let master = spawn("ssh", &["-F", "ssh_config", "-M", "-N", "host"]);
        hexis_testkit::wait_until("ssh's master", || {
            machine.path("control").exists().then_some(())
        });
        Self { _master: master, _server: server, machine }
    }

    fn command(&self, line: &str) -> Command {
        let mut command = self.machine.program("ssh");
        command.args(["-F", "ssh_config", "host", line]);
        command
    }
}
