//! Headless sway, with each monitor's picture as its wallpaper.

use std::fs;
use std::path::Path;

use super::{Monitor, WAYLAND_SOCKET};
use crate::server::{self, Server};

pub(super) fn monitors() -> Vec<Monitor> {
    Monitor::pair([("HEADLESS-1", 640, 480, 1), ("HEADLESS-2", 800, 600, 2)], 0)
}

/// `transform` applies to every output but the primary, and leaves their upright size alone.
pub(super) fn start(folder: &Path, monitors: &[Monitor], transform: &str) -> Server {
    let mut config = String::from("xwayland disable\nswaynag_command -\n");
    for monitor in monitors {
        let wallpaper = folder.join(format!("{}.png", monitor.name));
        fs::write(&wallpaper, monitor.to_png()).unwrap();
        config += &output(monitor, if monitor.primary { "normal" } else { transform }, &wallpaper);
    }
    fs::write(folder.join("sway.conf"), config).unwrap();

    let mut command = server::command("sway");
    command.args(["--unsupported-gpu", "--config"]).arg(folder.join("sway.conf"));
    command.env("XDG_RUNTIME_DIR", folder).env("HOME", folder);
    command.env("WLR_BACKENDS", "headless").env("WLR_RENDERER", "pixman");
    command.env("WLR_HEADLESS_OUTPUTS", monitors.len().to_string());
    command.env("WLR_LIBINPUT_NO_DEVICES", "1");
    server::drop_root(&mut command, folder);

    let mut sway = Server::spawn(command, folder);
    for monitor in monitors {
        let what = format!("sway to show the wallpaper of {}", monitor.name);
        sway.wait_until(&what, || monitor.compare(&grim(folder, monitor)).ok());
    }
    sway
}

fn output(monitor: &Monitor, transform: &str, wallpaper: &Path) -> String {
    let Monitor { name, x, width, height, scale, .. } = monitor;
    let sideways = transform.ends_with("90") || transform.ends_with("270");
    let mode = if sideways { format!("{height}x{width}") } else { format!("{width}x{height}") };
    format!(
        "output {name} mode {mode} position {x} 0 scale {scale} transform {transform} \
         bg {} stretch\n",
        wallpaper.display()
    )
}

/// Nothing announces that a wallpaper is up, so look, with a program other than the one under test.
fn grim(folder: &Path, monitor: &Monitor) -> Vec<u8> {
    let mut command = server::command("grim");
    command.env("XDG_RUNTIME_DIR", folder).env("WAYLAND_DISPLAY", WAYLAND_SOCKET);
    command.args(["-l", "0", "-s", &monitor.scale.to_string(), "-o", &monitor.name, "-"]);
    command.output().expect("grim, which the display tests need").stdout
}
