//! A Wayland desktop. xcap is no help here: it needs XWayland, and crops by X's geometry.

mod output;
mod portal;
mod screencopy;

use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};

use wayland_client::Connection;
use xcap::image::RgbImage;

use self::output::Survey;
use super::{SessionError, variable};
use crate::desktop::Desktop;
use crate::error::Error;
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
}

fn socket_path(socket: &str) -> Result<PathBuf, SessionError> {
    if Path::new(socket).is_absolute() {
        return Ok(socket.into());
    }
    variable("XDG_RUNTIME_DIR")
        .map(|folder| Path::new(&folder).join(socket))
        .ok_or_else(|| SessionError::NoRuntimeDir { socket: socket.to_owned() })
}
