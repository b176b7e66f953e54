//! A private session bus.

use std::fs;
use std::os::unix::net::UnixStream;

use tempfile::TempDir;

use super::variable;
use crate::server::{self, Server};

/// It can start no service, so a portal or a notification server that is installed never answers.
pub struct Bus {
    _daemon: Server,
    address: String,
    _folder: TempDir,
}

impl Bus {
    pub fn start() -> Self {
        let folder = server::folder("hexis-bus-");
        let (config, socket) = (folder.path().join("bus.conf"), folder.path().join("bus"));
        let address = format!("unix:path={}", socket.display());
        let allow = r#"<allow own="*"/><allow send_destination="*"/><allow receive_sender="*"/>"#;
        let policy = format!(r#"<policy context="default">{allow}</policy>"#);
        fs::write(&config, format!("<busconfig><listen>{address}</listen>{policy}</busconfig>"))
            .unwrap();

        let mut command = server::command("dbus-daemon");
        command.args(["--nofork", "--config-file"]).arg(config);
        let mut daemon = Server::spawn(command, folder.path());
        daemon.wait_until("the bus to listen", || UnixStream::connect(&socket).ok());
        Self { _daemon: daemon, address, _folder: folder }
    }

    pub fn address(&self) -> &str {
        &self.address
    }

    /// The variable that leads a program to this bus.
    pub fn env(&self) -> Vec<(String, String)> {
        vec![variable("DBUS_SESSION_BUS_ADDRESS", &self.address)]
    }
}
