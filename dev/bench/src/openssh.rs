//! The yardstick for commands and their output.

use std::process::Command;

use hexis_testkit::sshd::Sshd;
use hexis_testkit::world::Process;

/// An sshd of its own, with a master connection to it.
pub struct Ssh {
    _master: Process,
    pub machine: Sshd,
}

impl Ssh {
    /// `path` gives the port at which the client reaches the server's.
    pub fn start(path: impl FnOnce(u16) -> u16) -> Self {
        let machine = Sshd::start();
        let (home, port) = (machine.path("").display().to_string(), path(machine.port));
        machine.write("known_hosts", format!("[127.0.0.1]:{port} {}", machine.read("host.pub")));
        machine.write(
            "ssh_config",
            format!(
                "HostName 127.0.0.1\nPort {port}\nIdentityFile {home}user\nIdentitiesOnly yes\nBatchMode yes\n\
                 UserKnownHostsFile {home}known_hosts\nControlPath {home}control\n"
            ),
        );
        let mut master = machine.program("ssh");
        master.args(["-F", "ssh_config", "-M", "-N", "host"]);
        let master = Process::spawn(master);
        hexis_testkit::wait_until("ssh's master", || {
            machine.path("control").exists().then_some(())
        });
        Self { _master: master, machine }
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
