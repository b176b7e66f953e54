//! The banner, as a window on each monitor that no window manager handles.

use std::convert::Infallible;
use std::thread;
use std::time::Duration;

use x11rb::connection::Connection;
use x11rb::protocol::Event;
use x11rb::protocol::randr::{ConnectionExt as _, NotifyMask};
use x11rb::protocol::shape::{ConnectionExt as _, SK, SO};
use x11rb::protocol::xproto::{
    AtomEnum, ChangeWindowAttributesAux, ClipOrdering, ConfigureWindowAux, ConnectionExt as _,
    CreateGCAux, CreateWindowAux, EventMask, Pixmap, PropMode, Rectangle, StackMode, Window,
    WindowClass,
};
use x11rb::wrapper::ConnectionExt as _;

use super::X11;
use crate::error::Cause;
use crate::linux::Ready;
use crate::linux::banner::{Banner, INK, PAPER};
use crate::monitor::Monitor;

const TITLE: &[u8] = b"Hexis indicator";
/// X11 has no scale, so the banner grows by a step for each this many pixels of a monitor's width.
const PIXELS_PER_SCALE: u32 = 1600;
/// A screen locker also keeps itself on top, and the two must not spin.
const RAISE_INTERVAL: Duration = Duration::from_millis(100);

pub fn show(x11: &X11, banner: &Banner, ready: Ready) -> Result<Infallible, Cause> {
    let connection = &x11.connection;
    // Under a compositing manager a covered window is not told so, but the stacking order shows.
    let listen = ChangeWindowAttributesAux::new().event_mask(EventMask::SUBSTRUCTURE_NOTIFY);
    connection.change_window_attributes(x11.root, &listen)?;
    connection.randr_select_input(x11.root, NotifyMask::SCREEN_CHANGE | NotifyMask::CRTC_CHANGE)?;
    let mut windows = open_all(x11, banner)?;
    ready()?;
    loop {
        let (mut next, mut monitors_changed) = (Some(connection.wait_for_event()?), false);
        while let Some(event) = next {
            match event {
                Event::UnmapNotify(hidden) if windows.contains(&hidden.window) => {
                    return Err("another program has removed the banner".into());
                }
                Event::RandrScreenChangeNotify(_) | Event::RandrNotify(_) => {
                    monitors_changed = true;
                }
                _ => {}
            }
            next = connection.poll_for_event()?;
        }
        if monitors_changed {
            for old in std::mem::replace(&mut windows, open_all(x11, banner)?) {
                connection.destroy_window(old)?;
            }
        }
        if is_covered(x11, &windows)? {
            let on_top = ConfigureWindowAux::new().stack_mode(StackMode::ABOVE);
            for &window in &windows {
                connection.configure_window(window, &on_top)?;
            }
            connection.flush()?;
            thread::sleep(RAISE_INTERVAL);
        }
    }
}

fn is_covered(x11: &X11, windows: &[Window]) -> Result<bool, Cause> {
    let bottom_up = x11.connection.query_tree(x11.root)?.reply()?.children;
    Ok(!bottom_up.ends_with(windows))
}

fn open_all(x11: &X11, banner: &Banner) -> Result<Vec<Window>, Cause> {
    let monitors = x11.outputs()?;
    if monitors.is_empty() {
        return Err("no monitor is switched on".into());
    }
    monitors.iter().map(|monitor| open(x11, banner, monitor)).collect()
}

fn open(x11: &X11, banner: &Banner, monitor: &Monitor) -> Result<Window, Cause> {
    let connection = &x11.connection;
    let scale = u16::try_from(monitor.width / PIXELS_PER_SCALE)?.max(1);
    let (width, height) = (banner.width * scale, banner.height * scale);
    let indent = monitor.width.saturating_sub(width.into()) / 2;
    let x = i16::try_from(monitor.x.saturating_add_unsigned(indent))?;
    let y = i16::try_from(monitor.y)?;

    // The server repaints a background by itself.
    let picture = paint(x11, banner, scale)?;
    let look = CreateWindowAux::new().override_redirect(1).background_pixmap(picture);
    let (window, class) = (connection.generate_id()?, WindowClass::INPUT_OUTPUT);
    connection.create_window(0, window, x11.root, x, y, width, height, 0, class, 0, &look)?;
    connection.free_pixmap(picture)?;
    let (name, kind) = (AtomEnum::WM_NAME, AtomEnum::STRING);
    connection.change_property8(PropMode::REPLACE, window, name, kind, TITLE)?;
    // With an empty shape for input, clicks go to whatever is below.
    connection.shape_rectangles(SO::SET, SK::INPUT, ClipOrdering::UNSORTED, window, 0, 0, &[])?;
    connection.map_window(window)?.check()?;
    Ok(window)
}

fn paint(x11: &X11, banner: &Banner, scale: u16) -> Result<Pixmap, Cause> {
    let connection = &x11.connection;
    let (width, height) = (banner.width * scale, banner.height * scale);
    let picture = connection.generate_id()?;
    connection.create_pixmap(x11.screen.root_depth, picture, x11.root, width, height)?;
    let dot = |&(x, y): &(u16, u16)| Rectangle {
        x: (x * scale).cast_signed(),
        y: (y * scale).cast_signed(),
        width: scale,
        height: scale,
    };
    let whole = vec![Rectangle { x: 0, y: 0, width, height }];
    for (colour, areas) in [(PAPER, whole), (INK, banner.ink.iter().map(dot).collect())] {
        let [red, green, blue] = colour.map(|level| u16::from_be_bytes([level; 2]));
        let colour = connection.alloc_color(x11.screen.default_colormap, red, green, blue)?;
        let brush = connection.generate_id()?;
        connection.create_gc(
            brush,
            picture,
            &CreateGCAux::new().foreground(colour.reply()?.pixel),
        )?;
        connection.poly_fill_rectangle(picture, brush, &areas)?;
        connection.free_gc(brush)?;
    }
    Ok(picture)
}
