//! Starts wev on sway, and reads what it prints.

use std::path::Path;
use std::process::Command;

use super::{Desktop, Monitor, Recording, between};
use crate::server::Server;

pub(super) fn start(
    mut command: Command,
    folder: &Path,
    desktop: &Desktop,
    monitor: &Monitor,
) -> Server {
    desktop.swaymsg(&[&format!("default_border none; focus output {}", monitor.name)]);
    command.arg("wev");
    let mut wev = Server::spawn(command, folder);
    // Its window is grey, and no corner of a wallpaper is.
    wev.wait_until("wev to fill the monitor", || {
        let picture =
            desktop.command("grim").args(["-t", "ppm", "-o", &monitor.name, "-"]).output();
        let [red, green, blue] = *picture.unwrap().stdout.last_chunk()?;
        (red > 0 && red == green && green == blue).then_some(())
    });
    wev
}

/// Asks sway, since a test may have set a fractional one.
pub(super) fn scale(desktop: &Desktop, monitor: &Monitor) -> f64 {
    let outputs = desktop.swaymsg(&["--type", "get_outputs"]);
    let output = outputs.as_array().unwrap().iter().find(|output| output["name"] == monitor.name);
    output.unwrap()["scale"].as_f64().unwrap()
}

/// An event is `[ID: INTERFACE] NAME: FIELDS`, and a key has a second line.
pub(super) fn parse(log: &str, scale: f64) -> Recording {
    let mut seen = Recording::default();
    let (mut at, mut is_down) = ((0, 0), None);
    // wev asks for each device again whenever the seat changes, and then hears everything twice.
    // So only one object of each kind is followed, until the seat's next change.
    let (mut pointer, mut keyboard) = (None, None);
    for line in log.split('\n') {
        let Some((object, event)) = line.strip_prefix('[').and_then(|line| line.split_once("] "))
        else {
            if let Some(name) = between(line, "sym: ", " ")
                && let Some(is_down) = is_down.take()
            {
                let text = line.split_once("utf8: '").unwrap().1;
                seen.key(is_down, name, text.strip_suffix('\'').unwrap_or("\n"));
            }
            continue;
        };
        let followed = match object.rsplit(' ').next() {
            Some("wl_pointer") => &mut pointer,
            Some("wl_keyboard") => &mut keyboard,
            Some("wl_seat") => {
                (pointer, keyboard) = (None, None);
                continue;
            }
            _ => continue,
        };
        if *followed.get_or_insert(object) != object {
            continue;
        }
        match event.split_once(": ") {
            Some((name @ ("enter" | "motion"), fields)) if object.ends_with("wl_pointer") => {
                let (x, y) = fields.split_once("x, y: ").unwrap().1.split_once(", ").unwrap();
                let pixel = |units: &str| (units.parse::<f64>().unwrap() * scale).floor() as i32;
                at = (pixel(x), pixel(y));
                if name == "motion" || seen.path.last() != Some(&at) {
                    seen.path.push(at);
                }
            }
            Some(("button", fields)) => {
                let action = if fields.ends_with("(pressed)") { "press" } else { "release" };
                seen.button(action, between(fields, "(", ")").unwrap(), at);
            }
            Some(("axis", fields)) => {
                let way = match (fields.contains("vertical"), fields.contains("value: -")) {
                    (true, true) => "up",
                    (true, false) => "down",
                    (false, true) => "left",
                    (false, false) => "right",
                };
                seen.button("scroll", way, at);
            }
            Some(("key", fields)) => is_down = Some(fields.ends_with("(pressed)")),
            _ => {}
        }
    }
    seen
}
