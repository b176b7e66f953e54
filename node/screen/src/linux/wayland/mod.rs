//! A Wayland desktop. xcap is no help here: it needs XWayland, and crops by X's geometry.

mod banner;
mod clipboard;
mod keyboard;
mod layout;
mod output;
mod pointer;
mod portal;
mod screencopy;
mod seat;

use std::convert::Infallible;
use std::fs::File;
use std::io::{self, Write};
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};

use rustix::fs::{MemfdFlags, memfd_create};
use wayland_client::Connection;
use xcap::image::RgbImage;

use self::output::Survey;
use super::{Banner, Ready, Session, SessionError, variable};
use crate::clipboard::Content;
use crate::desktop::Desktop;
use crate::error::{Cause, Error};
use crate::input::keys::Stroke;
use crate::input::pointer::Step;
use crate::lifetime::Interrupt;
use crate::monitor::Monitor;

pub struct Wayland {
    connection: Connection,
    survey: Survey,
}

impl Wayland {
    pub fn connect(socket: &str) -> Result<Self, Error> {
        let path = socket_path(socket)?;
        let stream = UnixStream::connect(&path)
            .map_err(|cause| SessionError::NoCompositor { path, cause })?;
        let connection = Connection::from_socket(stream).map_err(Error::failed)?;
        Ok(Self { survey: Survey::take(&connection)?, connection })
    }
}

impl Desktop for Wayland {
    fn monitors(&self) -> Result<Vec<Monitor>, Error> {
        let monitors = self.survey.outputs.iter().zip(0..).map(|(output, id)| {
            let (width, height) = output.pixels();
            let (x, y) = (output.area.x, output.area.y);
            Monitor { id, name: output.name.clone(), x, y, width, height, primary: false }
        });
        Ok(monitors.collect())
    }

    fn capture(&self, monitor: &Monitor) -> Result<RgbImage, Error> {
        let output = &self.survey.outputs[monitor.id as usize];
        if screencopy::is_offered(&self.survey) {
            screencopy::capture(&self.connection, output)
        } else {
            portal::capture(output, &self.survey.outputs)
        }
    }

    fn point(&self, monitor: &Monitor, steps: &[Step]) -> Result<(), Cause> {
        let outputs = &self.survey.outputs;
        pointer::play(&self.connection, &outputs[monitor.id as usize], outputs, steps)
    }

    fn press(&self, strokes: &[Stroke], interrupt: &Interrupt) -> Result<(), Cause> {
        keyboard::press(&self.connection, strokes, interrupt)
    }

    fn read_clipboard(&self) -> Result<Content, Cause> {
        clipboard::read(&self.connection)
    }
}

impl Session for Wayland {
    fn serve_clipboard(&self, text: &str, ready: Ready) -> Result<(), Cause> {
        clipboard::serve(&self.connection, text, ready)
    }

    fn can_show_banner(&self) -> bool {
        self.survey.offers("zwlr_layer_shell_v1", 1)
    }

    fn show_banner(&self, banner: &Banner, ready: Ready) -> Result<Infallible, Cause> {
        let _devices = seat::Seat::open(&self.connection)?.complete()?;
        banner::show(&self.connection, banner, ready)
    }
}

/// A file in memory, which is how a compositor takes a keymap or a picture.
fn shared_file(contents: &[u8]) -> io::Result<File> {
    let mut file = File::from(memfd_create("hexis-screen", MemfdFlags::CLOEXEC)?);
    file.write_all(contents)?;
    Ok(file)
}

fn socket_path(socket: &str) -> Result<PathBuf, SessionError> {
    if Path::new(socket).is_absolute() {
        return Ok(socket.into());
    }
    variable("XDG_RUNTIME_DIR")
        .map(|folder| Path::new(&folder).join(socket))
        .ok_or_else(|| SessionError::NoRuntimeDir { socket: socket.to_owned() })
}
