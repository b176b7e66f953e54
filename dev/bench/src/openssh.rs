//! The yardstick for commands and their output.

use std::net::{Ipv4Addr, TcpListener};
use std::process::Command;

use hexis_testkit::world::{Machine, Process};

/// An sshd of its own, with a master connection to it.
pub struct Ssh {
    _master: Process,
    _server: Process,
    machine: Machine,
}

impl Ssh {
    /// `path` gives the port at which the client reaches the server's.
    pub fn start(path: impl FnOnce(u16) -> u16) -> Self {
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
                 AuthenticationMethods publickey\nStrictModes no\nUsePAM no\nPidFile none\nSetEnv HOME={home}\n\
                 Subsystem sftp internal-sftp\n"
            ),
        );
        let port = path(port);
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

    /// Places on the server are written `host:PATH`.
    pub fn scp(&self, from: &str, to: &str) -> Command {
        let mut command = self.machine.program("scp");
        command.args(["-F", "ssh_config", "-q", "-r", from, to]);
        command
    }

    pub fn command(&self, line: &str) -> Command {
        let mut command = self.machine.program("ssh");
        command.args(["-F", "ssh_config", "host", line]);
        command
    }
}
