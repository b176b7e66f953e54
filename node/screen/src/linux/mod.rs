//! Finds the session's display server, when the variables that name it may be stale or partial.

mod banner;
mod clipboard;
mod error;
mod indicator;
mod keymap;
mod notification;
mod notify;
mod wait;
mod wayland;
mod x11;

use std::convert::Infallible;
use std::env;

use self::banner::Banner;
pub use self::clipboard::{serve_clipboard, write_clipboard};
pub use self::error::SessionError;
pub use self::indicator::indicate;
pub use self::notify::{ask, notify};
use self::wayland::Wayland;
use self::x11::X11;
use crate::desktop::Desktop;
use crate::error::{Cause, Error};

/// Where Wayland clients look when `WAYLAND_DISPLAY` is not set.
const DEFAULT_WAYLAND_SOCKET: &str = "wayland-0";

/// Tells whoever started this process that what it waits for has happened.
type Ready = fn() -> Result<(), Cause>;

/// What a Linux desktop keeps up only for as long as a process stays connected to it.
trait Session: Desktop {
    /// Owns the clipboard, and returns when another program takes it.
    fn serve_clipboard(&self, text: &str, ready: Ready) -> Result<(), Cause>;

    fn can_show_banner(&self) -> bool;

    /// Keeps the banner above everything on each monitor, and returns only when it is lost.
    fn show_banner(&self, banner: &Banner, ready: Ready) -> Result<Infallible, Cause>;
}

pub fn connect() -> Result<Box<dyn Desktop>, Error> {
    Ok(session()?)
}

fn session() -> Result<Box<dyn Session>, Error> {
    let mut first_absence = None;
    for server in candidates() {
        match server.connect() {
            Err(Error::Session(error)) if error.is_absence() => {
                first_absence.get_or_insert(error);
            }
            outcome => return outcome,
        }
    }
    Err(first_absence.unwrap_or(SessionError::NoDisplay).into())
}

enum Server {
    X11 { display: String },
    Wayland { socket: String },
}

impl Server {
    fn connect(&self) -> Result<Box<dyn Session>, Error> {
        Ok(match self {
            Self::X11 { display } => Box::new(X11::connect(display)?),
            Self::Wayland { socket } => Box::new(Wayland::connect(socket)?),
        })
    }
}

/// The servers that may be this session's, the likeliest first.
fn candidates() -> Vec<Server> {
    let x11 = variable("DISPLAY").map(|display| Server::X11 { display });
    let wayland = variable("WAYLAND_DISPLAY").map(|socket| Server::Wayland { socket });
    match variable("XDG_SESSION_TYPE").as_deref() {
        Some("x11") => x11.into_iter().chain(wayland).collect(),
        Some("wayland") => {
            vec![wayland.unwrap_or(Server::Wayland { socket: DEFAULT_WAYLAND_SOCKET.to_owned() })]
        }
        _ => wayland.into_iter().chain(x11).collect(),
    }
}

fn variable(name: &str) -> Option<String> {
    env::var(name).ok().filter(|value| !value.is_empty())
}
