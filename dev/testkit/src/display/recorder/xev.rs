//! Starts xev, and reads what it prints.

use std::fs;
use std::path::Path;
use std::process::Command;

use x11rb::protocol::xproto::{ConnectionExt, InputFocus};

use super::{Desktop, Monitor, Recording, between};
use crate::server::Server;

pub(super) fn start(
    mut command: Command,
    folder: &Path,
    desktop: &Desktop,
    monitor: &Monitor,
) -> Server {
    let geometry = format!("{}x{}+{}+0", monitor.width, monitor.height, monitor.x);
    command.args(["xev", "-bw", "0", "-geometry", &geometry]);
    let mut xev = Server::spawn(command, folder);
    let log = xev.log().to_owned();
    let window = xev.wait_until("xev's window", || {
        let log = fs::read_to_string(&log).ok().filter(|log| log.contains("Expose event"))?;
        u32::from_str_radix(between(&log, "Outer window is 0x", ",")?, 16).ok()
    });
    // There is no window manager to do this.
    let connection = desktop.plan.x_display.connect().unwrap();
    let focus = connection.set_input_focus(InputFocus::POINTER_ROOT, window, x11rb::CURRENT_TIME);
    focus.unwrap().check().unwrap();
    xev
}

/// An event is a heading and some indented lines. `left` is where the monitor starts.
pub(super) fn parse(log: &str, left: i32) -> Recording {
    let mut seen = Recording::default();
    let (mut kind, mut at, mut key) = ("", (0, 0), "");
    for line in log.lines() {
        if let Some((heading, _)) = line.split_once(" event, serial") {
            kind = heading;
        } else if let Some((x, y)) = between(line, "root:(", ")").and_then(|at| at.split_once(','))
        {
            at = (x.parse::<i32>().unwrap() - left, y.parse().unwrap());
            if kind == "MotionNotify" {
                seen.path.push(at);
            }
        } else if let Some(number) = between(line, ", button ", ",") {
            let names = ["left", "middle", "right", "up", "down", "left", "right"];
            let number: usize = number.parse().unwrap();
            match (kind, number) {
                ("ButtonPress", ..=3) => seen.button("press", names[number - 1], at),
                ("ButtonRelease", ..=3) => seen.button("release", names[number - 1], at),
                ("ButtonPress", _) => seen.button("scroll", names[number - 1], at),
                _ => {}
            }
        } else if let Some(symbol) = between(line, "(keysym ", ")") {
            key = symbol.split_once(", ").unwrap().1;
            if kind == "KeyRelease" {
                seen.key(false, key, "");
            }
        } else if line.contains("XmbLookupString gives") {
            let hex = between(line, "bytes: (", ")").unwrap_or_default().split_whitespace();
            let bytes: Vec<u8> = hex.map(|byte| u8::from_str_radix(byte, 16).unwrap()).collect();
            seen.key(true, key, &String::from_utf8_lossy(&bytes));
        }
    }
    seen
}
