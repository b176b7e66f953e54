//! An X11 desktop.
//!
//! xcap takes the pixels. The rest goes over a connection of our own, because xcap gives one
//! error for every failure to connect, and divides sizes by the font scale.

mod banner;
mod clipboard;
mod focus;
mod keyboard;
mod pointer;

use std::convert::Infallible;
use std::env;
use std::os::unix::process::CommandExt;
use std::process::Command;
use std::time::Instant;

use x11rb::connection::{Connection, RequestConnection};
use x11rb::errors::{ConnectError, ReplyError};
use x11rb::protocol::Event;
use x11rb::protocol::randr::ConnectionExt as _;
use x11rb::protocol::xproto::{Atom, ConnectionExt as _, Screen, Window};
use x11rb::protocol::xtest::{self, ConnectionExt as _};
use x11rb::rust_connection::RustConnection;
use xcap::image::{DynamicImage, RgbImage};

use super::wait::await_readable;
use super::{Banner, Ready, Session, SessionError, variable};
use crate::clipboard::Content;
use crate::desktop::Desktop;
use crate::error::{Cause, Error};
use crate::input::keys::Stroke;
use crate::input::pointer::Step;
use crate::lifetime::Interrupt;
use crate::monitor::Monitor;

pub struct X11 {
    connection: RustConnection,
    screen: Screen,
    root: Window,
}

impl X11 {
    pub fn connect(display: &str) -> Result<Self, Error> {
        // Without the prefix, a missing local server is looked for again over TCP, and the error
        // is then about a port.
        let prefix = if display.starts_with(':') { "unix/" } else { "" };
        let (connection, screen) = RustConnection::connect(Some(&format!("{prefix}{display}")))
            .map_err(|error| explain(display, error))?;
        let screen = connection.setup().roots[screen].clone();
        let desktop = Self { root: screen.root, screen, connection };
        if desktop.is_xwayland().map_err(Error::failed)? {
            return Err(SessionError::XWayland { display: display.to_owned() }.into());
        }
        Ok(desktop)
    }

    /// XWayland has announced itself with an extension since 23.1, and by its outputs' names before.
    fn is_xwayland(&self) -> Result<bool, ReplyError> {
        Ok(self.connection.extension_information("XWAYLAND")?.is_some()
            || self.outputs()?.iter().any(|output| output.name.starts_with("XWAYLAND")))
    }

    fn outputs(&self) -> Result<Vec<Monitor>, ReplyError> {
        let mut monitors = Vec::new();
        for area in self.connection.randr_get_monitors(self.root, true)?.reply()?.monitors {
            for &id in &area.outputs {
                let output = self.connection.randr_get_output_info(id, x11rb::CURRENT_TIME)?;
                monitors.push(Monitor {
                    id,
                    name: String::from_utf8_lossy(&output.reply()?.name).into_owned(),
                    x: area.x.into(),
                    y: area.y.into(),
                    width: area.width.into(),
                    height: area.height.into(),
                    primary: area.primary,
                });
            }
        }
        Ok(monitors)
    }

    fn atom(&self, name: &str) -> Result<Atom, ReplyError> {
        Ok(self.connection.intern_atom(false, name.as_bytes())?.reply()?.atom)
    }

    fn require_xtest(&self) -> Result<(), Cause> {
        match self.connection.extension_information(xtest::X11_EXTENSION_NAME)? {
            Some(_) => Ok(()),
            None => Err("the X server's XTEST extension is switched off".into()),
        }
    }

    /// Queues the press or the release of a key or a button.
    fn fake(&self, kind: u8, code: u8) -> Result<(), Cause> {
        self.connection.xtest_fake_input(kind, code, x11rb::CURRENT_TIME, x11rb::NONE, 0, 0, 0)?;
        Ok(())
    }

    /// What `pick` makes of the first event that it wants, unless the deadline comes before.
    fn await_event<T>(
        &self,
        deadline: Instant,
        pick: impl Fn(Event) -> Option<T>,
    ) -> Result<Option<T>, Cause> {
        self.connection.flush()?;
        loop {
            while let Some(event) = self.connection.poll_for_event()? {
                if let Some(picked) = pick(event) {
                    return Ok(Some(picked));
                }
            }
            if !await_readable(self.connection.stream(), deadline)? {
                return Ok(None);
            }
        }
    }
}

impl Desktop for X11 {
    fn monitors(&self) -> Result<Vec<Monitor>, Error> {
        self.outputs().map_err(Error::failed)
    }

    fn capture(&self, monitor: &Monitor) -> Result<RgbImage, Error> {
        if variable("WAYLAND_DISPLAY").is_some() {
            return Err(restart_without_wayland());
        }
        let source = xcap::Monitor::all()
            .map_err(Error::failed)?
            .into_iter()
            .find(|source| source.id().is_ok_and(|id| id == monitor.id))
            .ok_or_else(|| Error::failed("the monitor has gone"))?;
        Ok(DynamicImage::from(source.capture_image().map_err(Error::failed)?).into_rgb8())
    }

    fn point(&self, monitor: &Monitor, steps: &[Step]) -> Result<(), Cause> {
        pointer::play(self, monitor, steps)
    }

    fn press(&self, strokes: &[Stroke], interrupt: &Interrupt) -> Result<(), Cause> {
        keyboard::press(self, strokes, interrupt)
    }

    fn read_clipboard(&self) -> Result<Content, Cause> {
        clipboard::read(self)
    }
}

impl Session for X11 {
    fn serve_clipboard(&self, text: &str, ready: Ready) -> Result<(), Cause> {
        clipboard::serve(self, text, ready)
    }

    fn can_show_banner(&self) -> bool {
        true
    }

    fn show_banner(&self, banner: &Banner, ready: Ready) -> Result<Infallible, Cause> {
        banner::show(self, banner, ready)
    }
}

/// xcap turns to Wayland whenever the variable is set, however stale, and a process cannot safely
/// change its own environment. Returns only if the restart fails.
fn restart_without_wayland() -> Error {
    let arguments = env::args_os().skip(1);
    Error::failed(
        Command::new("/proc/self/exe").args(arguments).env_remove("WAYLAND_DISPLAY").exec(),
    )
}

fn explain(display: &str, error: ConnectError) -> SessionError {
    let display = display.to_owned();
    let reason = match error {
        ConnectError::SetupFailed(refusal) => refusal.reason,
        ConnectError::SetupAuthenticate(refusal) => refusal.reason,
        other => return SessionError::NoXServer { display, cause: other.to_string() },
    };
    let reason = String::from_utf8_lossy(&reason).trim_end_matches(['\n', '\0']).to_owned();
    SessionError::XAuthorization { display, reason }
}
