//! Real display servers with two monitors that show known pictures.
//!
//! Every desktop has its own sockets and folder, so any number can run at once.

mod bus;
mod dunst;
mod monitor;
mod recorder;
mod sway;
mod weston;
mod x_display;
mod xorg;

use std::fs;
use std::path::Path;
use std::process::Command;

use serde_json::Value;
use tempfile::TempDir;

use crate::server::{self, Server};
pub use bus::Bus;
pub use dunst::Dunst;
pub use monitor::Monitor;
pub use recorder::{Recorder, Recording};
use x_display::XDisplay;

/// A running desktop. Dropping it ends its processes.
pub struct Desktop {
    // Declared first, so that the servers end before their folder and display number are released.
    servers: Vec<Server>,
    plan: Plan,
}

impl Desktop {
    /// Xorg with two touching monitors of different sizes. The right one is the primary.
    pub fn x11() -> Self {
        Self::plan_x11().start()
    }

    /// Headless sway with two touching outputs of different sizes. The right one has scale 2.
    pub fn wayland() -> Self {
        Self::plan_wayland().start()
    }

    /// Weston, which like GNOME and KDE has no wlroots screencopy. It paints nothing known: the
    /// pictures of its monitors are for a stand-in portal to hand out.
    pub fn wayland_without_screencopy() -> Self {
        Plan::new(Kind::Weston, weston::monitors()).start()
    }

    /// [`Desktop::x11`], not yet started.
    pub fn plan_x11() -> Plan {
        Plan::new(Kind::Xorg, xorg::monitors())
    }

    /// [`Desktop::wayland`], not yet started.
    pub fn plan_wayland() -> Plan {
        Plan::new(Kind::Sway { transform: "normal" }, sway::monitors())
    }

    /// [`Desktop::wayland`], with the right output turned by one of sway's transforms, such as
    /// `90` or `flipped-270`.
    pub fn wayland_turned(transform: &'static str) -> Self {
        Plan::new(Kind::Sway { transform }, sway::monitors()).start()
    }

    /// The variables that a program started on this desktop would inherit.
    pub fn env(&self) -> Vec<(String, String)> {
        self.plan.env()
    }

    /// The monitors, from left to right.
    pub fn monitors(&self) -> &[Monitor] {
        self.plan.monitors()
    }

    /// A command that runs on this desktop, in a UTF-8 locale.
    pub fn command(&self, program: &str) -> Command {
        let mut command = server::command(program);
        command.envs(self.env()).env("LC_ALL", "C.UTF-8");
        command
    }

    /// Runs a program on this desktop to a good end, and returns what it printed.
    #[track_caller]
    pub fn run(&self, program: &str, arguments: &[&str]) -> String {
        let output = self.command(program).args(arguments).output().unwrap();
        assert!(output.status.success(), "{program} {arguments:?}: {output:?}");
        String::from_utf8(output.stdout).unwrap()
    }

    /// sway's answer to a command or a query.
    #[track_caller]
    pub fn swaymsg(&self, arguments: &[&str]) -> Value {
        let files = fs::read_dir(self.plan.folder()).unwrap();
        let mut paths = files.map(|entry| entry.unwrap().path().display().to_string());
        let socket = paths.find(|path| path.contains("sway-ipc")).expect("sway's socket");
        let arguments = [&["--raw", "--socket", &socket], arguments].concat();
        serde_json::from_str(&self.run("swaymsg", &arguments)).unwrap()
    }

    /// Locks X11's modifiers with these bits, such as Caps Lock, and the layout with this index.
    pub fn lock_x11_keyboard(&self, modifiers: u16, layout: u8) {
        xorg::lock_keyboard(&self.plan.x_display, modifiers, layout);
    }

    /// What is locked now, as [`Self::lock_x11_keyboard`] takes it.
    pub fn x11_keyboard_locks(&self) -> (u16, u8) {
        xorg::keyboard_locks(&self.plan.x_display)
    }

    /// Adds rootless XWayland to a Wayland desktop, and returns the variables that lead to it.
    pub fn start_xwayland(&mut self) -> Vec<(String, String)> {
        let mut command = server::command("Xwayland");
        command.envs(self.env()).args(self.plan.x_display.server_args()).arg("-rootless");
        let mut xwayland = Server::spawn(command, self.plan.folder());
        xwayland.wait_until("XWayland to listen", || self.plan.x_display.connect());
        self.servers.push(xwayland);
        self.plan.x_display.env()
    }
}

impl Drop for Desktop {
    fn drop(&mut self) {
        // A later server is a client of an earlier one, and cleans up only if it goes first.
        self.servers.reverse();
    }
}

/// A desktop whose addresses are reserved, but where nothing listens yet.
pub struct Plan {
    kind: Kind,
    monitors: Vec<Monitor>,
    x_display: XDisplay,
    folder: TempDir,
}

enum Kind {
    Xorg,
    Sway { transform: &'static str },
    Weston,
}

/// The name that sway takes in an empty runtime folder.
const WAYLAND_SOCKET: &str = "wayland-1";

impl Plan {
    /// The variables that the desktop will have.
    pub fn env(&self) -> Vec<(String, String)> {
        let mut env = vec![variable("XDG_RUNTIME_DIR", self.folder().display())];
        match self.kind {
            Kind::Xorg => {
                env.push(variable("XDG_SESSION_TYPE", "x11"));
                env.extend(self.x_display.env());
            }
            Kind::Sway { .. } | Kind::Weston => {
                env.push(variable("XDG_SESSION_TYPE", "wayland"));
                env.push(variable("WAYLAND_DISPLAY", WAYLAND_SOCKET));
            }
        }
        env
    }

    /// The monitors that the desktop will have, from left to right.
    pub fn monitors(&self) -> &[Monitor] {
        &self.monitors
    }

    /// Starts the desktop, and returns once its monitors are ready.
    pub fn start(self) -> Desktop {
        let (folder, monitors) = (self.folder(), self.monitors());
        let servers = match self.kind {
            Kind::Xorg => vec![xorg::start(folder, &self.x_display, monitors)],
            Kind::Sway { transform } => vec![sway::start(folder, monitors, transform)],
            // Weston has more than one output only as windows on another display.
            Kind::Weston => vec![
                xorg::start(folder, &self.x_display, &xorg::monitors()),
                weston::start(folder, &self.x_display, monitors),
            ],
        };
        Desktop { servers, plan: self }
    }

    fn new(kind: Kind, monitors: Vec<Monitor>) -> Self {
        let folder = server::folder("hexis-desktop-");
        Self { kind, monitors, x_display: XDisplay::reserve(folder.path()), folder }
    }

    fn folder(&self) -> &Path {
        self.folder.path()
    }
}

fn variable(name: &str, value: impl ToString) -> (String, String) {
    (name.to_owned(), value.to_string())
}
