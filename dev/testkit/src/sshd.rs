//! An OpenSSH server on loopback, with podman as its `docker`.

use std::net::{Ipv4Addr, TcpListener};
use std::ops::Deref;

use crate::world::{Machine, Process};

/// Its machine has the client's key `user`, the file `known_hosts` and the folder `work`.
pub struct Sshd {
    pub port: u16,
    pub process: Process,
    machine: Machine,
}

impl Sshd {
    /// An image with BusyBox alone.
    pub const IMAGE: &str = "localhost/busybox:test";

    pub fn start() -> Self {
        let machine = Machine::fresh();
        let home = machine.path("").display().to_string();
        let port =
            TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).unwrap().local_addr().unwrap().port();
        machine.shell(
            "mkdir work bin; for key in host user; do ssh-keygen -q -t ed25519 -N '' -f $key; done",
        );
        // As root, sshd wants this folder. With an empty home, no shell profile slows ssh down.
        let _ = std::fs::create_dir("/run/sshd");
        machine.write(
            "sshd_config",
            format!(
                "ListenAddress 127.0.0.1:{port}\nHostKey {home}host\nAuthorizedKeysFile {home}user.pub\n\
                 AuthenticationMethods publickey\nStrictModes no\nUsePAM no\nPidFile none\nAcceptEnv *\n\
                 SetEnv HOME={home} PATH={home}bin:/usr/bin:/bin:/usr/sbin:/sbin\nSubsystem sftp internal-sftp\n"
            ),
        );
        machine.write("known_hosts", format!("[127.0.0.1]:{port} {}", machine.read("host.pub")));
        let mut command = machine.program("/usr/sbin/sshd");
        command.args(["-D", "-e", "-f", &format!("{home}sshd_config")]);
        let process = Process::spawn(command);
        process.await_text("Server listening");
        Self { port, process, machine }
    }

    /// Gives it `bin/docker`, which has [`Self::IMAGE`] and knows no registry.
    pub fn with_containers(self) -> Self {
        let home = self.path("").display().to_string();
        // runc takes either kind of cgroups, and a container may not raise the limits that it inherits.
        self.write("containers.conf", "[containers]\ndefault_ulimits = []\n");
        self.write(
            "bin/docker",
            format!(
                "#!/bin/sh\nCONTAINERS_CONF={home}containers.conf exec podman --root {home}store \
                 --runroot {home}run --tmpdir {home}tmp --storage-driver vfs --runtime runc \
                 --cgroup-manager cgroupfs --events-backend none \"$@\"\n"
            ),
        );
        self.shell(&format!(
            "chmod +x bin/docker && mkdir -p image/bin && cp /bin/busybox image/bin && \
             for name in $(busybox --list); do ln -s busybox image/bin/$name 2>/dev/null; done; \
             tar -C image -cf image.tar . && bin/docker import image.tar {}",
            Self::IMAGE
        ));
        self
    }

    /// The command that saves it as a backend.
    pub fn add_ssh(&self, name: &str) -> String {
        let (user, port) = (self.user(), self.port);
        format!(
            "execution add-ssh {name} --host 127.0.0.1 --user {user} --port {port} {}",
            self.files()
        )
    }

    pub fn add_docker(&self, name: &str, image: &str) -> String {
        let host = format!("ssh://{}@127.0.0.1:{}", self.user(), self.port);
        format!("execution add-docker {name} --docker-host {host} --image {image} {}", self.files())
    }

    fn user(&self) -> String {
        self.shell("id -un").trim().to_owned()
    }

    fn files(&self) -> String {
        let home = self.path("").display().to_string();
        format!(
            "--workspace {home}work --identity-file {home}user --known-hosts-file {home}known_hosts"
        )
    }
}

impl Deref for Sshd {
    type Target = Machine;

    fn deref(&self) -> &Machine {
        &self.machine
    }
}
