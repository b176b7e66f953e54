//! Xorg with the dummy video driver, which unlike Xvfb has several outputs.

use std::fs;
use std::path::Path;

use x11rb::connection::Connection;
use x11rb::protocol::xkb::{ConnectionExt as _, ID};
use x11rb::protocol::xproto::{ChangeWindowAttributesAux, ConnectionExt, CreateGCAux, Rectangle};
use x11rb::rust_connection::RustConnection;

use super::{Monitor, XDisplay};
use crate::server::{self, Server};

/// Where Debian and Fedora keep the server itself. `Xorg` on PATH may be a setuid wrapper for
/// console logins, whose privileges the dummy driver does not need.
const UNWRAPPED: [&str; 2] = ["/usr/lib/xorg/Xorg", "/usr/libexec/Xorg"];

const CONFIG: &str = r#"
Section "ServerFlags"
    Option "AutoAddDevices" "false"
    Option "AutoAddGPU" "false"
    Option "BlankTime" "0"
EndSection
Section "Device"
    Identifier "card"
    Driver "dummy"
    VideoRam 32768
EndSection
Section "Screen"
    Identifier "screen"
    Device "card"
    DefaultDepth 24
EndSection
"#;

pub(super) fn monitors() -> Vec<Monitor> {
    Monitor::pair([("DUMMY0", 640, 480, 1), ("DUMMY1", 800, 600, 1)], 1)
}

pub(super) fn start(folder: &Path, display: &XDisplay, monitors: &[Monitor]) -> Server {
    fs::write(folder.join("xorg.conf"), CONFIG).unwrap();
    let program = UNWRAPPED.into_iter().find(|path| Path::new(path).exists()).unwrap_or("Xorg");
    let mut command = server::command(program);
    command.args(display.server_args()).args(["-novtswitch", "-sharevts", "-extension", "GLX"]);
    command.arg("-config").arg(folder.join("xorg.conf")).arg("-configdir").arg(folder);
    command.arg("-logfile").arg(folder.join("xorg.log"));

    let mut xorg = Server::spawn(command, folder);
    let connection = xorg.wait_until("Xorg to listen", || display.connect());
    arrange(display, monitors);
    paint(&connection, monitors);
    xorg
}

fn arrange(display: &XDisplay, monitors: &[Monitor]) {
    let xrandr = |arguments: &str| {
        let mut command = server::command("xrandr");
        let output = command.envs(display.env()).args(arguments.split(' ')).output();
        let output = output.expect("xrandr, which the display tests need");
        let complaint = String::from_utf8_lossy(&output.stderr);
        assert!(output.status.success(), "xrandr {arguments}: {complaint}");
    };
    for Monitor { name, x, width: w, height: h, primary, .. } in monitors {
        let primary = if *primary { " --primary" } else { "" };
        xrandr(&format!("--newmode mode-{name} 30 {w} {w} {w} {w} {h} {h} {h} {h}"));
        xrandr(&format!("--addmode {name} mode-{name}"));
        xrandr(&format!("--output {name} --mode mode-{name} --pos {x}x0{primary}"));
    }
}

/// Paints the root window's background, which the server keeps and repaints by itself.
fn paint(connection: &RustConnection, monitors: &[Monitor]) {
    let root = connection.setup().roots[0].root;
    let size = connection.get_geometry(root).unwrap().reply().unwrap();
    let pixmap = connection.generate_id().unwrap();
    connection.create_pixmap(size.depth, pixmap, root, size.width, size.height).unwrap();
    for monitor in monitors {
        for ([x, y, width, height], [red, green, blue]) in monitor.rectangles() {
            let brush = connection.generate_id().unwrap();
            let colour = CreateGCAux::new().foreground(u32::from_be_bytes([0, red, green, blue]));
            connection.create_gc(brush, pixmap, &colour).unwrap();
            let area = Rectangle {
                x: (monitor.x + x) as i16,
                y: y as i16,
                width: width as u16,
                height: height as u16,
            };
            connection.poly_fill_rectangle(pixmap, brush, &[area]).unwrap();
        }
    }
    let background = ChangeWindowAttributesAux::new().background_pixmap(pixmap);
    connection.change_window_attributes(root, &background).unwrap();
    connection.clear_area(false, root, 0, 0, 0, 0).unwrap().check().unwrap();
}

pub(super) fn lock_keyboard(display: &XDisplay, modifiers: u16, layout: u8) {
    let (connection, device) = (with_xkb(display), ID::USE_CORE_KBD.into());
    let (all, none, modifiers, layout) =
        (0xffu16.into(), 0u16.into(), modifiers.into(), layout.into());
    let request =
        connection.xkb_latch_lock_state(device, all, modifiers, true, layout, none, false, 0);
    request.unwrap().check().unwrap();
}

pub(super) fn keyboard_locks(display: &XDisplay) -> (u16, u8) {
    let state = with_xkb(display).xkb_get_state(ID::USE_CORE_KBD.into()).unwrap().reply().unwrap();
    (state.locked_mods.into(), state.locked_group.into())
}

fn with_xkb(display: &XDisplay) -> RustConnection {
    let connection = display.connect().unwrap();
    connection.xkb_use_extension(1, 0).unwrap().reply().unwrap();
    connection
}
