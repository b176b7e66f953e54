//! Weston, with one window on an X display for each of its outputs.

use std::fs;
use std::os::unix::net::UnixStream;
use std::path::Path;

use super::{Monitor, WAYLAND_SOCKET, XDisplay};
use crate::server::{self, Server};

pub(super) fn monitors() -> Vec<Monitor> {
    Monitor::pair([("X1", 640, 480, 1), ("X2", 800, 600, 2)], 0)
}

pub(super) fn start(folder: &Path, host: &XDisplay, monitors: &[Monitor]) -> Server {
    let output = |Monitor { name, width, height, scale, .. }: &Monitor| {
        format!("[output]\nname={name}\nmode={}x{}\nscale={scale}\n", width / scale, height / scale)
    };
    let config = folder.join("weston.ini");
    fs::write(&config, monitors.iter().map(output).collect::<String>()).unwrap();

    let mut command = server::command("weston");
    command.envs(host.env()).env("XDG_RUNTIME_DIR", folder);
    command.args(["--backend=x11-backend.so", "--shell=kiosk-shell.so", "--use-pixman"]);
    command.arg(format!("--output-count={}", monitors.len()));
    command.arg(format!("--socket={WAYLAND_SOCKET}")).arg(format!("--config={}", config.display()));

    let mut weston = Server::spawn(command, folder);
    let socket = folder.join(WAYLAND_SOCKET);
    weston.wait_until("weston to listen", || UnixStream::connect(&socket).ok());
    weston
}
