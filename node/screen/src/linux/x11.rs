//! An X11 desktop.
//!
//! xcap takes the pixels. The rest goes over a connection of our own, because xcap gives one
//! error for every failure to connect, and divides sizes by the font scale.

use std::env;
use std::os::unix::process::CommandExt;
use std::process::Command;

use x11rb::connection::{Connection, RequestConnection};
use x11rb::errors::{ConnectError, ReplyError};
use x11rb::protocol::randr::ConnectionExt;
use x11rb::protocol::xproto::Window;
use x11rb::rust_connection::RustConnection;
use xcap::image::{DynamicImage, RgbImage};

use super::{SessionError, variable};
use crate::desktop::Desktop;
use crate::error::Error;
use crate::monitor::Monitor;

pub struct X11 {
    connection: RustConnection,
    root: Window,
}

impl X11 {
    pub fn connect(display: &str) -> Result<Self, Error> {
        // Without the prefix, a missing local server is looked for again over TCP, and the error
        // is then about a port.
        let prefix = if display.starts_with(':') { "unix/" } else { "" };
        let (connection, screen) = RustConnection::connect(Some(&format!("{prefix}{display}")))
            .map_err(|error| explain(display, error))?;
        let desktop = Self { root: connection.setup().roots[screen].root, connection };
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
